//! Anytime bounds on the optimal value.

use std::sync::Arc;

use fearless_simd::Level;

use super::bounds::dynamics::Dynamics;
use super::bounds::initial::{BlindPolicy, InformedBound, blind_policies};
use super::bounds::lower::LowerBound;
use super::bounds::search::search;
use super::bounds::upper::UpperBound;
use super::controller::Controller;
use super::fully_observed::largest;
use super::monitor::{Monitor, Progress};
use super::policy::{Policy, PolicyGraph};
use super::problem::{Problem, mean};
use super::unplannable::Unplannable;
use crate::model::Pomdp;

/// The share of the precision to which the initial bounds are worked out.
const INITIAL_TOLERANCE: f64 = 0.01;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// The gap between the bounds at which to stop.
    pub precision: f64,
    /// The number of steps that count, if not all.
    pub horizon: Option<u32>,
    /// A budget that does not depend on the clock. A unit takes a nanosecond or two.
    pub work: Option<u64>,
}

/// Why planning ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Converged,
    Stopped,
    OutOfWork,
    /// The bounds no longer move, or the search has filled its allowance of memory.
    Stalled,
}

#[derive(Clone)]
pub(crate) struct Solution {
    /// At discount 1, a bound may be infinite if planning ends very early.
    pub lower: f64,
    pub upper: f64,
    pub ending: Ending,
    /// Earns at least `lower`.
    pub policy: Policy,
    horizon: Option<u32>,
    vectors: Option<LowerBound>,
}

impl Solution {
    /// The best controller found within `work`, with at most `most_nodes` nodes, for the model that was solved.
    /// There may be none at discount 1, where a small controller can run up costs for ever.
    pub fn controller(&self, pomdp: &Pomdp, most_nodes: usize, work: u64) -> Option<Controller> {
        Controller::extract(pomdp, self.horizon, &self.policy, self.vectors.clone(), most_nodes, work)
    }

    /// The lower bound's vectors: each a first action, and its value in the states that it was made for.
    /// For a discounted model without a horizon. There are none if planning ended before the search.
    pub fn vectors(&self) -> Vec<(usize, Vec<(u32, f64)>)> {
        self.vectors.iter().flat_map(LowerBound::all_vectors).collect()
    }
}

/// Bounds the optimal value from the start, given the first observation. Ends early once `stop` says so.
pub(crate) fn solve(
    pomdp: &Pomdp,
    settings: &Settings,
    stop: &mut dyn FnMut(&Progress) -> bool,
) -> Result<Solution, Unplannable> {
    solve_with(Level::new(), pomdp, settings, stop)
}

pub(super) fn solve_with(
    level: Level,
    pomdp: &Pomdp,
    settings: &Settings,
    stop: &mut dyn FnMut(&Progress) -> bool,
) -> Result<Solution, Unplannable> {
    let monitor = &mut Monitor::new(settings.work.unwrap_or(u64::MAX), Some(stop));
    let problem = Problem::new(pomdp, settings.horizon, monitor)?;
    let (least, greatest) = problem.crude_bounds();
    monitor.tighten(least, greatest);
    // The policy to fall back on if the monitor halts before the search.
    let mut blind_action = (!problem.is_undiscounted()).then_some(0);
    let unsearched = |action: Option<u32>, monitor: &Monitor| {
        let mut graph = PolicyGraph::default();
        graph.push(action, []);
        conclude(Policy::new(graph, Vec::new(), problem.actions), None, settings, monitor)
    };
    if problem.live_states().next().is_none() {
        return Ok(unsearched(Some(0), monitor));
    }

    let tolerance = INITIAL_TOLERANCE * settings.precision;
    let Some(informed) = InformedBound::new(&problem, tolerance, monitor)? else {
        return Ok(unsearched(blind_action, monitor));
    };
    monitor.tighten(least, mean(&pomdp.start, |state| largest(informed.at_state(0, state as u32))));
    let blind = blind_policies(&problem, tolerance, monitor);
    for BlindPolicy { action, values } in &blind {
        let value = mean(&pomdp.start, |state| values[0][state]);
        if value > monitor.progress().lower {
            blind_action = *action;
            monitor.tighten(value, greatest);
        }
    }
    let Some(dynamics) = Dynamics::new(&problem, monitor) else { return Ok(unsearched(blind_action, monitor)) };

    let (dynamics, informed) = (Arc::new(dynamics), Arc::new(informed));
    let mut lower = LowerBound::new(dynamics.clone(), informed.clone(), blind, level);
    let mut upper = UpperBound::new(&dynamics, &informed, level, monitor);
    let start = search(&mut lower, &mut upper, settings.precision, problem.value_scale(), monitor);
    let policy = Policy::new(lower.graph.clone(), start, problem.actions);
    Ok(conclude(policy, Some(lower), settings, monitor))
}

fn conclude(policy: Policy, vectors: Option<LowerBound>, settings: &Settings, monitor: &Monitor) -> Solution {
    let Progress { lower, upper, .. } = monitor.progress();
    let ending = match () {
        () if monitor.gap() <= settings.precision => Ending::Converged,
        () if monitor.stopped() => Ending::Stopped,
        () if monitor.halted() => Ending::OutOfWork,
        () => Ending::Stalled,
    };
    Solution { lower, upper, ending, policy, horizon: settings.horizon, vectors }
}
