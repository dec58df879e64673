//! Value iteration that leaps ahead once it moves steadily, and says how far from the fixed point it stopped.

use super::meter::Meter;

/// The fixed point lies within `value - below ..= value + above`, for every value.
#[derive(Clone, Copy)]
pub(super) struct Margins {
    pub below: f64,
    pub above: f64,
    /// Whether the tolerance was met, or nothing but rounding was left.
    pub settled: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Iteration {
    pub discount: f64,
    pub tolerance: f64,
    /// The work after which no further sweep starts.
    pub effort: u64,
}

/// Without a discount, the distance left is guessed to be this many times the last change.
const UNDISCOUNTED_REACH: f64 = 1e4;

impl Iteration {
    /// Repeats `sweep`, a Bellman update in place. At discount 1 there are no leaps, so bounds stay bounds.
    pub fn settle(
        self,
        values: &mut [f64],
        meter: &mut Meter,
        mut sweep: impl FnMut(&mut [f64], &mut Meter),
    ) -> Margins {
        let reach = self.discount / (1.0 - self.discount);
        let deadline = meter.work().saturating_add(self.effort);
        let mut before = values.to_vec();
        let mut changes = vec![0.0; values.len()];
        let (mut last_energy, mut last_rate) = (0.0, f64::NAN);
        loop {
            sweep(values, meter);
            meter.spend(20 + 2 * values.len());
            let (mut rise, mut fall, mut size, mut energy, mut overlap) = (0.0_f64, 0.0_f64, 0.0_f64, 0.0, 0.0);
            for ((&value, before), last_change) in values.iter().zip(&mut before).zip(&mut changes) {
                let change = value - *before;
                (rise, fall, size) = (rise.max(change), fall.max(-change), size.max(value.abs()));
                energy += change * change;
                overlap += change * *last_change;
                (*before, *last_change) = (value, change);
            }
            let change = rise.max(fall);
            let distance = change * if reach.is_finite() { reach } else { UNDISCOUNTED_REACH };
            let settled = distance <= self.tolerance || change <= 4.0 * f64::EPSILON * size;
            if settled || meter.halted() || meter.work() >= deadline {
                let margin = |change: f64| if change > 0.0 { change * reach } else { 0.0 };
                return Margins { below: margin(fall), above: margin(rise), settled };
            }
            // Changes that keep their direction and shrink at one rate form a geometric series: add its sum.
            let rate = overlap / last_energy;
            let swerve = 1.0 - overlap * rate / energy;
            let steady = (rate - last_rate).abs() < 0.03 * (1.0 - rate) && swerve < 0.03 * (1.0 - rate);
            (last_energy, last_rate) = (energy, rate);
            if steady && rate > 0.5 && reach.is_finite() {
                let leap = (rate / (1.0 - rate)).min(reach);
                values.iter_mut().zip(&changes).for_each(|(value, change)| *value += leap * change);
                before.copy_from_slice(values);
                last_energy = f64::NAN;
            }
        }
    }
}
