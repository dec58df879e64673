//! Bounds that need no search: blind policies from below, and the fast informed bound from above (Hauskrecht, 2000).
//!
//! HSVI2 and SARSOP start from the same pair. We add the case of discount 1, where repeating an action may cost for
//! ever, so that the random policy stands in as a blind one.

use super::dynamics::Dynamics;
use crate::plan::belief::Weights;
use crate::plan::fully_observed::{action_values, largest, optimistic_values};
use crate::plan::monitor::Monitor;
use crate::plan::outcomes::possible;
use crate::plan::problem::{Problem, closure, reversed};
use crate::plan::tracking::stays_known;
use crate::plan::unplannable::Unplannable;
use crate::plan::value_iteration::ValueIteration;
use crate::rows::Rows;

/// The work allowed to each initial bound, unless the model is so large that this buys few sweeps.
/// A small budget lowers it, to leave most to the search.
const EFFORT: u64 = 10_000_000;
const LEAST_SWEEPS: u64 = 100;
const BUDGET_PARTS: u64 = 8;
/// The random policy is followed until it has ended from every state with this probability.
const ENOUGH_ENDED: f64 = 0.1;

/// Upper bounds on the value of each action, by layer and state.
pub(in crate::plan) struct InformedBound {
    action_values: Vec<Vec<f64>>,
    actions: usize,
    /// For each state, whether an agent that knows it will know every later state too.
    pub stays_known: Vec<bool>,
    settled: bool,
}

/// A policy that ignores what it observes, with lower bounds on its value by layer and state.
#[derive(Clone)]
pub(in crate::plan) struct BlindPolicy {
    /// No action means one drawn at random.
    pub action: Option<u32>,
    pub values: Vec<Vec<f64>>,
}

fn effort(problem: &Problem, monitor: &Monitor) -> u64 {
    let outcomes: usize = problem.pomdp.transitions.iter().map(|row| 3 + row.len()).sum();
    EFFORT.max(LEAST_SWEEPS * outcomes as u64).min(monitor.budget() / BUDGET_PARTS)
}

impl InformedBound {
    /// Gives nothing if the monitor halts before there are finite bounds.
    pub fn new(problem: &Problem, tolerance: f64, monitor: &mut Monitor) -> Result<Option<Self>, Unplannable> {
        let mut backup = InformedBackup::new(problem);
        let mut layers: Vec<Vec<f64>> = Vec::new();
        let (stays_known, mut settled) = (stays_known(problem, monitor), true);
        if let Some(horizon) = problem.horizon {
            let mut later = vec![0.0; problem.live.len() * problem.actions];
            for _ in 0..horizon {
                let mut now = later.clone();
                for (state, action) in choices(problem) {
                    now[state * problem.actions + action] = backup.value(state, action, &later, monitor);
                    if monitor.halted() {
                        return Ok(None);
                    }
                }
                layers.push(now.clone());
                later = now;
            }
            layers.reverse();
        } else {
            let Some(mdp) = optimistic_values(problem, tolerance, 2 * effort(problem, monitor), monitor)? else {
                return Ok(None);
            };
            settled = mdp.settled;
            let bounds = action_values(problem, &mdp.values, monitor);
            let hides_nothing = problem.live_states().all(|state| stays_known[state]);
            layers.push(if hides_nothing { bounds } else { backup.improve(bounds, tolerance, monitor) });
        }
        Ok(Some(Self { action_values: layers, actions: problem.actions, stays_known, settled }))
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
        monitor: &mut Monitor,
    ) -> f64 {
        let (layer, states) = (dynamics.layer(cell), dynamics.states(cell));
        bounds.clear();
        bounds.resize(self.actions, 0.0);
        for &(place, weight) in belief {
            let values = self.at_state(layer, states[place as usize]);
            bounds.iter_mut().zip(values).for_each(|(bound, value)| *bound += weight * value);
        }
        monitor.spend(20 + belief.len() * (3 + self.actions / 3));
        largest(bounds)
    }
}

fn choices(problem: &Problem) -> impl Iterator<Item = (usize, usize)> {
    problem.live_states().rev().flat_map(|state| (0..problem.actions).map(move |action| (state, action)))
}

/// The backup of the fast informed bound: the value to an agent that learns the state one step late.
struct InformedBackup<'a> {
    problem: &'a Problem<'a>,
    /// For each observation, where its sums lie, while they are in use.
    slots: Vec<Option<usize>>,
    seen: Vec<u32>,
    sums: Vec<f64>,
}

impl<'a> InformedBackup<'a> {
    fn new(problem: &'a Problem<'a>) -> Self {
        Self { problem, slots: vec![None; problem.pomdp.observations.len()], seen: Vec::new(), sums: Vec::new() }
    }

    fn value(&mut self, state: usize, action: usize, later: &[f64], monitor: &mut Monitor) -> f64 {
        let (problem, actions) = (self.problem, self.problem.actions);
        self.sums.clear();
        for outcome in problem.continuing(problem.pomdp.outcomes(state, action)) {
            let values = &later[outcome.next as usize * actions..][..actions];
            for (seen, probability) in problem.emitted(outcome.emission) {
                let slot = *self.slots[seen as usize].get_or_insert_with(|| {
                    self.seen.push(seen);
                    self.sums.resize(self.sums.len() + actions, 0.0);
                    self.sums.len() - actions
                });
                let weight = outcome.probability * probability;
                self.sums[slot..].iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
                monitor.spend(5 + actions / 2);
            }
        }
        monitor.spend(10 + self.sums.len());
        self.seen.drain(..).for_each(|seen| self.slots[seen as usize] = None);
        problem.reward(state, action) + problem.pomdp.discount * self.sums.chunks(actions).map(largest).sum::<f64>()
    }

    fn improve(&mut self, mut bounds: Vec<f64>, tolerance: f64, monitor: &mut Monitor) -> Vec<f64> {
        let problem = self.problem;
        // A sweep cannot be left half done, and with many observations one alone may be far beyond the budget.
        let outcomes = problem.pomdp.transitions.iter().flatten();
        let terms: usize = outcomes.map(|outcome| problem.pomdp.emissions[outcome.emission as usize].len()).sum();
        if monitor.halted() || terms as u64 > monitor.budget() {
            return bounds;
        }
        let mut values = bounds.clone();
        let iteration =
            ValueIteration { discount: problem.pomdp.discount, tolerance, effort: effort(problem, monitor) };
        let errors = iteration.converge(&mut values, monitor, |values, monitor| {
            for (state, action) in choices(problem) {
                values[state * problem.actions + action] = self.value(state, action, values, monitor);
            }
        });
        let margin = if problem.is_undiscounted() { 0.0 } else { errors.above };
        for choice in choices(problem).map(|(state, action)| state * problem.actions + action) {
            bounds[choice] = bounds[choice].min(values[choice] + margin);
        }
        bounds
    }
}

/// At least one policy, however soon the monitor halts. Its bounds may then be loose.
pub(in crate::plan) fn blind_policies(problem: &Problem, tolerance: f64, monitor: &mut Monitor) -> Vec<BlindPolicy> {
    let mut policies = Vec::new();
    if problem.is_undiscounted() {
        policies.push(BlindPolicy { action: None, values: vec![random_walk(problem, monitor)] });
    }
    let effort = effort(problem, monitor) / problem.actions as u64;
    for action in 0..problem.actions {
        let back_up = |state, later: &[f64], monitor: &mut Monitor| {
            problem.reward(state, action) + problem.future(state, action, monitor, |next| later[next])
        };
        let mut values = vec![0.0; problem.live.len()];
        let mut layers = Vec::new();
        if let Some(horizon) = problem.horizon {
            for _ in 0..horizon {
                let later = values.clone();
                problem.live_states().for_each(|state| values[state] = back_up(state, &later, monitor));
                layers.push(values.clone());
            }
            layers.reverse();
        } else if problem.is_undiscounted() {
            layers.push(cost_free_states(problem, action, monitor));
        } else {
            let iteration = ValueIteration { discount: problem.pomdp.discount, tolerance, effort };
            let errors = iteration.converge(&mut values, monitor, |values, monitor| {
                problem.live_states().rev().for_each(|state| values[state] = back_up(state, values, monitor));
            });
            let (least, _) = problem.crude_bounds();
            problem.live_states().for_each(|state| values[state] = least.max(values[state] - errors.below));
            layers.push(values);
        }
        policies.push(BlindPolicy { action: Some(action as u32), values: layers });
        if monitor.halted() {
            break;
        }
    }
    policies
}

/// At discount 1, repeating an action is worth at least 0 where it never costs anything. Elsewhere we claim nothing.
fn cost_free_states(problem: &Problem, action: usize, monitor: &mut Monitor) -> Vec<f64> {
    let states = 0..problem.live.len();
    let outcomes = |state| possible(problem.pomdp.outcomes(state, action)).map(|outcome| outcome.next);
    let successors: Rows<u32> = states.map(outcomes).collect();
    monitor.spend(60 * successors.len());
    let costly =
        closure(&reversed(&successors), problem.live_states().filter(|&state| problem.reward(state, action) < 0.0));
    costly
        .iter()
        .zip(&problem.live)
        .map(|(&costly, &live)| if costly && live { f64::NEG_INFINITY } else { 0.0 })
        .collect()
}

/// Lower bounds on the value of acting at random at discount 1, which is sure to end the episode.
///
/// Each state's value is what it has `earned` so far, plus `1 - ended` times a mean of other states' values.
/// So the worst state is worth at least the least `earned / ended`.
fn random_walk(problem: &Problem, monitor: &mut Monitor) -> Vec<f64> {
    let mut earned = vec![0.0; problem.live.len()];
    let mut ended: Vec<f64> = problem.live.iter().map(|&live| if live { 0.0 } else { 1.0 }).collect();
    let (begun, effort) = (monitor.work(), effort(problem, monitor));
    for sweep in 0.. {
        let mut visit = |state: usize| {
            let (mut earnings, mut endings) = (0.0, 0.0);
            for action in 0..problem.actions {
                earnings += problem.reward(state, action) + problem.future(state, action, monitor, |next| earned[next]);
                endings += problem.future(state, action, monitor, |next| ended[next]);
            }
            (earned[state], ended[state]) = (earnings / problem.actions as f64, endings / problem.actions as f64);
        };
        if sweep % 2 == 0 {
            problem.live_states().rev().for_each(&mut visit);
        } else {
            problem.live_states().for_each(&mut visit);
        }
        let least_ended = ended.iter().copied().fold(1.0, f64::min);
        let patience = if least_ended > 0.0 { effort } else { 4 * effort };
        if least_ended > ENOUGH_ENDED || monitor.work() - begun >= patience || monitor.halted() {
            break;
        }
    }
    let worst = if problem.crude_bounds().0 == 0.0 {
        0.0
    } else {
        let least = |state: usize| if ended[state] > 0.0 { earned[state] / ended[state] } else { f64::NEG_INFINITY };
        problem.live_states().map(least).fold(0.0, f64::min)
    };
    earned
        .iter()
        .zip(&ended)
        .map(|(earned, &ended)| if ended < 1.0 { earned + (1.0 - ended) * worst } else { *earned })
        .collect()
}
