//! Tells bounds that rounding has crossed from bounds that are wrong.

use serde::Serialize;

use super::outcomes::largest_reward;
use super::unplannable::Unplannable;
use crate::model::Pomdp;

/// The relative error allowed in any value, and what each step of an episode may add to it.
pub(super) const RELATIVE_ERROR: f64 = 1e-9;
const ERROR_PER_STEP: f64 = 1e-12;
/// A value below this share of those that it was computed from is 0 but for rounding.
pub(super) const CANCELLED: f64 = 1e-12;
/// Without a discount, episodes are guessed to last this long. It sets tolerances, and never a bound.
pub(super) const UNDISCOUNTED_STEPS: f64 = 1e4;

/// Sound bounds on a value. An end that is unknown or infinite is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Bounds {
    pub lower: Option<f64>,
    pub upper: Option<f64>,
}

impl Bounds {
    pub fn between(lower: f64, upper: f64) -> Self {
        Self { lower: lower.is_finite().then_some(lower), upper: upper.is_finite().then_some(upper) }
    }

    /// With an infinity for an end that is unknown.
    pub fn ends(self) -> [f64; 2] {
        [self.lower.unwrap_or(f64::NEG_INFINITY), self.upper.unwrap_or(f64::INFINITY)]
    }
}

/// How far rounding may move the values of one model.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rounding {
    largest_reward: f64,
    steps: f64,
}

impl Rounding {
    /// `longest` is the most steps that an episode may take.
    pub fn new(pomdp: &Pomdp, longest: Option<u64>) -> Self {
        let undiscounted = if pomdp.discount == 1.0 { UNDISCOUNTED_STEPS } else { f64::INFINITY };
        let steps = (1.0 / (1.0 - pomdp.discount)).min(longest.map_or(undiscounted, |steps| steps as f64));
        Self { largest_reward: largest_reward(pomdp), steps }
    }

    /// The two bounds in order. If they cross by more than rounding, one of them is wrong.
    pub fn ordered(self, lower: f64, upper: f64) -> Result<(f64, f64), Unplannable> {
        let size = lower.abs().min(upper.abs()).max(self.largest_reward);
        let elsewhere = 4.0 * f64::EPSILON * self.steps * self.steps * self.largest_reward;
        if lower <= upper {
            Ok((lower, upper))
        } else if lower - upper <= (RELATIVE_ERROR + ERROR_PER_STEP * self.steps) * size + elsewhere {
            Ok((lower, lower))
        } else {
            Err(Unplannable::CrossedBounds { lower, upper })
        }
    }

    /// As `ordered`, for showing: ends that differ only by rounding are equal, and what it leaves of a 0 is 0.
    /// `size` is that of the other values of the model.
    pub fn bounds(self, lower: f64, upper: f64, size: f64) -> Result<Bounds, Unplannable> {
        let (lower, upper) = self.ordered(lower, upper)?;
        let upper = if lower.is_finite() && upper - lower <= RELATIVE_ERROR * lower.abs() { lower } else { upper };
        let size = if lower <= 0.0 && 0.0 <= upper { size.max(self.largest_reward) } else { size };
        let known = |end: f64| end.is_finite().then(|| without_residue(end, size));
        Ok(Bounds { lower: known(lower), upper: known(upper) })
    }
}

/// 0 if the value is only what rounding leaves when values of this size cancel.
pub(crate) fn without_residue(value: f64, size: f64) -> f64 {
    if value.abs() <= CANCELLED * size && size.is_finite() { 0.0 } else { value }
}
