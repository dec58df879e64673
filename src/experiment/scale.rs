//! The values that a return is measured against.

use std::sync::Arc;

use crate::agents::SolvedPolicy;
use crate::model::{Model, TooLarge};
use crate::plan::{self, Settings, allowance_for, best_memoryless, fully_observed, random_value, visible_rewards};

/// A larger task is not planned for a run: the budget would be spent before the bounds meant anything.
const MOST_STATES: usize = 100_000;

/// The least work that the optimum may take, if it needs it. A large model gets six times as much.
const PLANNING_WORK: u64 = 400_000_000;
const PRECISION: f64 = 1e-7;

/// Where memory adds less to the score than this, a memory gain would only magnify noise.
const LEAST_WORTH: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub random: f64,
    /// Of the best policy found without memory, deterministic or stochastic.
    pub memoryless: Option<f64>,
    /// The best value known to be within reach, with rewards visible, and a bound on any.
    pub optimal: f64,
    pub upper: f64,
}

/// What planning a task gives.
pub(crate) struct Yardsticks {
    /// `None` where a random policy's value is unbounded.
    pub scale: Option<Scale>,
    pub(super) solved: Arc<SolvedPolicy>,
}

impl Yardsticks {
    /// The work is bounded by a count and not by the clock, so results repeat. An error is the reason why not.
    pub fn of(model: &Model) -> Result<Self, String> {
        let flat = model.flat_within(MOST_STATES).map_err(|cause: TooLarge| cause.to_string())?;
        let (pomdp, visible) = (&flat.pomdp, visible_rewards(&flat.pomdp));
        let settings =
            Settings { precision: PRECISION, horizon: None, work: Some(allowance_for(pomdp, PLANNING_WORK)) };
        let solution = plan::solve(&visible.pomdp, &settings, &mut |_| false).map_err(|cause| cause.to_string())?;
        let memoryless =
            fully_observed(pomdp, None).ok().and_then(|ceiling| best_memoryless(pomdp, &ceiling).stochastic);
        let scale = random_value(pomdp).map(|random| {
            // Where planning stops early, a simpler policy may be the best known.
            let optimal = solution.lower.max(memoryless.unwrap_or(random));
            Scale { random, memoryless, optimal, upper: solution.upper.max(optimal) }
        });
        let solved = SolvedPolicy {
            policy: solution.policy,
            pairings: visible.reward_observations,
            sensors: flat.sensors.clone(),
            readings: flat.readings.clone(),
        };
        Ok(Self { scale, solved: Arc::new(solved) })
    }
}

impl Scale {
    pub fn score(&self, mean_return: f64) -> Option<f64> {
        self.share(self.random, mean_return)
    }

    pub fn memory_gain(&self, mean_return: f64) -> Option<f64> {
        self.share(self.memoryless?, mean_return)
    }

    /// Whether a memory gain is worth showing.
    pub fn memory_matters(&self) -> bool {
        self.memoryless.and_then(|value| self.score(value)).is_some_and(|score| score <= 1.0 - LEAST_WORTH)
    }

    /// The memory gain, or the score where memory does not help.
    pub fn progress(&self, mean_return: f64) -> Option<f64> {
        self.share(self.floor(), mean_return)
    }

    /// The value at which `progress` is 0.
    pub(super) fn floor(&self) -> f64 {
        self.memoryless.filter(|value| exceeds(self.optimal, *value)).unwrap_or(self.random)
    }

    /// Whether the bounds show that nothing beats this value.
    pub fn is_optimal(&self, value: f64) -> bool {
        !exceeds(self.upper, value)
    }

    fn share(&self, floor: f64, mean_return: f64) -> Option<f64> {
        exceeds(self.optimal, floor).then(|| (mean_return - floor) / (self.optimal - floor))
    }
}

/// By more than the planner's precision can account for.
fn exceeds(one: f64, other: f64) -> bool {
    one - other > 2.0 * PRECISION * other.abs().max(1.0)
}
