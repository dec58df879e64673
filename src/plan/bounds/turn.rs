//! One turn of each way to narrow the gap.

use super::induction::induct;
use super::lower::LowerBound;
use super::policy_iteration::VectorGraph;
use super::sweeps::Sweeps;
use super::tolerances::Tolerances;
use super::upper::UpperBound;
use crate::plan::monitor::Monitor;

/// Sweeps and evaluation are cheap, so their tolerances are this share of the usual ones.
const FINER: f64 = 0.01;
/// A turn of trials takes one part in this many of the work so far.
const TRIAL_TURNS: u64 = 50;
/// The least work allowed to one evaluation in policy iteration.
const LEAST_EVALUATION: u64 = 100_000;

/// Each turn grows with the work so far, which keeps the cost of bookkeeping a fixed share.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub tolerances: Tolerances,
    pub so_far: u64,
}

impl Turn {
    pub fn trial_work(self) -> u64 {
        self.so_far / TRIAL_TURNS
    }

    pub fn sweep(self, sweeps: &Sweeps, lower: &mut LowerBound, monitor: &mut Monitor) {
        sweeps.run(lower, FINER * self.tolerances.gain, monitor);
    }

    pub fn induct(self, upper: &mut UpperBound, lower: &mut LowerBound, monitor: &mut Monitor) {
        induct(upper, lower, self.so_far / 2, self.tolerances, monitor);
    }

    /// The graph grows as the root of the work.
    pub fn iterate_policy(self, lower: &mut LowerBound, monitor: &mut Monitor) {
        let Self { tolerances, so_far } = self;
        let graph = VectorGraph::compile(lower, 30 + so_far.isqrt() as usize / 25, tolerances.cutoff, monitor);
        graph.evaluate(lower, FINER * tolerances.gap, LEAST_EVALUATION + so_far / 4, monitor);
    }
}
