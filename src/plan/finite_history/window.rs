//! The best deterministic policies that see the current observation and the last few observations and actions.

use super::memoryless::Memoryless;
use super::policy_search::PolicySearch;
use super::window_model::WindowModel;
use super::window_policy::WindowPolicy;
use crate::model::Pomdp;
use crate::plan::budget::{Budget, allowance_with};
use crate::plan::fully_observed::FullyObserved;

/// On a small model, the work for settling which windows are enough to be optimal, and as much again for finding
/// what they are worth.
const WORK: u64 = 150_000_000;
/// After this many windows in a row that may or may not be enough, a longer one is unlikely to be settled.
const MOST_UNDECIDED: usize = 4;

/// The values that count as optimal, allowing for rounding and for what the planner left open.
#[derive(Clone, Copy)]
pub(crate) struct OptimalityThresholds {
    /// No policy worth this or less is optimal.
    pub possibly: f64,
    /// A policy worth this or more is.
    pub surely: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) struct WindowValue {
    pub steps: usize,
    /// Of the best policy found. `None` if none was found with a finite value, and minus infinity if there is none.
    pub value: Option<f64>,
    /// Whether no deterministic policy with this window is better.
    pub exact: bool,
}

#[derive(Default)]
pub(crate) struct Windows {
    /// The best memoryless value, which the search for an optimal policy may have raised.
    pub memoryless: Option<f64>,
    /// That policy: an action for each observation.
    pub memoryless_policy: Vec<u32>,
    /// For a window of 1, 2, … steps, up to the first that is known to be optimal or as far as the work went.
    pub values: Vec<WindowValue>,
    /// No shorter window has an optimal policy.
    pub least_depth: usize,
    /// This window has one.
    pub sufficient_depth: Option<usize>,
}

pub(crate) fn best_windows(
    pomdp: &Pomdp,
    mdp: &FullyObserved,
    memoryless: &Memoryless,
    optimal: OptimalityThresholds,
    effort: f64,
) -> Windows {
    let mut found = Windows::default();
    let mut policy = WindowPolicy::memoryless(memoryless.policy.clone());
    let mut value = memoryless.deterministic.unwrap_or(f64::NEG_INFINITY);
    let allowance = allowance_with(pomdp, WORK, effort);
    let (mut deciding, mut valuing) = (Budget::new(allowance), Budget::new(allowance));
    for steps in 0.. {
        let mut search = PolicySearch::new(WindowModel::new(pomdp, steps, &policy), mdp, value);
        // Asking only for an optimal policy prunes far more than asking for the best one.
        let mut is_decided = steps == 0 && memoryless.is_exact
            || deciding.lend(allowance / 5, |budget| search.branch(optimal.possibly, optimal.surely, budget)).is_some();
        let mut exact = is_decided && search.value > optimal.possibly;
        if !exact && steps > 0 {
            exact = valuing.lend(allowance / 4, |budget| search.maximise(optimal.surely, budget));
            is_decided |= exact;
        }
        value = search.value;
        let bounded = Some(value).filter(|value| value.is_finite());
        match steps {
            0 => {
                let best = policy.extended(0, search.choices());
                found.memoryless_policy =
                    (0..pomdp.observations.len() as u32).map(|seen| best.action(&[], seen)).collect();
                found.memoryless = bounded;
            }
            _ => found.values.push(WindowValue { steps, value: bounded.or(exact.then_some(value)), exact }),
        }
        if value >= optimal.surely {
            found.sufficient_depth = Some(steps);
            break;
        }
        if is_decided && value <= optimal.possibly {
            found.least_depth = steps + 1;
        }
        deciding.spend(100_000);
        if deciding.check().is_none() || steps >= found.least_depth + MOST_UNDECIDED {
            break;
        }
        policy = policy.extended(steps, search.choices());
    }
    found
}
