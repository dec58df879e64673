//! The ladder of values, from chance to full sight of the state, and the measures that rest on it.

use serde::Serialize;

use crate::model::Pomdp;
use crate::plan::{
    Controller, FullyObserved, Memoryless, Optimal, Settings, Solution, Unplannable, WindowValue, best_windows,
    payoff_delay, solve,
};

/// The planner has this much work, and more for each outcome in the model, up to a limit.
const LEAST_PLANNING: u64 = 250_000_000;
const PLANNING_PER_OUTCOME: u64 = 100_000;
const MOST_PLANNING: u64 = 1_500_000_000;

/// Both are fractions of the size of the values: the gap asked of the planner, and what still counts as optimal.
const PRECISION: f64 = 1e-9;
const TOLERANCE: f64 = 1e-7;

const LARGEST_CONTROLLER: usize = 1000;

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
pub(super) struct Ladder {
    pub values: Values,
    pub exact: Exactness,
    pub depth: Depth,
    pub payoff_delay: Option<f64>,
    pub controller_nodes: Option<usize>,
}

pub(super) fn ladder(
    pomdp: &Pomdp,
    random: Option<f64>,
    memoryless: &Memoryless,
    ceiling: &FullyObserved,
) -> Result<Ladder, Unplannable> {
    // An optimum near 0 says nothing of how large a difference matters.
    let size = ceiling.value.abs().max(1e-3 * random.map_or(0.0, f64::abs)).max(f64::MIN_POSITIVE);
    let outcomes = pomdp.transitions.iter().map(<[_]>::len).sum::<usize>() as u64;
    let work = (LEAST_PLANNING + PLANNING_PER_OUTCOME * outcomes).min(MOST_PLANNING);
    let settings = Settings { precision: PRECISION * size, horizon: None, work: Some(work) };
    let solution = solve(pomdp, &settings, &mut |_| false)?;

    let tolerance = TOLERANCE * size;
    let upper = solution.upper.min(ceiling.value);
    let lower = memoryless.stochastic.into_iter().fold(solution.lower, f64::max);
    let optimal = Optimal { possibly: lower - 1.001 * tolerance, surely: upper - tolerance };
    let windows = best_windows(pomdp, ceiling, memoryless, optimal);
    let lower = windows.values.iter().filter_map(|window| window.value).fold(lower, f64::max);

    let is_optimal = |value: Option<f64>| value.is_some_and(|value| value >= optimal.surely);
    let controller = best_controller(pomdp, &solution, optimal.surely);
    let optimal_controller = controller.as_ref().filter(|controller| is_optimal(Some(controller.value)));
    let controller_nodes = optimal_controller.map(|controller| controller.nodes.len());
    let payoff_delay = controller.as_ref().and_then(|controller| payoff_delay(pomdp, controller));
    let finite = |value: f64| Some(value).filter(|value| value.is_finite());
    Ok(Ladder {
        values: Values {
            random,
            memoryless: memoryless.deterministic,
            memoryless_stochastic: memoryless.stochastic,
            windows: windows.values,
            optimal: Bounds { lower: finite(lower), upper: finite(upper.max(lower)) },
            fully_observed: Some(ceiling.value),
        },
        exact: Exactness {
            memoryless: memoryless.is_exact || is_optimal(memoryless.deterministic),
            memoryless_stochastic: is_optimal(memoryless.stochastic),
            optimal: is_optimal(Some(lower)),
            payoff_delay: optimal_controller.is_some() && payoff_delay.is_some(),
            controller_nodes: controller_nodes == Some(1),
        },
        depth: Depth { at_least: windows.least_depth, at_most: windows.sufficient_depth },
        payoff_delay,
        controller_nodes,
    })
}

/// The smallest controller found that is worth `enough` or, failing that, the best.
fn best_controller(pomdp: &Pomdp, solution: &Solution, enough: f64) -> Option<Controller> {
    let mut best = solution.controller(pomdp, LARGEST_CONTROLLER)?;
    let mut too_few = 0;
    while best.value >= enough && too_few + 1 < best.nodes.len() {
        let middle = usize::midpoint(too_few, best.nodes.len());
        match solution.controller(pomdp, middle).filter(|smaller| smaller.value >= enough) {
            Some(smaller) => best = smaller,
            None => too_few = middle,
        }
    }
    Some(best)
}
