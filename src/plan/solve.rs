//! Anytime bounds on the optimal value.

use std::sync::Arc;

use fearless_simd::Level;

use super::bounds::dynamics::Dynamics;
use super::bounds::initial::{Blind, Ceilings, blind_policies};
use super::bounds::lower::Lower;
use super::bounds::search::search;
use super::bounds::upper::Upper;
use super::controller::Controller;
use super::fully_observed::largest;
use super::meter::{Meter, Progress};
use super::policy::{Plans, Policy};
use super::scope::{Scope, mean};
use super::unplannable::Unplannable;
use crate::model::Pomdp;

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
    vectors: Option<Lower>,
}

impl Solution {
    /// The best controller found within `work`, with at most `most_nodes` nodes, for the model that was solved.
    /// There may be none at discount 1, where a small controller can run up costs for ever.
    pub fn controller(&self, pomdp: &Pomdp, most_nodes: usize, work: u64) -> Option<Controller> {
        Controller::extract(pomdp, self.horizon, &self.policy, self.vectors.clone(), most_nodes, work)
    }

    /// The lower bound's vectors: each a first action, and its plan's value in the states that it was made for.
    /// For a discounted model without a horizon. There are none if planning ended before the search.
    pub fn vectors(&self) -> Vec<(usize, Vec<(u32, f64)>)> {
        self.vectors.iter().flat_map(Lower::all_vectors).collect()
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
    let meter = &mut Meter::new(settings.work.unwrap_or(u64::MAX), Some(stop));
    let scope = Scope::new(pomdp, settings.horizon, meter)?;
    let (floor, ceiling) = scope.crude_bounds();
    meter.tighten(floor, ceiling);
    // The policy to fall back on if the meter halts before the search.
    let mut blind_action = (!scope.is_undiscounted()).then_some(0);
    let unsearched = |action: Option<u32>, meter: &Meter| {
        let mut plans = Plans::default();
        plans.push(action, []);
        conclude(Policy::new(plans, Vec::new(), scope.actions), None, settings, meter)
    };
    if scope.live_states().next().is_none() {
        return Ok(unsearched(Some(0), meter));
    }

    let tolerance = 0.01 * settings.precision;
    let Some(ceilings) = Ceilings::new(&scope, tolerance, meter)? else { return Ok(unsearched(blind_action, meter)) };
    meter.tighten(floor, mean(&pomdp.start, |state| largest(ceilings.at_state(0, state as u32))));
    let blind = blind_policies(&scope, tolerance, meter);
    for Blind { action, values } in &blind {
        let value = mean(&pomdp.start, |state| values[0][state]);
        if value > meter.progress().lower {
            blind_action = *action;
            meter.tighten(value, ceiling);
        }
    }
    let Some(dynamics) = Dynamics::new(&scope, meter) else { return Ok(unsearched(blind_action, meter)) };

    let (dynamics, ceilings) = (Arc::new(dynamics), Arc::new(ceilings));
    let mut lower = Lower::new(dynamics.clone(), ceilings.clone(), blind, level);
    let mut upper = Upper::new(&dynamics, &ceilings, level, meter);
    let start = search(&mut lower, &mut upper, settings.precision, scope.value_scale(), meter);
    let policy = Policy::new(lower.plans.clone(), start, scope.actions);
    Ok(conclude(policy, Some(lower), settings, meter))
}

fn conclude(policy: Policy, vectors: Option<Lower>, settings: &Settings, meter: &Meter) -> Solution {
    let Progress { lower, upper, .. } = meter.progress();
    let ending = match () {
        () if meter.gap() <= settings.precision => Ending::Converged,
        () if meter.stopped() => Ending::Stopped,
        () if meter.halted() => Ending::OutOfWork,
        () => Ending::Stalled,
    };
    Solution { lower, upper, ending, policy, horizon: settings.horizon, vectors }
}
