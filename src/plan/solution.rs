//! What planning gives: bounds, a policy, and why it ended.

use super::bounds::lower::LowerBound;
use super::controller::Controller;
use super::monitor::{Monitor, Progress};
use super::policy::Policy;
use super::unplannable::Unplannable;
use crate::model::Pomdp;

/// Why planning ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopReason {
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
    pub ending: StopReason,
    /// Earns at least `lower`.
    pub policy: Policy,
    pub(super) work: u64,
    pub(super) horizon: Option<u32>,
    pub(super) vectors: Option<LowerBound>,
    /// Whether the vectors are those of a model that stood in for the true one, so that they bound nothing.
    pub(super) is_of_stand_in: bool,
    /// Straight after a search: each first observation, and its shares of the two bounds.
    pub(super) shares: Vec<(u32, [f64; 2])>,
}

impl Solution {
    /// A policy of which nothing is known yet.
    pub(super) fn unsearched(policy: Policy, horizon: Option<u32>) -> Self {
        let (lower, upper) = (f64::NEG_INFINITY, f64::INFINITY);
        Self {
            lower,
            upper,
            ending: StopReason::Stalled,
            policy,
            work: 0,
            horizon,
            vectors: None,
            is_of_stand_in: false,
            shares: Vec::new(),
        }
    }

    /// Takes the bounds, and the reason for ending, from the monitor.
    pub(super) fn concluded(self, precision: f64, monitor: &Monitor) -> Result<Self, Unplannable> {
        let Progress { lower, upper, work } = monitor.checked()?;
        let ending = match () {
            () if monitor.gap() <= precision => StopReason::Converged,
            () if monitor.stopped() => StopReason::Stopped,
            () if monitor.halted() => StopReason::OutOfWork,
            () => StopReason::Stalled,
        };
        Ok(Self { lower, upper, ending, work, ..self })
    }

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
