//! Value iteration that says how far from the fixed point it stopped, by the bounds of MacQueen (1966).
//!
//! Once the changes shrink at a steady rate, it extrapolates them, as Aitken's method does.

use super::monitor::Monitor;
use super::rounding::UNDISCOUNTED_STEPS;

/// The fixed point lies within `value - below ..= value + above`, for every value.
#[derive(Clone, Copy)]
pub(super) struct ErrorBounds {
    pub below: f64,
    pub above: f64,
    /// Whether the tolerance was met, or nothing but rounding was left.
    pub settled: bool,
}

#[derive(Clone, Copy)]
pub(super) struct ValueIteration {
    pub discount: f64,
    pub tolerance: f64,
    /// The work after which no further sweep starts.
    pub effort: u64,
}

/// Changes are steady once their rate and direction vary by less than this share of `1 - rate`.
const STEADINESS: f64 = 0.03;
/// Changes that shrink faster are not worth extrapolating.
const LEAST_RATE: f64 = 0.5;

impl ValueIteration {
    /// Repeats `sweep`, a Bellman update in place. At discount 1 it never extrapolates, so bounds stay bounds.
    pub fn converge(
        self,
        values: &mut [f64],
        monitor: &mut Monitor,
        mut sweep: impl FnMut(&mut [f64], &mut Monitor),
    ) -> ErrorBounds {
        let reach = self.discount / (1.0 - self.discount);
        let deadline = monitor.work().saturating_add(self.effort);
        let mut before = values.to_vec();
        let mut changes = vec![0.0; values.len()];
        let (mut last_energy, mut last_rate) = (0.0, f64::NAN);
        loop {
            sweep(values, monitor);
            monitor.spend(20 + 2 * values.len());
            let (mut rise, mut fall, mut size, mut energy, mut overlap) = (0.0_f64, 0.0_f64, 0.0_f64, 0.0, 0.0);
            for ((&value, before), last_change) in values.iter().zip(&mut before).zip(&mut changes) {
                let change = value - *before;
                (rise, fall, size) = (rise.max(change), fall.max(-change), size.max(value.abs()));
                energy += change * change;
                overlap += change * *last_change;
                (*before, *last_change) = (value, change);
            }
            let change = rise.max(fall);
            let distance = change * if reach.is_finite() { reach } else { UNDISCOUNTED_STEPS };
            let settled = distance <= self.tolerance || change <= 4.0 * f64::EPSILON * size;
            if settled || monitor.halted() || monitor.work() >= deadline {
                let margin = |change: f64| if change > 0.0 { change * reach } else { 0.0 };
                return ErrorBounds { below: margin(fall), above: margin(rise), settled };
            }
            // Changes that keep their direction and shrink at one rate form a geometric series: add its sum.
            let rate = overlap / last_energy;
            let turning = 1.0 - overlap * rate / energy;
            let steady = (rate - last_rate).abs() < STEADINESS * (1.0 - rate) && turning < STEADINESS * (1.0 - rate);
            (last_energy, last_rate) = (energy, rate);
            if steady && rate > LEAST_RATE && reach.is_finite() {
                let factor = (rate / (1.0 - rate)).min(reach);
                values.iter_mut().zip(&changes).for_each(|(value, change)| *value += factor * change);
                before.copy_from_slice(values);
                last_energy = f64::NAN;
            }
        }
    }
}
