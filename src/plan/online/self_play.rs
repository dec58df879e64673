//! Learns what beliefs are worth, from episodes that the planner plays against its own model.
//!
//! It is fitted value iteration on the MDP of beliefs, with a network, as in BetaZero (Moss and others, 2024). The target
//! at each belief is a full backup over actions and observations, to which later errors are added as in Watkins's Q(λ).
//! Random actions come in runs, as in Dabney, Ostrovski and Barreto (2021), which finds what lies far off.
//! Where a belief has bounds, the network learns only where the value lies between them.

use super::network::{Network, Trainer};
use super::outlook::Outlook;
use super::space::{BeliefId, BeliefSpace, Expansion, Feature, MOST_BYTES};
use crate::plan::belief::argmax;
use crate::random::Stream;

const BATCH: usize = 32;
/// How many beliefs are kept to learn from, and how many features in all.
const MOST_KEPT: usize = 3000;
const MOST_FEATURES_KEPT: usize = 4_000_000;
/// How often each is learned from, on average.
const REPLAYS: usize = 3;
/// It falls to nothing over the budget.
const LEARNING_RATE: f64 = 0.002;
const LAMBDA: f64 = 0.85;
/// The best of many noisy values is too high, which keeps a policy dawdling. So a rise counts this share of a fall.
const RISE: f64 = 0.6;
const OBSERVATIONS_SAMPLED: usize = 6;
/// Each episode draws its own chance of a random action, and its temperature in errors of a backup, from 0 to these.
const MOST_EXPLORATION: f64 = 0.08;
const MOST_TEMPERATURE: f64 = 2.0;
/// How long a random action may be repeated.
const LONGEST_RUN: f64 = 30.0;

/// An estimate of every belief's value.
pub(super) struct LearnedValue {
    network: Network,
    /// The root mean square of what a backup changes, as a share of the gap between any bounds.
    pub error: f64,
}

impl LearnedValue {
    /// The estimate, and how wrong it may well be. It also counts its work.
    pub fn at(
        &self,
        space: &mut impl BeliefSpace,
        belief: BeliefId,
        features: &mut Vec<Feature>,
        work: &mut u64,
    ) -> [f64; 2] {
        let [least, most] = space.bounds(belief).unwrap_or([0.0, 1.0]);
        [estimate(&self.network, space, belief, features, work), self.error * (most - least)]
    }
}

fn estimate(
    network: &Network,
    space: &mut impl BeliefSpace,
    belief: BeliefId,
    features: &mut Vec<Feature>,
    work: &mut u64,
) -> f64 {
    space.features(belief, features);
    *work += Network::work(features);
    let output = network.output(features);
    space.bounds(belief).map_or(output, |[least, most]| least + (most - least) * output.clamp(0.0, 1.0))
}

/// One belief of an episode.
struct Visit {
    features: Vec<Feature>,
    bounds: Option<[f64; 2]>,
    estimate: f64,
    backup: f64,
    was_greedy: bool,
}

struct Learner<'s, S> {
    space: &'s mut S,
    outlook: Outlook,
    trainer: Trainer,
    /// Features and targets. The oldest are replaced.
    kept: Vec<(Vec<Feature>, f64)>,
    features_kept: usize,
    visits: usize,
    squared_error: f64,
    work: u64,
    stream: Stream,
}

/// It stops after `budget` work or `most_visits` beliefs, whichever comes first. `reward_size` is that of a typical reward.
pub(super) fn learn(
    space: &mut impl BeliefSpace,
    outlook: Outlook,
    reward_size: f64,
    [budget, most_visits]: [u64; 2],
    is_cancelled: &dyn Fn() -> bool,
) -> LearnedValue {
    let mut stream = Stream::seeded(0);
    let has_bounds = space.has_bounds();
    // With bounds it begins at the upper one, so that it tries what looks best until it learns better.
    let (shift, scale) = if has_bounds { (1.0, 0.3) } else { (0.0, reward_size) };
    let (trainer, begun) = (Trainer::new(Network::new(space.inputs(), shift, scale, &mut stream)), space.work());
    let (kept, features_kept, visits, work) = Default::default();
    let squared_error = 0.01 * scale * scale;
    let mut learner = Learner { space, outlook, trainer, kept, features_kept, visits, squared_error, work, stream };
    let (mut owed, mut squared_size) = (0, scale * scale);
    loop {
        let spent = (learner.work + learner.space.work() - begun) as f64 / budget as f64;
        let done = spent.max(learner.visits as f64 / most_visits as f64);
        if done >= 1.0 || is_cancelled() {
            return LearnedValue { network: learner.trainer.network, error: learner.squared_error.sqrt() };
        }
        let episode = learner.play(begun + budget);
        owed += REPLAYS * episode.len();
        if let Some(first) = episode.first().filter(|_| !has_bounds) {
            squared_size += 0.01 * (first.backup * first.backup - squared_size);
            learner.trainer.network.rescale(0.5 * reward_size.max(squared_size.sqrt()));
        }
        learner.keep(episode);
        while owed >= BATCH && !learner.kept.is_empty() {
            let Learner { kept, stream, trainer, work, .. } = &mut learner;
            let batch = (0..BATCH).map(|_| &kept[stream.below(kept.len())]);
            let batch = batch.map(|(features, target)| (&features[..], *target));
            *work += trainer.step(batch, (LEARNING_RATE * (1.01 - done)) as f32);
            owed -= BATCH;
        }
    }
}

impl<S: BeliefSpace> Learner<'_, S> {
    /// It stops short once the work comes to `end`.
    fn play(&mut self, end: u64) -> Vec<Visit> {
        let Self { space, outlook, trainer: Trainer { network, .. }, work, stream, .. } = self;
        let (mut episode, mut expansion, mut features, mut values) = <(Vec<_>, Expansion, Vec<_>, Vec<_>)>::default();
        let (mut next, exploration) = (space.restart(stream), MOST_EXPLORATION * stream.unit() * stream.unit());
        let (relative_temperature, mut repeated, mut repeats) =
            (MOST_TEMPERATURE * stream.unit() * self.squared_error.sqrt(), 0, 0_usize);
        *work += 1000;
        while let Some(belief) = next.filter(|_| episode.len() < outlook.length as usize) {
            expansion.clear();
            space.expand(belief, OBSERVATIONS_SAMPLED, &mut expansion, stream);
            values.clear();
            for choice in &expansion.choices {
                let ahead = expansion.branches_of(choice).iter();
                let ahead: f64 = ahead.map(|(next, p)| p * estimate(network, *space, *next, &mut features, work)).sum();
                values.push(choice.reward + outlook.discount * ahead);
            }
            if values.is_empty() {
                break;
            }
            let (backup, bounds) = (values[argmax(&values)], space.bounds(belief));
            if repeats == 0 && stream.coin(exploration) {
                repeated = expansion.choices[stream.below(values.len())].action;
                repeats = LONGEST_RUN.min(1.0 / (1.0 - stream.unit())) as usize;
            }
            let temperature =
                (relative_temperature * bounds.map_or(1.0, |[least, most]| most - least)).max(f64::MIN_POSITIVE);
            let weights = || values.iter().map(|value| libm::exp((value - backup) / temperature));
            let again = expansion.choices.iter().position(|choice| repeats > 0 && choice.action == repeated);
            let taken = again.unwrap_or_else(|| stream.weighted(weights(), weights().sum()));
            repeats = repeats.saturating_sub(1);

            let (estimate, was_greedy) =
                (estimate(network, *space, belief, &mut features, work), values[taken] == backup);
            episode.push(Visit { features: features.clone(), bounds, estimate, backup, was_greedy });
            if *work + space.work() >= end || space.bytes() > MOST_BYTES {
                break;
            }
            let choice = &expansion.choices[taken];
            next = space.follow(choice.action, expansion.branches_of(choice), stream);
        }
        episode
    }

    fn keep(&mut self, episode: Vec<Visit>) {
        let mut later_error = 0.0;
        for Visit { features, bounds, estimate, backup, was_greedy } in episode.into_iter().rev() {
            let error = backup - estimate + if was_greedy { LAMBDA * self.outlook.discount * later_error } else { 0.0 };
            (later_error, self.visits) = (error, self.visits + 1);
            let [least, most] = bounds.unwrap_or([0.0, 1.0]);
            if most - least <= 1e-9 * most.abs().max(least.abs()) {
                continue;
            }
            let residual = (backup - estimate) / (most - least);
            self.squared_error += (residual * residual - self.squared_error) / (self.visits as f64 + 10.0).min(5000.0);
            let target = (estimate + error.min(RISE * error) - least) / (most - least);
            // Where the bounds are close, noise far past them would swamp the rest.
            let target = if bounds.is_some() { target.clamp(-0.5, 1.5) } else { target };
            self.features_kept += features.len();
            if self.kept.is_empty()
                || self.kept.len() < MOST_KEPT.min(1000 + self.visits / 10) && self.features_kept < MOST_FEATURES_KEPT
            {
                self.kept.push((features, target));
            } else {
                let oldest = self.visits % self.kept.len();
                self.features_kept -= std::mem::replace(&mut self.kept[oldest], (features, target)).0.len();
            }
        }
    }
}
