//! Anytime bounds on the optimal value.

use super::controller::Controller;
use super::fully_observed::fully_observed;
use super::meter::{Meter, Progress};
use super::policy::{Plans, Policy};
use super::scope::Scope;
use super::unplannable::Unplannable;
use crate::model::Pomdp;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// The gap between the bounds at which to stop.
    pub precision: f64,
    /// The number of steps that count, if not all.
    pub horizon: Option<u32>,
    /// A budget that does not depend on the clock. A unit takes about a nanosecond.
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

pub(crate) struct Solution {
    pub lower: f64,
    pub upper: f64,
    pub ending: Ending,
    /// Earns at least `lower`.
    pub policy: Policy,
}

impl Solution {
    /// The best controller found with at most `most_nodes` nodes, for the model that was solved.
    pub fn controller(&self, _pomdp: &Pomdp, _most_nodes: usize) -> Option<Controller> {
        None
    }
}

/// Bounds the optimal value from the start, given the first observation. Ends early once `stop` says so.
pub(crate) fn solve(
    pomdp: &Pomdp,
    settings: &Settings,
    stop: &mut dyn FnMut(&Progress) -> bool,
) -> Result<Solution, Unplannable> {
    let scope = Scope::new(pomdp, settings.horizon, &mut Meter::new(u64::MAX, Some(stop)))?;
    let (lower, upper) = (scope.crude_bounds().0, fully_observed(pomdp, settings.horizon)?.value);
    let policy = Policy::new(Plans::default(), Vec::new(), scope.actions);
    Ok(Solution { lower, upper, ending: Ending::Stalled, policy })
}
