//! The values of policies, from the random one to one that sees the state, and the measures that rest on them.

use serde::Serialize;

use crate::model::Pomdp;
use crate::plan::{
    FullyObserved, Memoryless, OptimalityThresholds, Settings, Solution, Unplannable, WindowValue, allowance_for,
    best_windows, payoff_delay, solve,
};

/// The planner's work on a small model.
const PLANNING_WORK: u64 = 200_000_000;

/// Both are fractions of the size of the values: the gap asked of the planner, and what still counts as optimal.
const PRECISION: f64 = 1e-9;
const TOLERANCE: f64 = 1e-7;

/// The size of the values is at least this share of the random policy's.
const RANDOM_SHARE: f64 = 1e-3;
/// A value below this share of that size is 0 but for rounding.
const ROUNDING: f64 = 1e-13;

const LARGEST_CONTROLLER: usize = 64;
/// The most work, on a small model, for each size of controller that is tried.
const CONTROLLER_WORK: u64 = 500_000_000;

/// Each is `None` if it is unbounded or was not found.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Values {
    pub random: Option<f64>,
    /// The best deterministic memoryless policy found.
    pub memoryless: Option<f64>,
    pub memoryless_stochastic: Option<f64>,
    pub windows: Vec<WindowValue>,
    pub optimal: Bounds,
    pub fully_observed: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Bounds {
    pub lower: Option<f64>,
    pub upper: Option<f64>,
}

/// Which figures are exact. The random and fully observed values always are, and each window says for itself.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Exactness {
    /// If not, the value is a lower bound.
    pub memoryless: bool,
    /// Likewise.
    pub memoryless_stochastic: bool,
    /// Whether the bounds have met.
    pub optimal: bool,
    /// If not, it is that of a policy not known to be optimal.
    pub payoff_delay: bool,
    /// If not, the size is an upper bound.
    pub controller_nodes: bool,
}

/// Bounds on the smallest window with which some policy is optimal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Depth {
    pub at_least: usize,
    pub at_most: Option<usize>,
}

#[derive(Default)]
pub(super) struct Valuation {
    pub values: Values,
    pub exact: Exactness,
    pub depth: Depth,
    pub payoff_delay: Option<f64>,
    pub controller_nodes: Option<usize>,
}

pub(super) fn valuation(
    pomdp: &Pomdp,
    random: Option<f64>,
    memoryless: &Memoryless,
    mdp: &FullyObserved,
) -> Result<Valuation, Unplannable> {
    // An optimum near 0 says nothing of how large a difference matters.
    let size = mdp.value.abs().max(RANDOM_SHARE * random.map_or(0.0, f64::abs)).max(f64::MIN_POSITIVE);
    let settings =
        Settings { precision: PRECISION * size, horizon: None, work: Some(allowance_for(pomdp, PLANNING_WORK)) };
    let solution = solve(pomdp, &settings, &mut |_| false)?;

    let tolerance = TOLERANCE * size;
    let upper = solution.upper.min(mdp.value);
    let lower = memoryless.stochastic.into_iter().fold(solution.lower, f64::max);
    let optimal = OptimalityThresholds { possibly: lower - 1.001 * tolerance, surely: upper - tolerance };
    let windows = best_windows(pomdp, mdp, memoryless, optimal);
    let stochastic = memoryless.stochastic.into_iter().chain(windows.memoryless).reduce(f64::max);
    let lower = windows.values.iter().filter_map(|window| window.value).chain(stochastic).fold(lower, f64::max);

    let is_optimal = |value: Option<f64>| value.is_some_and(|value| value >= optimal.surely);
    let is_solved = is_optimal(Some(solution.lower));
    let controller_nodes = is_solved.then(|| fewest_nodes(pomdp, &solution, optimal.surely)).flatten();
    let payoff_delay = payoff_delay(pomdp, &solution.policy);
    // What rounding leaves of a 0 is not worth reporting.
    let tidy = |value: f64| value.is_finite().then_some(if value.abs() < ROUNDING * size { 0.0 } else { value });
    let tidy_window = |window: &WindowValue| WindowValue { value: window.value.and_then(tidy), ..*window };
    Ok(Valuation {
        values: Values {
            random: random.and_then(tidy),
            memoryless: windows.memoryless.and_then(tidy),
            memoryless_stochastic: stochastic.and_then(tidy),
            windows: windows.values.iter().map(tidy_window).collect(),
            optimal: Bounds { lower: tidy(lower), upper: tidy(upper.max(lower)) },
            fully_observed: tidy(mdp.value),
        },
        exact: Exactness {
            memoryless: memoryless.is_exact || is_optimal(windows.memoryless),
            memoryless_stochastic: is_optimal(stochastic),
            optimal: is_optimal(Some(lower)),
            payoff_delay: is_solved && payoff_delay.is_some(),
            controller_nodes: controller_nodes == Some(1),
        },
        depth: Depth { at_least: windows.least_depth, at_most: windows.sufficient_depth },
        payoff_delay,
        controller_nodes,
    })
}

/// The size of the smallest controller found that is worth `enough`.
fn fewest_nodes(pomdp: &Pomdp, solution: &Solution, enough: f64) -> Option<usize> {
    let work = allowance_for(pomdp, CONTROLLER_WORK);
    let within = |most| Some(solution.controller(pomdp, most, work).filter(|found| found.value >= enough)?.nodes.len());
    let (mut too_few, mut fewest) = (0, within(LARGEST_CONTROLLER)?);
    while too_few + 1 < fewest {
        let middle = usize::midpoint(too_few, fewest);
        match within(middle) {
            Some(nodes) => fewest = nodes,
            None => too_few = middle,
        }
    }
    Some(fewest)
}
