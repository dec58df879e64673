//! The JSON of `advise`.

use indexmap::IndexMap;
use serde::Serialize;

use super::scale::ends;
use crate::interface::Interface;
use crate::model::{Filter, Finite};
use crate::plan::{ActionValues, Bounds};

/// A task with no more states has them all in its belief. In any other, those that are ruled out are left out.
const FEW_STATES: usize = 100;

#[derive(Serialize)]
pub(crate) struct Advice {
    pub task: String,
    /// The policy's, if one is given.
    pub action: String,
    pub policy: Option<String>,
    /// The planner's.
    pub best_action: String,
    /// The most that taking `action` now can lose against another action. It is 0 if `action` is proved best.
    pub regret_bound: f64,
    /// How many have been taken.
    pub steps: usize,
    pub belief: IndexMap<String, f64>,
    /// For each variable, the probability of each value that it may have.
    pub marginals: IndexMap<String, IndexMap<String, f64>>,
    pub action_values: IndexMap<String, [Option<f64>; 2]>,
}

pub(crate) fn belief(finite: &Finite, belief: &[(u32, f64)]) -> IndexMap<String, f64> {
    let every = finite.live().take(if finite.nodes() <= FEW_STATES { FEW_STATES } else { 0 }).map(|node| (node, 0.0));
    let possible = belief.iter().map(|&(node, chance)| (node as usize, chance));
    every.chain(possible).map(|(node, chance)| (finite.name(node), chance)).collect()
}

pub(crate) fn marginals(filter: &Filter<'_>) -> IndexMap<String, IndexMap<String, f64>> {
    let marginals = filter.marginals().into_iter().map(|(variable, chances)| {
        (variable.to_string(), chances.into_iter().map(|(value, chance)| (value.to_string(), chance)).collect())
    });
    marginals.collect()
}

pub(crate) fn action_values(interface: &Interface, values: &ActionValues) -> IndexMap<String, [Option<f64>; 2]> {
    let named = values.actions.iter().map(|action| (&interface.actions[*action], values.bounds[*action]));
    named.map(|(action, [lower, upper])| (action.name.to_string(), ends(Bounds::between(lower, upper)))).collect()
}
