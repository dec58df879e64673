//! The values that a return is measured against, and where a return stands among them.

use serde::Serialize;

use crate::plan::{Bounds, YARDSTICK_PRECISION};

/// Where memory adds less to the score than this, a memory gain would only magnify noise.
const LEAST_WORTH: f64 = 0.02;

/// A figure is given as one number only while the optimum's gap is at most this share of the way up from its floor.
const WIDEST_GAP: f64 = 0.2;

/// Regret multiplies the optimum's gap by the episodes, so the gap may be at most this share of the way up from random.
const WIDEST_GAP_FOR_REGRET: f64 = 1e-5;

/// The share of the way to the optimum at which a task counts as learned.
const LEARNED: f64 = 0.9;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub random: f64,
    /// Half the width of its 95% interval, if it is sampled and not exact.
    pub random_margin: Option<f64>,
    /// Of the best policy without memory, deterministic or stochastic.
    pub memoryless: Bounds,
    pub optimal: Bounds,
    pub source: Option<OptimalSource>,
    /// Where the optimum has no upper bound: the highest mean return of a policy that was evaluated. It is an estimate.
    pub best_known: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OptimalSource {
    Planner,
    Declared,
    /// A policy's exact return gave the lower end.
    Policy,
}

/// A score or a memory gain: 0 at its floor, and 1 at the optimum.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Share {
    /// Measured between the lower bounds. There is none where the optimum is too unsure for that to mean much.
    pub value: Option<f64>,
    /// The least and the most that it can be. There are none unless the optimum is known to be above the floor.
    pub bounds: Option<Bounds>,
}

impl Scale {
    pub fn score(&self, mean_return: f64) -> Share {
        // An optimum within the sampling error of random gives no scale.
        let is_clear = |optimal| exceeds(optimal, self.random + self.random_margin.unwrap_or(0.0));
        let floor = self.optimal.lower.is_some_and(is_clear).then_some(self.random);
        self.share(Bounds { lower: floor, upper: floor }, mean_return)
    }

    /// 0 at random, and 1 at the best known, if that is clearly above random.
    pub fn best_known_score(&self, mean_return: f64) -> Option<f64> {
        let best = self.best_known.filter(|best| exceeds(*best, self.random + self.random_margin.unwrap_or(0.0)))?;
        Some((mean_return - self.random) / (best - self.random))
    }

    pub fn memory_gain(&self, mean_return: f64) -> Share {
        self.share(self.memoryless, mean_return)
    }

    /// Whether a memory gain is worth showing.
    pub fn memory_matters(&self) -> bool {
        let (Some(memoryless), Some(optimal)) = (self.memoryless.lower, self.optimal.lower) else { return false };
        exceeds(optimal, self.random) && (memoryless - self.random) / (optimal - self.random) <= 1.0 - LEAST_WORTH
    }

    /// The memory gain, or the score where memory is not known to help.
    pub fn progress(&self, mean_return: f64) -> Option<f64> {
        let gain = self.memory_gain(mean_return);
        if gain.bounds.is_some() { gain.value } else { self.score(mean_return).value }
    }

    /// The return that counts as learned, unless the optimum is too unsure to say.
    pub(super) fn learned_return(&self) -> Option<f64> {
        let optimal = self.optimal.lower.filter(|optimal| !self.is_unsure(self.floor(*optimal)))?;
        Some(self.floor(optimal) + LEARNED * (optimal - self.floor(optimal)))
    }

    /// The optimum, if it is known well enough to count regret from.
    pub fn settled_optimum(&self) -> Option<f64> {
        let (lower, upper) = self.optimal.lower.zip(self.optimal.upper)?;
        (!exceeds(upper, lower) || upper - lower <= WIDEST_GAP_FOR_REGRET * (lower - self.random)).then_some(lower)
    }

    /// Whether a policy could still raise the optimum's lower end.
    pub fn is_open(&self) -> bool {
        let has_gap = self.optimal.lower.zip(self.optimal.upper).is_none_or(|(lower, upper)| exceeds(upper, lower));
        has_gap && self.source != Some(OptimalSource::Declared)
    }

    /// Takes in the exact return of some policy, which the optimum is at least.
    pub fn raise(&mut self, exact_return: f64) {
        if self.is_open() && self.optimal.lower.is_none_or(|lower| exceeds(exact_return, lower)) {
            (self.optimal.lower, self.source) = (Some(exact_return), Some(OptimalSource::Policy));
        }
    }

    /// Whether the bounds show that nothing beats this value.
    pub fn is_optimal(&self, value: f64) -> bool {
        self.optimal.upper.is_some_and(|upper| !exceeds(upper, value))
    }

    fn floor(&self, optimal: f64) -> f64 {
        self.memoryless.lower.filter(|value| exceeds(optimal, *value)).unwrap_or(self.random)
    }

    fn is_unsure(&self, floor: f64) -> bool {
        let gap_is_wide = |(lower, upper)| exceeds(upper, lower) && upper - lower > WIDEST_GAP * (upper - floor);
        self.optimal.lower.zip(self.optimal.upper).is_none_or(gap_is_wide)
    }

    fn share(&self, floors: Bounds, mean_return: f64) -> Share {
        let Some((floor, lower)) = floors.lower.zip(self.optimal.lower).filter(|(floor, top)| exceeds(*top, *floor))
        else {
            return Share::default();
        };
        let apart =
            |low, high: Option<f64>| high.map_or(f64::INFINITY, |high| if exceeds(high, low) { high } else { low });
        let (highest_floor, upper) = (apart(floor, floors.upper), apart(lower, self.optimal.upper));
        let between = |floor: f64, top: f64| if top.is_finite() { (mean_return - floor) / (top - floor) } else { 0.0 };

        // It is monotone in each of the two, so its extremes are at the corners, unless the two can meet.
        let corners = [(floor, lower), (floor, upper), (highest_floor, lower), (highest_floor, upper)];
        let corners = corners.into_iter().filter(|(floor, top)| floor.is_finite() && exceeds(*top, *floor));
        let values = corners.map(|(floor, top)| between(floor, top));
        let can_meet = !exceeds(lower, highest_floor);
        let meeting = highest_floor.clamp(lower, upper);
        let bounds = Bounds {
            lower: values.clone().reduce(f64::min).filter(|_| !(can_meet && exceeds(meeting, mean_return))),
            upper: values.reduce(f64::max).filter(|_| !(can_meet && exceeds(mean_return, lower))),
        };
        Share { value: (!self.is_unsure(floor)).then(|| between(floor, lower)), bounds: Some(bounds) }
    }
}

/// By more than the planner's precision can account for.
pub(super) fn exceeds(one: f64, other: f64) -> bool {
    one - other > 2.0 * YARDSTICK_PRECISION * other.abs().max(1.0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn scale([floor, highest_floor, lower, upper]: [f64; 4]) -> Scale {
        let bounds = |lower, upper| Bounds { lower: Some(lower), upper: Some(upper) };
        let (memoryless, optimal) = (bounds(floor, highest_floor), bounds(lower, upper));
        Scale {
            random: -1.0,
            random_margin: None,
            memoryless,
            optimal,
            source: Some(OptimalSource::Planner),
            best_known: None,
        }
    }

    #[test]
    fn a_figure_is_one_number_only_while_the_gap_is_within_a_fifth() {
        let [narrow, wide] = [8.5, 7.5].map(|lower| scale([0.0, 0.0, lower, 10.0]).memory_gain(5.0));
        assert_eq!((narrow.value, wide.value), (Some(5.0 / 8.5), None));
        assert_eq!(wide.bounds, Some(Bounds { lower: Some(0.5), upper: Some(5.0 / 7.5) }));
        assert_eq!(scale([3.0, 3.0, 3.0, 10.0]).memory_gain(5.0), Share::default());
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_bounds_on_a_gain_are_the_extremes_of_a_search(steps in [0..4u8, 1..4, 0..4], mean_return in -2..9) {
            let [highest_floor, lower, gap] = steps.map(f64::from);
            let (upper, mean_return) = (lower + gap, f64::from(mean_return));
            let bounds = scale([0.0, highest_floor, lower, upper]).memory_gain(mean_return).bounds.unwrap();
            let grid = |from: f64, to: f64| (0..=120).map(move |step| from + (to - from) * f64::from(step) / 120.0);
            let pairs = grid(0.0, highest_floor).flat_map(|floor| grid(lower, upper).map(move |top| (floor, top)));
            let gains = pairs.filter(|(floor, top)| top - floor > 1e-9).map(|(floor, top)| (mean_return - floor) / (top - floor));
            let found = [gains.clone().fold(f64::MAX, f64::min), gains.fold(f64::MIN, f64::max)];
            for (end, found) in [bounds.lower, bounds.upper].into_iter().zip(found) {
                // An end that runs off to infinity shows on the grid as a large number.
                prop_assert!(end.map_or(found.abs() > 20.0, |end| (end - found).abs() < 1e-9), "{bounds:?}, {found}");
            }
        }
    }
}
