//! Bounds that need no search: blind policies from below, and the fast informed bound from above.

use super::dynamics::Dynamics;
use crate::plan::belief::Weights;
use crate::plan::fixed_point::Iteration;
use crate::plan::fully_observed::{action_values, largest, optimistic_values};
use crate::plan::meter::Meter;
use crate::plan::scope::{Scope, closure, possible, reversed};
use crate::plan::unplannable::Unplannable;
use crate::rows::Rows;

/// The work allowed to each initial bound, unless the model is so large that this buys few sweeps.
/// A small budget lowers it, to leave most to the search.
const EFFORT: u64 = 10_000_000;
const LEAST_SWEEPS: u64 = 100;

/// Upper bounds on the value of each action, by layer and state.
pub(in crate::plan) struct Ceilings {
    action_values: Vec<Vec<f64>>,
    actions: usize,
    /// For each state, whether an agent that knows it will know every later state too.
    pub stays_known: Vec<bool>,
    settled: bool,
}

/// A policy that ignores what it observes, with lower bounds on its value by layer and state.
#[derive(Clone)]
pub(in crate::plan) struct Blind {
    /// No action means one drawn at random.
    pub action: Option<u32>,
    pub values: Vec<Vec<f64>>,
}

fn effort(scope: &Scope, meter: &Meter) -> u64 {
    let outcomes: usize = scope.pomdp.transitions.iter().map(|row| 3 + row.len()).sum();
    EFFORT.max(LEAST_SWEEPS * outcomes as u64).min(meter.budget() / 8)
}

impl Ceilings {
    /// Gives nothing if the meter halts before there are finite bounds.
    pub fn new(scope: &Scope, tolerance: f64, meter: &mut Meter) -> Result<Option<Self>, Unplannable> {
        let mut informed = Informed::new(scope);
        let mut layers: Vec<Vec<f64>> = Vec::new();
        let (stays_known, mut settled) = (stays_known(scope, meter), true);
        if let Some(horizon) = scope.horizon {
            let mut later = vec![0.0; scope.live.len() * scope.actions];
            for _ in 0..horizon {
                let mut now = later.clone();
                for (state, action) in choices(scope) {
                    now[state * scope.actions + action] = informed.value(state, action, &later, meter);
                    if meter.halted() {
                        return Ok(None);
                    }
                }
                layers.push(now.clone());
                later = now;
            }
            layers.reverse();
        } else {
            let Some((values, converged)) = optimistic_values(scope, tolerance, 2 * effort(scope, meter), meter)?
            else {
                return Ok(None);
            };
            settled = converged;
            let bounds = action_values(scope, &values, meter);
            let hides_nothing = scope.live_states().all(|state| stays_known[state]);
            layers.push(if hides_nothing { bounds } else { informed.improve(bounds, tolerance, meter) });
        }
        Ok(Some(Self { action_values: layers, actions: scope.actions, stays_known, settled }))
    }

    /// Whether no search can improve a state's bound.
    pub fn is_exact(&self, state: u32) -> bool {
        self.settled && self.stays_known[state as usize]
    }

    pub fn at_state(&self, layer: usize, state: u32) -> &[f64] {
        &self.action_values[layer][state as usize * self.actions..][..self.actions]
    }

    /// Sets `bounds` to a bound for each action at a belief, and returns the largest.
    pub fn at(
        &self,
        dynamics: &Dynamics,
        cell: usize,
        belief: &Weights,
        bounds: &mut Vec<f64>,
        meter: &mut Meter,
    ) -> f64 {
        let (layer, states) = (dynamics.layer(cell), dynamics.states(cell));
        bounds.clear();
        bounds.resize(self.actions, 0.0);
        for &(place, weight) in belief {
            let values = self.at_state(layer, states[place as usize]);
            bounds.iter_mut().zip(values).for_each(|(bound, value)| *bound += weight * value);
        }
        meter.spend(20 + belief.len() * (3 + self.actions / 3));
        largest(bounds)
    }
}

fn choices(scope: &Scope) -> impl Iterator<Item = (usize, usize)> {
    scope.live_states().rev().flat_map(|state| (0..scope.actions).map(move |action| (state, action)))
}

/// Hauskrecht's fast informed bound: the value to an agent that learns the state one step late.
struct Informed<'a> {
    scope: &'a Scope<'a>,
    /// For each observation, where its sums lie, while they are in use.
    slots: Vec<Option<usize>>,
    seen: Vec<u32>,
    sums: Vec<f64>,
}

impl<'a> Informed<'a> {
    fn new(scope: &'a Scope<'a>) -> Self {
        Self { scope, slots: vec![None; scope.pomdp.observations.len()], seen: Vec::new(), sums: Vec::new() }
    }

    fn value(&mut self, state: usize, action: usize, later: &[f64], meter: &mut Meter) -> f64 {
        let (scope, actions) = (self.scope, self.scope.actions);
        self.sums.clear();
        for outcome in scope.continuing(scope.pomdp.outcomes(state, action)) {
            let values = &later[outcome.next as usize * actions..][..actions];
            for (seen, probability) in scope.emitted(outcome.emission) {
                let slot = *self.slots[seen as usize].get_or_insert_with(|| {
                    self.seen.push(seen);
                    self.sums.resize(self.sums.len() + actions, 0.0);
                    self.sums.len() - actions
                });
                let weight = outcome.probability * probability;
                self.sums[slot..].iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
                meter.spend(5 + actions / 2);
            }
        }
        meter.spend(10 + self.sums.len());
        self.seen.drain(..).for_each(|seen| self.slots[seen as usize] = None);
        scope.reward(state, action) + scope.pomdp.discount * self.sums.chunks(actions).map(largest).sum::<f64>()
    }

    fn improve(&mut self, mut bounds: Vec<f64>, tolerance: f64, meter: &mut Meter) -> Vec<f64> {
        if meter.halted() {
            return bounds;
        }
        let scope = self.scope;
        let mut values = bounds.clone();
        let iteration = Iteration { discount: scope.pomdp.discount, tolerance, effort: effort(scope, meter) };
        let margins = iteration.settle(&mut values, meter, |values, meter| {
            for (state, action) in choices(scope) {
                values[state * scope.actions + action] = self.value(state, action, values, meter);
            }
        });
        let margin = if scope.is_undiscounted() { 0.0 } else { margins.above };
        for choice in choices(scope).map(|(state, action)| state * scope.actions + action) {
            bounds[choice] = bounds[choice].min(values[choice] + margin);
        }
        bounds
    }
}

fn stays_known(scope: &Scope, meter: &mut Meter) -> Vec<bool> {
    let mut last_seen = vec![None; scope.pomdp.observations.len()];
    let mut blurs = vec![false; scope.live.len()];
    for choice @ (state, action) in choices(scope) {
        for outcome in scope.continuing(scope.pomdp.outcomes(state, action)) {
            if blurs[state] {
                break;
            }
            for (seen, _) in scope.emitted(outcome.emission) {
                meter.spend(5);
                let earlier = last_seen[seen as usize].replace((choice, outcome.next));
                blurs[state] |= earlier.is_some_and(|(other, next)| other == choice && next != outcome.next);
            }
        }
    }
    let may_blur = closure(&scope.predecessors, (0..blurs.len()).filter(|&state| blurs[state]));
    may_blur.into_iter().map(|may_blur| !may_blur).collect()
}

/// At least one policy, however soon the meter halts. Its bounds may then be loose.
pub(in crate::plan) fn blind_policies(scope: &Scope, tolerance: f64, meter: &mut Meter) -> Vec<Blind> {
    let mut policies = Vec::new();
    if scope.is_undiscounted() {
        policies.push(Blind { action: None, values: vec![random_walk(scope, meter)] });
    }
    let effort = effort(scope, meter) / scope.actions as u64;
    for action in 0..scope.actions {
        let back_up = |state, later: &[f64], meter: &mut Meter| {
            scope.reward(state, action) + scope.future(state, action, meter, |next| later[next])
        };
        let mut values = vec![0.0; scope.live.len()];
        let mut layers = Vec::new();
        if let Some(horizon) = scope.horizon {
            for _ in 0..horizon {
                let later = values.clone();
                scope.live_states().for_each(|state| values[state] = back_up(state, &later, meter));
                layers.push(values.clone());
            }
            layers.reverse();
        } else if scope.is_undiscounted() {
            layers.push(idling(scope, action, meter));
        } else {
            let iteration = Iteration { discount: scope.pomdp.discount, tolerance, effort };
            let margins = iteration.settle(&mut values, meter, |values, meter| {
                scope.live_states().rev().for_each(|state| values[state] = back_up(state, values, meter));
            });
            let (floor, _) = scope.crude_bounds();
            scope.live_states().for_each(|state| values[state] = floor.max(values[state] - margins.below));
            layers.push(values);
        }
        policies.push(Blind { action: Some(action as u32), values: layers });
        if meter.halted() {
            break;
        }
    }
    policies
}

/// At discount 1, repeating an action is worth at least 0 where it never costs anything. Elsewhere we claim nothing.
fn idling(scope: &Scope, action: usize, meter: &mut Meter) -> Vec<f64> {
    let states = 0..scope.live.len();
    let outcomes = |state| possible(scope.pomdp.outcomes(state, action)).map(|outcome| outcome.next);
    let successors: Rows<u32> = states.map(outcomes).collect();
    meter.spend(60 * successors.len());
    let costly =
        closure(&reversed(&successors), scope.live_states().filter(|&state| scope.reward(state, action) < 0.0));
    costly
        .iter()
        .zip(&scope.live)
        .map(|(&costly, &live)| if costly && live { f64::NEG_INFINITY } else { 0.0 })
        .collect()
}

/// Lower bounds on the value of acting at random at discount 1, which is sure to end the episode.
///
/// Each state's value is what it has `earned` so far, plus `1 - ended` times a mean of other states' values.
/// So the worst state is worth at least the least `earned / ended`.
fn random_walk(scope: &Scope, meter: &mut Meter) -> Vec<f64> {
    let mut earned = vec![0.0; scope.live.len()];
    let mut ended: Vec<f64> = scope.live.iter().map(|&live| if live { 0.0 } else { 1.0 }).collect();
    let (begun, effort) = (meter.work(), effort(scope, meter));
    for sweep in 0.. {
        let mut visit = |state: usize| {
            let (mut earnings, mut endings) = (0.0, 0.0);
            for action in 0..scope.actions {
                earnings += scope.reward(state, action) + scope.future(state, action, meter, |next| earned[next]);
                endings += scope.future(state, action, meter, |next| ended[next]);
            }
            (earned[state], ended[state]) = (earnings / scope.actions as f64, endings / scope.actions as f64);
        };
        if sweep % 2 == 0 {
            scope.live_states().rev().for_each(&mut visit);
        } else {
            scope.live_states().for_each(&mut visit);
        }
        let least_ended = ended.iter().copied().fold(1.0, f64::min);
        let patience = if least_ended > 0.0 { effort } else { 4 * effort };
        if least_ended > 0.1 || meter.work() - begun >= patience || meter.halted() {
            break;
        }
    }
    let worst = if scope.crude_bounds().0 == 0.0 {
        0.0
    } else {
        let floor = |state: usize| if ended[state] > 0.0 { earned[state] / ended[state] } else { f64::NEG_INFINITY };
        scope.live_states().map(floor).fold(0.0, f64::min)
    };
    earned
        .iter()
        .zip(&ended)
        .map(|(earned, &ended)| if ended < 1.0 { earned + (1.0 - ended) * worst } else { *earned })
        .collect()
}
