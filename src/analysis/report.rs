//! All that `analyze` says about a model.

use serde::Serialize;

use super::best_actions::BestActions;
use super::groups::{Group, groups};
use super::history::Reachable;
use super::perception::{Perception, perception};
use super::q_learning::{FixedPoint, q_learning_fixed_point};
use super::values::{Depth, Exactness, Valuation, Values, valuation};
use crate::interface::Word;
use crate::model::Pomdp;
use crate::plan::{best_memoryless, fully_observed, random_value};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options<'a> {
    /// For each action, whether it is perceptual. Empty means that none is.
    pub perceptual: &'a [bool],
    /// The action for each observation that Q-learning is held to. By default, the best memoryless policy's.
    pub policy: Option<&'a [u32]>,
    /// Q-learning's chance of a random action, from 0 to 1. At 0, the default, the result is the limit.
    pub exploration: f64,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Analysis {
    /// Those that are reachable and not endings.
    pub states: usize,
    /// The states of each of `groups`.
    pub aliased: Vec<Vec<Word>>,
    /// `None` unless its bounds meet.
    pub memory_depth: Option<usize>,
    pub values: Values,
    pub exact: Exactness,
    /// Why the values are missing, if they are.
    pub unplannable: Option<String>,
    pub groups: Vec<Group>,
    pub memory_depth_bounds: Depth,
    /// The mean number of steps that the best policy found takes to its first positive reward.
    pub payoff_delay: Option<f64>,
    /// The size of the smallest optimal controller found.
    pub controller_nodes: Option<usize>,
    pub perception: Perception,
    pub q_learning: Option<FixedPoint>,
}

pub(crate) fn analyze(pomdp: &Pomdp, options: Options<'_>) -> Analysis {
    let reachable = Reachable::new(pomdp);
    let random = random_value(pomdp);
    let planned = fully_observed(pomdp, None);
    let mdp = planned.as_ref().ok();
    let best = mdp.map(|mdp| BestActions::new(pomdp, &reachable, mdp));
    let groups = groups(pomdp, &reachable, best.as_ref());

    let mut q_learning = None;
    let valued = planned.as_ref().map_err(Clone::clone).and_then(|mdp| {
        let memoryless = best_memoryless(pomdp, mdp);
        q_learning = q_learning_fixed_point(pomdp, options.policy.unwrap_or(&memoryless.policy), options.exploration);
        valuation(pomdp, random, &memoryless, mdp)
    });
    let unplannable = valued.as_ref().err().map(ToString::to_string);
    let Valuation { values, exact, depth, payoff_delay, controller_nodes } =
        valued.unwrap_or_else(|_| Valuation { values: Values { random, ..Values::default() }, ..Valuation::default() });
    Analysis {
        states: reachable.states.len(),
        aliased: groups.iter().map(|group| group.states.clone()).collect(),
        memory_depth: depth.at_most.filter(|most| *most == depth.at_least),
        values,
        exact,
        unplannable,
        groups,
        memory_depth_bounds: depth,
        payoff_delay,
        controller_nodes,
        perception: perception(pomdp, &reachable, options.perceptual, mdp.zip(best.as_ref())),
        q_learning,
    }
}
