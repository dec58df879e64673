//! The optimal values of an agent that sees the state.

use super::end_components::EndComponents;
use super::fixed_point::Iteration;
use super::meter::Meter;
use super::scope::{Scope, mean};
use super::unplannable::Unplannable;
use crate::model::Pomdp;

const ALLOWANCE: u64 = 20_000_000_000;

#[derive(Clone, Debug)]
pub(crate) struct FullyObserved {
    /// The optimal value from the start distribution.
    pub value: f64,
    action_values: Vec<f64>,
    actions: usize,
}

impl FullyObserved {
    /// The optimal Q value of each action; with a horizon, on the first step. All 0 in an unreachable state.
    pub fn action_values(&self, state: usize) -> &[f64] {
        &self.action_values[state * self.actions..][..self.actions]
    }
}

pub(crate) fn fully_observed(pomdp: &Pomdp, horizon: Option<u32>) -> Result<FullyObserved, Unplannable> {
    let meter = &mut Meter::new(ALLOWANCE, None);
    let scope = Scope::new(pomdp, horizon, meter)?;
    let mut values = vec![0.0; pomdp.states.len()];
    match horizon {
        Some(horizon) => {
            (1..horizon).for_each(|_| values = best(&action_values(&scope, &values, meter), scope.actions))
        }
        None => match optimistic_values(&scope, 0.0, ALLOWANCE, meter)? {
            Some((settled, true)) => values = settled,
            _ => return Err(Unplannable::TooSlow),
        },
    }
    let action_values = action_values(&scope, &values, meter);
    let values = best(&action_values, scope.actions);
    Ok(FullyObserved { value: mean(&pomdp.start, |state| values[state]), action_values, actions: scope.actions })
}

/// The value of each state and action, if `values` follow.
pub(super) fn action_values(scope: &Scope, values: &[f64], meter: &mut Meter) -> Vec<f64> {
    let mut table = vec![0.0; values.len() * scope.actions];
    for state in scope.live_states() {
        for action in 0..scope.actions {
            table[state * scope.actions + action] = action_value(scope, state, action, values, meter);
        }
    }
    table
}

#[inline]
fn action_value(scope: &Scope, state: usize, action: usize, values: &[f64], meter: &mut Meter) -> f64 {
    if scope.live[state] {
        scope.reward(state, action) + scope.future(state, action, meter, |next| values[next])
    } else {
        0.0
    }
}

fn best(action_values: &[f64], actions: usize) -> Vec<f64> {
    action_values.chunks(actions).map(largest).collect()
}

pub(super) fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// Upper bounds on the states' values without a horizon, and whether they are within the tolerance.
/// Gives nothing if the meter halts before they are finite.
pub(super) fn optimistic_values(
    scope: &Scope,
    tolerance: f64,
    effort: u64,
    meter: &mut Meter,
) -> Result<Option<(Vec<f64>, bool)>, Unplannable> {
    let (mut values, components) = if scope.is_undiscounted() {
        let ceiling = undiscounted_ceiling(scope, meter)?;
        let Some(both) = ceiling.zip(scope.end_components(|reward| reward == 0.0, meter)) else { return Ok(None) };
        both
    } else {
        let states = scope.live_states().map(|state| state as u32);
        (vec![0.0; scope.live.len()], EndComponents::none(states, scope.actions))
    };
    let iteration = Iteration { discount: scope.pomdp.discount, tolerance, effort };
    let margins = iteration.settle(&mut values, meter, |values, meter| {
        components.sweep(values, |state, action, values| action_value(scope, state, action, values, meter));
    });
    if !scope.is_undiscounted() {
        let (_, ceiling) = scope.crude_bounds();
        scope.live_states().for_each(|state| values[state] = ceiling.min(values[state] + margins.above));
    }
    Ok(Some((values, margins.settled)))
}

/// Only steps outside end components may pay, so the largest reward times their expected number is a ceiling.
fn undiscounted_ceiling(scope: &Scope, meter: &mut Meter) -> Result<Option<Vec<f64>>, Unplannable> {
    let Some(components) = scope.end_components(|_| true, meter) else { return Ok(None) };
    let mut most = 0.0_f64;
    for state in scope.live_states() {
        for action in (0..scope.actions).filter(|&action| scope.reward(state, action) > 0.0) {
            if components.is_inside(state, action) {
                let Pomdp { states, actions, .. } = scope.pomdp;
                return Err(Unplannable::EndlessReward {
                    state: states[state].clone(),
                    action: actions[action].clone(),
                });
            }
            most = most.max(scope.reward(state, action));
        }
    }
    let mut steps = vec![0.0; scope.live.len()];
    while !meter.halted() {
        let before = steps.clone();
        components.sweep(&mut steps, |state, action, steps| {
            if scope.live[state] { 1.0 + scope.future(state, action, meter, |next| steps[next]) } else { 0.0 }
        });
        // Once no count grows by more than a half, twice the counts can grow no more.
        if most == 0.0 || steps.iter().zip(&before).all(|(after, before)| after - before <= 0.5) {
            return Ok(Some(steps.iter().map(|steps| 2.0 * most * steps).collect()));
        }
    }
    Ok(None)
}
