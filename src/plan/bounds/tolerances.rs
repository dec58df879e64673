//! What is too small to matter, given the gap that is left.

use super::dynamics::Dynamics;
use crate::plan::rounding::UNDISCOUNTED_STEPS;

/// The fewest steps over which a gain is taken to add up.
const LEAST_STEPS: f64 = 10.0;
/// The shares of the gap that may be lost to backups that are not kept, and to states that are ignored.
const GAIN_SHARE: f64 = 0.1;
const CUTOFF_SHARE: f64 = 0.01;
const MOST_CUTOFF: f64 = 1e-3;

#[derive(Clone, Copy)]
pub(super) struct Tolerances {
    /// The gap, made finite.
    pub gap: f64,
    /// A backup that gains less than this is not kept: gained at every step, it would barely close the gap.
    pub gain: f64,
    /// The lower bound ignores states with less than this share of the likeliest state's probability.
    pub cutoff: f64,
}

impl Tolerances {
    pub fn new(gap: f64, first_gap: f64, dynamics: &Dynamics) -> Self {
        let gap = gap.min(first_gap);
        let without_discount =
            dynamics.horizon.map_or(if dynamics.undiscounted { UNDISCOUNTED_STEPS } else { f64::INFINITY }, f64::from);
        let steps = (1.0 / (1.0 - dynamics.discount)).min(without_discount).max(LEAST_STEPS);
        Self { gap, gain: GAIN_SHARE * gap / steps, cutoff: (CUTOFF_SHARE * gap / first_gap).min(MOST_CUTOFF) }
    }
}
