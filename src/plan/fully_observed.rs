//! The optimal values of the underlying MDP, whose agent sees the state, by value iteration.

use super::end_components::EndComponents;
use super::monitor::Monitor;
use super::problem::{Problem, mean};
use super::unplannable::Unplannable;
use super::value_iteration::ValueIteration;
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
    let monitor = &mut Monitor::new(ALLOWANCE, None);
    let problem = Problem::new(pomdp, horizon, monitor)?;
    let mut values = vec![0.0; pomdp.states.len()];
    match horizon {
        Some(horizon) => {
            (1..horizon).for_each(|_| values = best(&action_values(&problem, &values, monitor), problem.actions))
        }
        None => match optimistic_values(&problem, 0.0, ALLOWANCE, monitor)? {
            Some((settled, true)) => values = settled,
            _ => return Err(Unplannable::TooSlow),
        },
    }
    let action_values = action_values(&problem, &values, monitor);
    let values = best(&action_values, problem.actions);
    Ok(FullyObserved { value: mean(&pomdp.start, |state| values[state]), action_values, actions: problem.actions })
}

/// The value of each state and action, if `values` follow.
pub(super) fn action_values(problem: &Problem, values: &[f64], monitor: &mut Monitor) -> Vec<f64> {
    let mut table = vec![0.0; values.len() * problem.actions];
    for state in problem.live_states() {
        for action in 0..problem.actions {
            table[state * problem.actions + action] = action_value(problem, state, action, values, monitor);
        }
    }
    table
}

#[inline]
fn action_value(problem: &Problem, state: usize, action: usize, values: &[f64], monitor: &mut Monitor) -> f64 {
    if problem.live[state] {
        problem.reward(state, action) + problem.future(state, action, monitor, |next| values[next])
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
/// Gives nothing if the monitor halts before they are finite.
pub(super) fn optimistic_values(
    problem: &Problem,
    tolerance: f64,
    effort: u64,
    monitor: &mut Monitor,
) -> Result<Option<(Vec<f64>, bool)>, Unplannable> {
    let (mut values, components) = if problem.is_undiscounted() {
        let greatest = undiscounted_upper_bound(problem, monitor)?;
        let Some(both) = greatest.zip(problem.end_components(|reward| reward == 0.0, monitor)) else { return Ok(None) };
        both
    } else {
        let states = problem.live_states().map(|state| state as u32);
        (vec![0.0; problem.live.len()], EndComponents::none(states, problem.actions))
    };
    let iteration = ValueIteration { discount: problem.pomdp.discount, tolerance, effort };
    let errors = iteration.converge(&mut values, monitor, |values, monitor| {
        components.sweep(values, |state, action, values| action_value(problem, state, action, values, monitor));
    });
    if !problem.is_undiscounted() {
        let (_, greatest) = problem.crude_bounds();
        problem.live_states().for_each(|state| values[state] = greatest.min(values[state] + errors.above));
    }
    Ok(Some((values, errors.settled)))
}

/// Only steps outside end components may pay, so the largest reward times their expected number is a bound.
fn undiscounted_upper_bound(problem: &Problem, monitor: &mut Monitor) -> Result<Option<Vec<f64>>, Unplannable> {
    let Some(components) = problem.end_components(|_| true, monitor) else { return Ok(None) };
    let mut most = 0.0_f64;
    for state in problem.live_states() {
        for action in (0..problem.actions).filter(|&action| problem.reward(state, action) > 0.0) {
            if components.is_inside(state, action) {
                let Pomdp { states, actions, .. } = problem.pomdp;
                return Err(Unplannable::EndlessReward {
                    state: states[state].clone(),
                    action: actions[action].clone(),
                });
            }
            most = most.max(problem.reward(state, action));
        }
    }
    let mut steps = vec![0.0; problem.live.len()];
    while !monitor.halted() {
        let before = steps.clone();
        components.sweep(&mut steps, |state, action, steps| {
            if problem.live[state] { 1.0 + problem.future(state, action, monitor, |next| steps[next]) } else { 0.0 }
        });
        // Once no count grows by more than a half, twice the counts can grow no more.
        if most == 0.0 || steps.iter().zip(&before).all(|(after, before)| after - before <= 0.5) {
            return Ok(Some(steps.iter().map(|steps| 2.0 * most * steps).collect()));
        }
    }
    Ok(None)
}
