//! The JSON of `advise`.

use indexmap::IndexMap;
use serde::Serialize;

use super::scale::ends;
use crate::diagnostic::rounded;
use crate::interface::Marginals;
use crate::interface::{Interface, Scalar};
use crate::model::Finite;
use crate::plan::{ActionValues, Bounds};

/// A task with no more states has them all in its belief. In any other, those that are ruled out are left out.
const FEW_STATES: usize = 100;
/// A real variable with more values than this is given in so many ranges.
const MOST_REALS: usize = 100;
const RANGES: usize = 5;

#[derive(Serialize)]
pub(crate) struct Advice {
    pub task: String,
    /// The policy's, if one is given.
    pub action: String,
    pub policy: Option<String>,
    /// The planner's.
    pub best_action: String,
    /// The most that taking `action` now can lose against another action. It is 0 if `action` is proved best.
    /// Estimates give none.
    pub regret_bound: Option<f64>,
    /// How many have been taken.
    pub steps: usize,
    pub belief: IndexMap<String, f64>,
    /// For each variable, the probability of each value that it may have.
    pub marginals: IndexMap<String, IndexMap<String, f64>>,
    pub action_values: IndexMap<String, [Option<f64>; 2]>,
    /// For a task that cannot be listed. Its `belief` is empty, and its `action_values` have no ends.
    #[serde(flatten)]
    pub estimates: Option<Estimates>,
}

#[derive(Serialize)]
pub(crate) struct Estimates {
    /// Always true.
    pub estimated: bool,
    /// How many the marginals are estimated from, unless they are exact.
    pub particles: Option<usize>,
    pub action_estimates: IndexMap<String, f64>,
}

pub(crate) fn belief(finite: &Finite, belief: &[(u32, f64)]) -> IndexMap<String, f64> {
    let every = finite.live().take(if finite.nodes() <= FEW_STATES { FEW_STATES } else { 0 }).map(|node| (node, 0.0));
    let possible = belief.iter().map(|&(node, chance)| (node as usize, chance));
    every.chain(possible).map(|(node, chance)| (finite.name(node), chance)).collect()
}

pub(crate) fn marginals(marginals: Marginals) -> IndexMap<String, IndexMap<String, f64>> {
    let named = |chances: Vec<(Scalar, f64)>| match chances.first() {
        Some((Scalar::Real(_), _)) if chances.len() > MOST_REALS => in_ranges(chances),
        _ => chances.into_iter().map(|(value, chance)| (value.to_string(), chance)).collect(),
    };
    marginals.into_iter().map(|(variable, chances)| (variable.to_string(), named(chances))).collect()
}

/// Each is named as `1.5 to 2.25`, and all are about as likely.
fn in_ranges(chances: Vec<(Scalar, f64)>) -> IndexMap<String, f64> {
    let mut reals = Vec::from_iter(chances.into_iter().filter_map(|(value, chance)| Some((value.as_real()?, chance))));
    reals.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut ranges, mut first, mut below) = (IndexMap::new(), 0, 0.0);
    for (last, (value, chance)) in reals.iter().enumerate() {
        below += chance;
        if last + 1 == reals.len()
            || ranges.len() + 1 < RANGES && below * RANGES as f64 >= ranges.len() as f64 + 1.0 - 1e-9
        {
            let name = format!("{} to {}", rounded(reals[first].0, 5), rounded(*value, 5));
            *ranges.entry(name).or_default() += reals[first..=last].iter().map(|real| real.1).sum::<f64>();
            first = last + 1;
        }
    }
    ranges
}

pub(crate) fn action_values(interface: &Interface, values: &ActionValues) -> IndexMap<String, [Option<f64>; 2]> {
    let named = values.actions.iter().map(|action| (&interface.actions[*action], values.bounds[*action]));
    named.map(|(action, [lower, upper])| (action.name.to_string(), ends(Bounds::between(lower, upper)))).collect()
}
