//! What is too small to matter, given the gap that is left.

use super::dynamics::Dynamics;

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
            dynamics.horizon.map_or(if dynamics.undiscounted { 1e4 } else { f64::INFINITY }, f64::from);
        let steps = (1.0 / (1.0 - dynamics.discount)).min(without_discount).max(10.0);
        Self { gap, gain: 0.1 * gap / steps, cutoff: (0.01 * gap / first_gap).min(1e-3) }
    }
}
