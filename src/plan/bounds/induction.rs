//! Shares beliefs between the steps of a long horizon, by backward induction over all of them.
//!
//! Like FiVI (Walraven and Spaan, 2019), the search keeps vectors and points for each step, so what it learns at one step
//! is of no use at the next. But the beliefs that matter are much the same at every step. So we take those that the
//! upper bound's policy visits most, at whatever step, and back up both bounds at them from the last step to the first.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::dynamics::{Dynamics, Successors};
use super::lower::LowerBound;
use super::occupancy::occupancy;
use super::tolerances::Tolerances;
use super::upper::UpperBound;
use crate::plan::belief::Belief;
use crate::plan::monitor::Monitor;

/// A shorter horizon has too little to share.
pub(in crate::plan) const LONG_HORIZON: u32 = 20;
const LEAST_BELIEFS: u64 = 8;
/// Roughly the work of one backup of both bounds, in a small model.
const BACKUP_WORK: u64 = 2000;
/// Errors add up over the steps, so each is allowed this share of what a backup must gain.
const FINER: f64 = 0.01;

/// Roughly the work of the first turn.
pub(super) fn least_work(dynamics: &Dynamics) -> u64 {
    LEAST_BELIEFS * BACKUP_WORK * u64::from(dynamics.horizon.unwrap_or(1))
}

/// Takes about as much as `work`, if there are beliefs enough.
pub(super) fn induct(
    upper: &mut UpperBound,
    lower: &mut LowerBound,
    work: u64,
    tolerances: Tolerances,
    monitor: &mut Monitor,
) {
    let (dynamics, tolerance) = (upper.dynamics, FINER * tolerances.gain);
    let count = LEAST_BELIEFS * (work / least_work(dynamics)).max(1);
    let mut beliefs = most_visited(upper, count as usize, monitor);
    let mut successors = Successors::default();
    for layer in (0..dynamics.horizon.unwrap_or(1) as usize).rev() {
        for belief in &mut beliefs {
            if monitor.halted() {
                return;
            }
            belief.cell = dynamics.in_layer(belief.cell, layer);
            let node = upper.insert(belief.clone(), tolerance, monitor);
            upper.back_up(node, &mut successors, tolerance, monitor);
            lower.back_up(belief, tolerance, monitor);
        }
    }
    upper.propagate(tolerance, 0, monitor);
}

/// Distinct beliefs, with single states first, since the other points are measured against those.
fn most_visited(upper: &UpperBound, count: usize, monitor: &mut Monitor) -> Vec<Belief> {
    let mut totals = IndexMap::<_, (&Belief, f64), FxBuildHasher>::default();
    for (node, visits) in upper.nodes.iter().zip(occupancy(upper, &[], monitor)).filter(|(_, visits)| *visits > 0.0) {
        let Belief { cell, weights } = &node.belief;
        let rough: Vec<(u32, u32)> =
            weights.iter().map(|&(place, weight)| (place, (weight as f32).to_bits())).collect();
        monitor.spend(50 + 5 * rough.len());
        totals.entry((upper.dynamics.in_layer(*cell, 0), rough)).or_insert((&node.belief, 0.0)).1 += visits;
    }
    let mut ranked: Vec<_> = totals.into_values().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(count);
    ranked.sort_by_key(|(belief, _)| belief.weights.len() > 1);
    ranked.into_iter().map(|(belief, _)| belief.clone()).collect()
}
