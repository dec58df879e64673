//! Works out a task's random, memoryless and optimal values, for the very episodes that are run.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::cut_off::check_episodes_end;
use super::declared::check_declared;
use super::episodes::{Count, Episodes, Limits};
use super::policy::{EXACT_WORK, Policy};
use super::recorder::Returns;
use super::rewards_rule::undeclared_rule;
use super::scale::{OptimalSource, Scale, exceeds};
use crate::agents::{SolvedPolicy, random_actor};
use crate::diagnostic::Diagnostic;
use crate::interface::{Observer, Rewards};
use crate::model::Model;
use crate::plan::{self, BeliefValues, Bounds, Unplannable, YardstickSettings};
use crate::random::{Purpose, Stream};

/// A larger task is planned only for the `planner` agent: the usual budget would be spent before the bounds meant anything.
const MOST_STATES: usize = 100_000;
/// It then gets this many times the usual work, for each `MOST_STATES` states.
const LARGE_TASK_EFFORT: f64 = 4.0;

/// A random value that cannot be computed is the mean of so many episodes, or of those that begin within so many steps.
const SAMPLED: Count = Count { episodes: 10_000, steps: 400_000 };
const FEWEST_SAMPLED_EPISODES: u64 = 10;

/// What yardsticks depend on, beside the task.
#[derive(Clone, Copy)]
pub(crate) struct Basis {
    /// The rule that policies follow. With none, they see rewards.
    pub rewards: Option<Rewards>,
    /// A multiple of the usual work.
    pub effort: f64,
    /// Whether to plan however many states there are.
    pub any_size: bool,
}

impl Basis {
    pub fn new(rewards: Option<Rewards>, effort: f64) -> Self {
        Self { rewards, effort, any_size: false }
    }
}

pub(crate) struct Yardsticks {
    /// An error is the reason why there is none.
    pub scale: Result<Scale, String>,
    /// An error is the reason why the task is not planned.
    pub planned: Result<Planned, String>,
    pub warning: Option<Diagnostic>,
}

pub(crate) struct Planned {
    pub(super) policy: Arc<SolvedPolicy>,
    pub belief_values: BeliefValues,
}

/// The yardsticks found so far.
#[derive(Default)]
pub(super) struct Cache(Mutex<FxHashMap<Key, Entry>>);

/// The address of the model, whether rewards are visible, the bits of the effort, and whether a large task is planned.
type Key = (usize, Option<bool>, u64, bool);
type Entry = Arc<Mutex<Option<Arc<Yardsticks>>>>;

impl Cache {
    /// Threads that ask for the same ones wait for the first. The model must outlive the cache.
    pub fn get(
        &self,
        model: &Model,
        mut basis: Basis,
        written: &dyn Fn() -> Vec<Policy>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Arc<Yardsticks>, Diagnostic> {
        let rule = basis.rewards.map(|rule| rule == Rewards::Visible);
        basis.any_size &= model.finite().is_ok_and(|finite| finite.nodes() > MOST_STATES);
        let key = (std::ptr::from_ref(model).addr(), rule, basis.effort.to_bits(), basis.any_size);
        let entry = self.0.lock().expect("no thread panics").entry(key).or_default().clone();
        let mut entry = entry.lock().expect("no thread panics");
        if let Some(known) = &*entry {
            return Ok(known.clone());
        }
        let mut found = Yardsticks::of(model, basis, is_cancelled)?;
        if let Some(scale) = found.scale.as_mut().ok().filter(|scale| scale.is_open()) {
            for policy in written().iter().filter(|policy| rule != Some(false) || !policy.reads_rewards()) {
                // Its faults are for those who run it to hear of.
                let exact = policy.exact_return(model, EXACT_WORK, is_cancelled).ok().flatten();
                exact.into_iter().for_each(|value| scale.raise(value));
            }
        }
        match is_cancelled() {
            true => Err(Diagnostic::error("interrupted", "the planning was interrupted")),
            false => Ok(entry.insert(Arc::new(found)).clone()),
        }
    }
}

impl Yardsticks {
    /// The work is bounded by a count and not by the clock, so results repeat.
    fn of(
        model: &Model,
        Basis { rewards, effort, any_size }: Basis,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Self, Diagnostic> {
        let perceptual = model.interface.perceptual();
        let (length, rewards_visible) = (Limits::length(model, &perceptual), rewards != Some(Rewards::Hidden));
        let (mut random, mut memoryless, mut optimal, mut warning) = (None, Bounds::default(), Bounds::default(), None);
        let planning = if any_size { model.flat() } else { model.flat_within(MOST_STATES) };
        let size = planning.map_or(0.0, |flat| flat.pomdp.states.len() as f64 / MOST_STATES as f64);
        let search_effort = if any_size { LARGE_TASK_EFFORT * size } else { 1.0 };
        let settings = YardstickSettings { rewards_visible, length, effort, search_effort };
        let planned = match planning
            .map(|flat| (flat, plan::yardsticks(&flat.pomdp, &settings, &mut |_| is_cancelled())))
        {
            Err(too_large) => Err(too_large.to_string()),
            Ok((_, Err(fault @ Unplannable::CrossedBounds { .. }))) => return Err(fault.into()),
            Ok((_, Err(cause))) => Err(cause.to_string()),
            Ok((flat, Ok(found))) => {
                (random, memoryless, optimal) = (found.random, found.memoryless, found.optimal);
                if rewards.is_none() && length.overt_steps.is_none() {
                    warning = undeclared_rule(&model.name, &flat.pomdp, length.steps, Rewards::Visible, Some(optimal));
                }
                let (sensors, readings) = (flat.sensors.clone(), flat.readings.clone());
                let policy =
                    SolvedPolicy { policy: found.policy, pairings: found.reward_observations, sensors, readings };
                Ok(Planned { policy: Arc::new(policy), belief_values: found.belief_values })
            }
        };

        let mut source = (optimal != Bounds::default()).then_some(OptimalSource::Planner);
        // What is declared under one rule says nothing of the other.
        let is_own_rule = rewards_visible == (model.interface.sees_rewards());
        if let Some(declared) = model.optimum.as_ref().filter(|_| is_own_rule) {
            check_declared(model, optimal)?;
            if optimal.lower.zip(optimal.upper).is_none_or(|(lower, upper)| exceeds(upper, lower)) {
                (optimal.lower, optimal.upper) = (Some(declared.value), Some(declared.value));
                source = Some(OptimalSource::Declared);
            }
        }
        let random = match (random, model.external_task()) {
            (Some(exact), _) => Ok((exact, None)),
            (None, None) => sampled_random_value(model, effort),
            (None, Some(given)) => {
                memoryless = Bounds { lower: given.memoryless_value, upper: given.memoryless_value };
                given.random_value.map(|value| (value, None)).ok_or("no yardsticks were given".to_owned())
            }
        };
        let scale = random.map(|(random, random_margin)| Scale {
            random,
            random_margin,
            memoryless,
            optimal,
            source,
            best_known: None,
        });
        let warning = warning.map(|warning| warning.at(&model.outline.name.span));
        Ok(Self { scale, planned, warning })
    }
}

/// The mean, and half the width of its 95% interval. An error is the reason why there is none.
fn sampled_random_value(model: &Model, effort: f64) -> Result<(f64, Option<f64>), String> {
    check_episodes_end(model, &model.outline.name.span).map_err(|endless| endless.message)?;
    let streams = [0, 1].map(|number| Stream::numbered(0, Purpose::Baseline, number));
    let (mut episodes, mut observer) = (Episodes::new(model.world(), model, streams), Observer::new(&model.interface));
    let (mut actor, mut returns) =
        (random_actor(model.interface.actions.len()), Returns::new(model.interface.discount));
    let [most_episodes, most_steps] = [SAMPLED.episodes, SAMPLED.steps].map(|count| (count as f64 * effort) as u64);
    let enough = Count { episodes: most_episodes, steps: most_steps };
    while episodes.done.episodes < FEWEST_SAMPLED_EPISODES || !episodes.done.reaches(enough) {
        let one_more = Count { episodes: episodes.done.episodes + 1, ..Count::ENDLESS };
        let played = episodes.run(&mut actor, &mut observer, &mut returns, one_more);
        played.map_err(|fault| format!("random actions meet a fault: {fault}"))?;
    }
    let is_finite = returns.each.mean().is_finite() && returns.each.margin().is_some_and(f64::is_finite);
    is_finite
        .then(|| (returns.each.mean(), returns.each.margin()))
        .ok_or("its returns are too large to add up".to_owned())
}
