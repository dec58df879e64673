//! An unbiased estimate of an episode's return, with less variance than the return itself.
//!
//! Each reward is replaced by its mean under the exact belief. Each observation's luck is then taken away: the value of the
//! belief that it led to, less that value's mean over the observations that might have come. That term has a mean of 0
//! whatever the values are, and if they are the policy's own, it leaves only the chance in the policy's choices.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::episodes::{EpisodeEnd, Limits, Recorder};
use crate::interface::{Action, Ending, Observation, Reading, Rewards};
use crate::model::{Flat, Model, Outcome};
use crate::plan::BeliefValues;
use crate::stats::Tally;

/// The cache of steps is emptied once its beliefs have this many entries.
const MOST_CACHED: usize = 2_000_000;

/// Each possible state with its probability, in order.
type Belief = Vec<(u32, f64)>;

/// An observation, and the bits of its reward if that is seen.
type Seen = (u32, u64);

/// The bits of a belief, an action, and the steps taken if values depend on them.
type Key = (Vec<(u32, u64)>, Action, u64);

/// What may follow one action in one belief.
struct Prospect {
    mean_reward: f64,
    mean_value: f64,
    /// The next belief and its value, unless the episode ends.
    successors: FxHashMap<Seen, (Belief, f64)>,
}

pub(super) struct ControlVariates<'m> {
    model: &'m Model,
    flat: &'m Flat,
    values: Option<&'m BeliefValues>,
    sees_rewards: bool,
    limits: Limits,
    start: Rc<Prospect>,
    cache: FxHashMap<Key, Rc<Prospect>>,
    cached: usize,
    episode: Episode,
    /// The estimate of each finished episode.
    pub each: Tally,
}

struct Episode {
    /// `None` if rounding has lost the true state, after which rewards count as they come.
    prospect: Option<Rc<Prospect>>,
    /// Whether the step under way is the last that the episode may take, after which nothing has a value.
    is_last: bool,
    reward: f64,
    weight: f64,
    steps: u64,
    perceptual_steps: u64,
    estimate: f64,
}

impl Episode {
    fn new(start: &Rc<Prospect>) -> Self {
        let prospect = Some(start.clone());
        Self { prospect, is_last: false, reward: 0.0, weight: 1.0, steps: 0, perceptual_steps: 0, estimate: 0.0 }
    }
}

impl<'m> ControlVariates<'m> {
    /// The belief may hold more than the actor knows, but never less, so `rewards` must be the actor's own rule.
    pub fn new(model: &'m Model, flat: &'m Flat, values: Option<&'m BeliefValues>, rewards: Option<Rewards>) -> Self {
        let start = flat.pomdp.start.iter().map(|outcome| (1.0, outcome));
        let start = Rc::new(prospect(flat, values, false, start, 0));
        let (sees_rewards, limits, episode) =
            (rewards != Some(Rewards::Hidden), Limits::of(model), Episode::new(&start));
        let (cache, cached, each) = Default::default();
        Self { model, flat, values, sees_rewards, limits, start, cache, cached, episode, each }
    }

    fn seen(&self, observation: &Observation<'_>) -> Option<Seen> {
        let readings = observation.readings_without_charge();
        let shown: Vec<Reading> = self.flat.sensors.iter().map(|sensor| readings[*sensor]).collect();
        Some((self.flat.readings.find(&shown)?, reward_key(self.sees_rewards, self.episode.reward)))
    }

    fn after(&mut self, belief: &Belief, action: Action) -> Rc<Prospect> {
        if self.cached > MOST_CACHED {
            (self.cache, self.cached) = Default::default();
        }
        let is_timed = self.model.limit.is_some() || self.model.interface.horizon.is_some();
        let steps = if is_timed { self.episode.steps } else { 0 };
        let key = (belief.iter().map(|(state, chance)| (*state, chance.to_bits())).collect(), action, steps);
        let found = self.cache.entry(key).or_insert_with(|| {
            let outcomes = belief.iter().flat_map(|&(state, chance)| {
                self.flat.pomdp.outcomes(state as usize, action).iter().map(move |outcome| (chance, outcome))
            });
            let made = prospect(self.flat, self.values, self.sees_rewards, outcomes, steps);
            self.cached += belief.len() + made.successors.values().map(|(next, _)| 8 + next.len()).sum::<usize>();
            Rc::new(made)
        });
        found.clone()
    }
}

fn reward_key(is_seen: bool, reward: f64) -> u64 {
    if is_seen { (reward + 0.0).to_bits() } else { 0 }
}

/// Each outcome comes with the probability of the state that it leaves. `steps` will have been taken after it.
fn prospect<'p>(
    flat: &Flat,
    values: Option<&BeliefValues>,
    sees_rewards: bool,
    outcomes: impl Iterator<Item = (f64, &'p Outcome)>,
    steps: u64,
) -> Prospect {
    let (mut mean_reward, mut arrivals) = (0.0, BTreeMap::<Seen, BTreeMap<u32, f64>>::new());
    for (prior, &Outcome { next, emission, probability, reward }) in outcomes {
        mean_reward += prior * probability * reward;
        for &(seen, chance) in
            flat.pomdp.emissions[emission as usize].iter().filter(|_| !flat.pomdp.terminal[next as usize])
        {
            let states = arrivals.entry((seen, reward_key(sees_rewards, reward))).or_default();
            *states.entry(next).or_default() += prior * probability * chance;
        }
    }
    let (mut mean_value, mut successors) = (0.0, FxHashMap::default());
    for (seen, states) in arrivals {
        let chance: f64 = states.values().sum();
        if chance > 0.0 {
            let belief: Belief = states.into_iter().map(|(state, weight)| (state, weight / chance)).collect();
            let value = values.map_or(0.0, |values| values.at(&belief, steps));
            mean_value += chance * value;
            successors.insert(seen, (belief, value));
        }
    }
    Prospect { mean_reward, mean_value, successors }
}

impl Recorder for ControlVariates<'_> {
    fn chose(&mut self, observation: &mut Observation<'_>, action: Action) {
        let (before, seen) = (self.episode.prospect.take(), self.seen(observation));
        let episode = &mut self.episode;
        episode.steps += 1;
        episode.perceptual_steps += u64::from(self.model.interface.actions[action].perceptual);
        episode.is_last = self.limits.ending(false, episode.steps, episode.perceptual_steps) != Ending::Continues;
        let Some((before, (belief, value))) =
            before.as_ref().zip(seen).and_then(|(before, seen)| Some((before, before.successors.get(&seen)?)))
        else {
            return;
        };
        let after = self.after(belief, action);
        self.episode.estimate += self.episode.weight * (before.mean_value - value + after.mean_reward);
        self.episode.prospect = Some(after);
    }

    fn paid(&mut self, reward: f64) {
        let episode = &mut self.episode;
        if episode.prospect.is_none() {
            episode.estimate += episode.weight * reward;
        }
        (episode.reward, episode.weight) = (reward, episode.weight * self.model.interface.discount);
    }

    fn ended(&mut self, _: EpisodeEnd) {
        let Episode { prospect, is_last, weight, estimate, .. } =
            std::mem::replace(&mut self.episode, Episode::new(&self.start));
        // An ending is worth 0, so its luck is all that the other outcomes would have been worth.
        self.each.add(estimate + prospect.filter(|_| !is_last).map_or(0.0, |last| weight * last.mean_value));
    }
}
