//! The optimal values of the underlying MDP, whose agent sees the state, by value iteration.

use super::end_components::EndComponents;
use super::loops::Loops;
use super::monitor::Monitor;
use super::outcomes::{depths, mean};
use super::problem::{Problem, longest_horizon};
use super::rounding::{CANCELLED, RELATIVE_ERROR, without_residue};
use super::unplannable::Unplannable;
use super::value_iteration::ValueIteration;
use crate::model::Pomdp;

const ALLOWANCE: u64 = 20_000_000_000;
/// A horizon that is too long for the planner is still tried, as the values may soon stop changing.
const LONG_HORIZON_ALLOWANCE: u64 = 500_000_000;

#[derive(Clone, Debug)]
pub(crate) struct FullyObserved {
    /// The optimal value from the start distribution.
    pub value: f64,
    action_values: Vec<f64>,
    actions: usize,
}

impl FullyObserved {
    /// The optimal Q value of each action; with a horizon, on the first step. All 0 in an unreachable state.
    /// At discount 1 it may be minus infinity.
    pub fn action_values(&self, state: usize) -> &[f64] {
        &self.action_values[state * self.actions..][..self.actions]
    }
}

pub(crate) fn fully_observed(pomdp: &Pomdp, horizon: Option<u32>) -> Result<FullyObserved, Unplannable> {
    let is_long = horizon.is_some_and(|horizon| horizon > longest_horizon(pomdp));
    let monitor = &mut Monitor::new(if is_long { LONG_HORIZON_ALLOWANCE } else { ALLOWANCE }, None);
    let problem = Problem::new(pomdp, horizon, monitor)?;
    let (mut values, mut error) = (vec![0.0; pomdp.states.len()], 0.0);
    if let Some(horizon) = horizon {
        for _ in 1..horizon {
            let earlier = best(&action_values(&problem, &values, monitor), problem.actions);
            if std::mem::replace(&mut values, earlier) == values {
                break;
            } else if monitor.halted() {
                return Err(Unplannable::TooSlow);
            }
        }
    } else if let Some(depths) = problem.is_undiscounted().then(|| depths(pomdp)).flatten() {
        // Where no state can recur, one pass from the last states to the first is exact.
        let mut order: Vec<usize> = problem.live_states().collect();
        order.sort_by_key(|&state| std::cmp::Reverse(depths[state]));
        for state in order {
            let each = (0..problem.actions).map(|action| action_value(&problem, state, action, &values, monitor));
            values[state] = each.fold(f64::NEG_INFINITY, f64::max);
        }
    } else {
        let found = optimistic_values(&problem, 0.0, ALLOWANCE, monitor)?;
        OptimisticValues { values, error, .. } = found.filter(|found| found.settled).ok_or(Unplannable::TooSlow)?;
    }
    // A value that cannot be told from 0 is given as 0.
    let tidy = |value: f64, size: f64| if value.abs() <= error { 0.0 } else { without_residue(value, size) };
    let size = |row| mean(row, |state| values[state].abs());
    let mut action_values = action_values(&problem, &values, monitor);
    action_values.iter_mut().zip(pomdp.transitions.iter()).for_each(|(value, row)| *value = tidy(*value, size(row)));
    let firsts = best(&action_values, problem.actions);
    let value = tidy(mean(&pomdp.start, |state| firsts[state]), size(&pomdp.start));
    Ok(FullyObserved { value, action_values, actions: problem.actions })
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

/// Upper bounds on the states' values without a horizon.
pub(super) struct OptimisticValues {
    pub values: Vec<f64>,
    /// Whether they are within the tolerance.
    pub settled: bool,
    /// A value that is no further from 0 cannot be told from it.
    error: f64,
}

/// Gives nothing if the monitor halts before there are finite bounds.
pub(super) fn optimistic_values(
    problem: &Problem,
    tolerance: f64,
    effort: u64,
    monitor: &mut Monitor,
) -> Result<Option<OptimisticValues>, Unplannable> {
    let iteration = ValueIteration { discount: problem.pomdp.discount, tolerance, effort };
    if problem.is_undiscounted() {
        let loops = Loops::find(problem, monitor)?;
        return loops.map(|loops| undiscounted_values(problem, &loops, iteration, monitor)).transpose();
    }
    let mut values = vec![0.0; problem.live.len()];
    let components = EndComponents::none(problem.live_states().map(|state| state as u32), problem.actions);
    let errors = iteration.converge(&mut values, monitor, |values, monitor| {
        components.sweep(values, |state, action, values| action_value(problem, state, action, values, monitor));
    });
    let (_, greatest) = problem.crude_bounds();
    problem.live_states().for_each(|state| values[state] = greatest.min(values[state] + errors.above));
    Ok(Some(OptimisticValues { values, settled: errors.settled, error: errors.above + errors.below }))
}

/// Iterates from above on each value less its height, which is the same all over a component of gain 0.
fn undiscounted_values(
    problem: &Problem,
    loops: &Loops,
    iteration: ValueIteration,
    monitor: &mut Monitor,
) -> Result<OptimisticValues, Unplannable> {
    let Loops { level, heights, trapped, upper } = loops;
    let back_up = |state: usize, action, values: &[f64], monitor: &mut Monitor| match () {
        () if !problem.live[state] || trapped[state] => 0.0,
        () if loops.is_fatal(problem, state, action) => f64::NEG_INFINITY,
        () => {
            let future = problem.future(state, action, monitor, |next| values[next] + heights[next]);
            problem.reward(state, action) + future - heights[state]
        }
    };
    let mut values: Vec<f64> = upper.iter().zip(heights).map(|(upper, height)| upper - height).collect();
    let errors = iteration.converge(&mut values, monitor, |values, monitor| {
        level.sweep(values, |state, action, values| back_up(state, action, values, monitor));
    });

    // Staying was valued at the most that the return ever comes to. Some exit, or some rest, must be worth as much.
    let has_heights = errors.settled && heights.iter().any(|height| *height > 0.0);
    let is_free = |state, action| problem.reward(state, action) == 0.0;
    if let Some(free) = has_heights.then(|| problem.end_components(is_free, monitor)).flatten() {
        for group in level.groups.iter() {
            let states = || group.iter().map(|&state| state as usize);
            let rounding = RELATIVE_ERROR * states().map(|state| heights[state]).fold(0.0, f64::max);
            let attains = |state: usize| {
                let mut exits = (0..problem.actions).filter(|&action| !level.is_inside(state, action));
                heights[state] <= rounding && free.staying(state).next().is_some()
                    || exits.any(|action| back_up(state, action, &values, monitor) >= -rounding)
            };
            if rounding > 0.0 && !states().any(attains) {
                return Err(Unplannable::NoLimit { state: problem.pomdp.states[group[0] as usize].clone() });
            }
        }
    }
    for (state, value) in values.iter_mut().enumerate() {
        *value = if trapped[state] { f64::NEG_INFINITY } else { *value + heights[state] };
    }
    // Values that were still moving may be on their way to 0.
    let size = values.iter().filter(|value| value.is_finite()).fold(0.0, |size, value| value.abs().max(size));
    let error = if errors.below + errors.above > 0.0 { CANCELLED * size } else { 0.0 };
    Ok(OptimisticValues { values, settled: errors.settled, error })
}
