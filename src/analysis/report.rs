//! All that `analyze` says about a model.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::best_actions::BestActions;
use super::groups::{Group, groups, without_time};
use super::history::{MOST_STEPS_IN_ALL, Reachable};
use super::memoryless::{ActionChances, BestMemoryless, named_chances};
use super::perception::{Perception, perception};
use super::q_learning::{FixedPoint, HeldPolicy, q_learning_fixed_point};
use super::values::{Depth, Exactness, Optimum, TOLERANCE, Valuation, Values};
use crate::interface::Word;
use crate::model::{Noise, Pomdp};
use crate::plan::{
    EpisodeLength, ReturnRange, Unplannable, fully_observed, random_return, random_total, without_residue,
};

/// The largest model with the time in its states that is analysed.
const MOST_TIMED_OUTCOMES: usize = 1 << 19;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options<'a> {
    /// For each action, whether it is perceptual. Empty means that none is.
    pub perceptual: &'a [bool],
    /// What Q-learning is held to. By default, the best deterministic memoryless policy.
    pub policy: Option<&'a HeldPolicy>,
    /// Q-learning's chance of a random action, from 0 to 1. At 0, the default, the result is the limit.
    pub exploration: f64,
    /// The number of steps after which episodes end.
    pub horizon: Option<u32>,
    /// The task's sensors that are pure noise, which the model leaves out.
    pub noise: Option<&'a Noise>,
    /// A multiple of the usual work on each search.
    pub planning_effort: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Analysis {
    /// Those that are reachable and not endings.
    pub states: usize,
    /// The states of each of `groups`.
    pub aliased: Vec<Vec<Word>>,
    /// Whether no deterministic memoryless policy is optimal. `None` if the bounds do not settle it.
    pub needs_memory: Option<bool>,
    /// `None` unless its bounds meet.
    pub memory_depth: Option<usize>,
    pub values: Values,
    pub exact: Exactness,
    /// Why the values are missing, if they are.
    pub unplannable: Option<String>,
    pub groups: Vec<Group>,
    pub memory_depth_bounds: Depth,
    /// The mean number of steps that the best policy found takes to its first positive reward. Infinite if none comes.
    pub payoff_delay: Option<f64>,
    /// The size of the smallest optimal controller found.
    pub controller_nodes: Option<usize>,
    pub perception: Perception,
    pub q_learning: Option<FixedPoint>,
    /// The best stochastic memoryless policy found.
    pub memoryless_policy: Vec<ActionChances>,
    /// The names of the values that are infinite, each with `-inf` or `+inf`.
    pub infinite: IndexMap<&'static str, &'static str>,
    pub horizon: Option<u32>,
    /// Which figures the horizon has left out, and why.
    pub left_out: Option<&'static str>,
    /// Set if the planner has failed a check of its own, in which case no value is given.
    #[serde(skip)]
    pub fault: Option<Unplannable>,
}

const TOO_MANY_STEPS: &str = "the model is too large to follow at every step of its horizon, so there are no verdicts \
    on states that look alike, no memoryless or windowed policies, no payoff delay and no Q-learning";

pub(crate) fn analyze(pomdp: &Pomdp, options: Options<'_>) -> Analysis {
    let (no_noise, horizon) = (Noise::default(), options.horizon.filter(|horizon| matters(*horizon, pomdp)));
    let (noise, length) = (options.noise.unwrap_or(&no_noise), EpisodeLength::steps(horizon.map(u64::from)));
    let timed = horizon.and_then(|_| length.unrolled(pomdp, MOST_TIMED_OUTCOMES));
    let (counted, is_whole) = (timed.as_ref().unwrap_or(pomdp), horizon.is_none() || timed.is_some());
    let random =
        if is_whole { random_total(counted).filter(|value| !value.is_nan()) } else { random_return(pomdp, length) };

    let planned = fully_observed(pomdp, horizon);
    let planned_with_time = timed.as_ref().and_then(|timed| fully_observed(timed, None).ok());
    let mdp = if horizon.is_some() { planned_with_time.as_ref() } else { planned.as_ref().ok() };
    let reachable = Reachable::new(counted);
    let best = mdp.map(|mdp| BestActions::new(counted, &reachable, mdp));
    let groups = groups(counted, &reachable, best.as_ref(), MOST_STEPS_IN_ALL);
    let groups = if timed.is_some() { without_time(groups) } else { groups };

    let (mut q_learning, effort) = (None, options.planning_effort.unwrap_or(1.0));
    let seeing = planned.as_ref().map(|mdp| mdp.value).map_err(Clone::clone);
    let valued =
        seeing.clone().and_then(|seeing| Optimum::new(pomdp, horizon, random, seeing, effort)).and_then(|optimum| {
            let Some(mdp) = mdp else {
                return Ok(optimum.with_need_for_memory(optimum.valuation(f64::NEG_INFINITY)?, None, noise));
            };
            let memoryless = BestMemoryless::new(counted, noise, mdp, effort);
            let held = options.policy.unwrap_or(&memoryless.deterministic);
            q_learning = q_learning_fixed_point(counted, held, options.exploration);
            optimum.with_simple_policies((counted, mdp), noise, &memoryless)
        });
    let refusal = valued.as_ref().err().cloned();
    let Valuation { values, exact, depth, payoff_delay, controller_nodes, chances } =
        valued.unwrap_or_else(|cause| Valuation::refused(&cause, random, seeing.ok()));

    // Whether looking can identify the world does not depend on the time left, so it is judged as at the first step.
    let untimed = timed.as_ref().map(|_| Reachable::new(pomdp));
    let untimed = untimed.as_ref().unwrap_or(&reachable);
    let first_step =
        planned.as_ref().ok().filter(|_| horizon.is_some()).map(|mdp| BestActions::new(pomdp, untimed, mdp));
    let first_step = planned.as_ref().ok().zip(first_step.as_ref().or(best.as_ref()));
    let names = reachable.states.iter().map(|&state| &counted.states[state as usize]);
    Analysis {
        states: if timed.is_some() { names.collect::<IndexSet<_>>().len() } else { names.len() },
        aliased: groups.iter().map(|group| group.states.clone()).collect(),
        needs_memory: depth.needs_memory(),
        memory_depth: depth.exactly(),
        infinite: values.infinite(),
        values,
        exact,
        unplannable: refusal.as_ref().map(ToString::to_string),
        groups,
        memory_depth_bounds: depth,
        payoff_delay,
        controller_nodes,
        perception: perception(pomdp, untimed, options.perceptual, first_step),
        q_learning,
        memoryless_policy: named_chances(counted, &reachable, &chances),
        horizon: options.horizon,
        left_out: (!is_whole).then_some(TOO_MANY_STEPS),
        fault: refusal.filter(|cause| matches!(cause, Unplannable::CrossedBounds { .. })),
    }
}

/// Whether an episode can outlast a horizon, and the discount leaves more than rounding to what would follow.
fn matters(horizon: u32, pomdp: &Pomdp) -> bool {
    let length = EpisodeLength::steps(Some(horizon.into()));
    if length.is_never_reached(pomdp) {
        return false;
    }
    let weight = length.weight_cut_off(pomdp.discount);
    let (least, most) = ReturnRange::new(pomdp).within(None, weight);
    let is_lost = |size: f64| without_residue(most - least, size) == 0.0;
    without_residue(weight, 1.0) > 0.0 || !fully_observed(pomdp, None).is_ok_and(|mdp| is_lost(mdp.value.abs()))
}

/// For policies that see their rewards, as `visible` shows them. A memoryless one still does not, so it is valued in `hidden`.
pub(crate) fn analyze_seeing_rewards(hidden: &Pomdp, visible: &Pomdp, options: Options<'_>) -> Analysis {
    let (blind, mut all) = (analyze(hidden, options), analyze(visible, Options { policy: None, ..options }));
    let Values { memoryless, memoryless_stochastic, memoryless_upper, .. } = blind.values;
    let bounds = [&blind, &all].map(|found| found.values.memoryless_deterministic_upper);
    let memoryless_deterministic_upper =
        bounds.into_iter().flatten().reduce(f64::min).filter(|_| !blind.exact.memoryless);
    all.values =
        Values { memoryless, memoryless_stochastic, memoryless_upper, memoryless_deterministic_upper, ..all.values };
    all.exact.memoryless = blind.exact.memoryless;
    all.exact.memoryless_stochastic = blind.exact.memoryless_stochastic;

    // A policy that reads the last reward remembers a step.
    let ([lower, upper], depth) = (all.values.optimal.ends(), &mut all.memory_depth_bounds);
    let falls_short = |value: f64, end: f64| value < end - TOLERANCE * end.abs();
    if depth.at_most == Some(0) && memoryless.is_none_or(|value| falls_short(value, upper)) {
        depth.at_most = Some(1);
    }
    if depth.needs_memory().is_none() && falls_short(blind.values.deterministic_upper(blind.exact), lower) {
        depth.at_least = 1;
    }
    (all.needs_memory, all.memory_depth) = (depth.needs_memory(), depth.exactly());
    let (infinite, fault) = (all.values.infinite(), all.fault.or(blind.fault));
    Analysis { q_learning: blind.q_learning, memoryless_policy: blind.memoryless_policy, infinite, fault, ..all }
}
