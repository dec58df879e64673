//! Utile Distinction Memory: McCallum (1993), from published outlines of it.
//!
//! In a true state, the return of an action does not depend on how the state was reached. So for each way into a state of
//! the model, and each action out of it, the returns are gathered, weighted by how likely it is that the agent went that
//! way. Where two ways have confidence intervals that do not meet, the state is split, and the ways in are dealt between
//! the twins. `distinctions` has the learning rule and our departures. Further ones:
//! - With `lambda` below 1, a return is blended with the learned utilities, which makes it far less noisy.
//! - Where rewards may be cues, ways in that paid differently are different ways.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::learner::{Learner, Splitter};
use super::split_model::SplitModel;
use super::{BATCH, CAPACITY, EXPLORE, LEARNING_RATE, MOST_STATES, REPLAY, SIGNIFICANCE, upper_tail};
use crate::agents::explore::{best_among, best_value};
use crate::agents::reward_cues::may_be_cues;
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter, Paper};
use crate::agents::{Algorithm, Build, Requirements, discrete_sensors};
use crate::fit::{BEGIN, END, PairPosterior};
use std::ops::Range;

const PAPER: Paper = Paper {
    sets: &[
        ("batch", "500", "The model is refitted between long batches of steps."),
        ("replay", "false", "Replaying steps after a refit is our addition."),
        ("lambda", "1", "It tests plain returns."),
        ("learning_rate", "0.1", "A constant, where our default falls."),
        ("explore", "epsilon(0.2)", "The rate is not given."),
    ],
    leaves_open: &[
        "McCallum's paper only cites this algorithm, so every number here is ours, as are the details of the test that splits a state.",
    ],
};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("udm"),
    summary: "Utile Distinction Memory: learns a hidden Markov model, and splits the states that predict reward badly",
    explanation: "McCallum (1993). It needs discrete sensors, and copes with noise in them. It looks one step back from a state, so \
        it finds a longer memory only if each step of it helps. `dot --view learned` draws the model.",
    hyperparameters: &[
        PAPER.setting(),
        BATCH,
        CAPACITY,
        MOST_STATES,
        SIGNIFICANCE,
        Hyperparameter {
            name: "lambda",
            meaning: "the returns that it tests are λ-returns; 1 gives plain ones",
            default: Choice::Fraction(0.5),
        },
        LEARNING_RATE,
        REPLAY,
        EXPLORE,
        DISCOUNT,
    ],
    directives: &[],
    requirements: Requirements { lacks: discrete_sensors, ..Requirements::NONE },
    build: Build::Learner(|settings, interface| {
        let (significance, lambda) = (settings.real(SIGNIFICANCE.name), settings.real("lambda"));
        Box::new(Learner::new(
            Utility {
                significance,
                lambda,
                discount: settings.discount(interface),
                sees_rewards: interface.sees_rewards(),
                mask_sensors: interface.mask_sensors(),
            },
            settings,
            interface,
        ))
    }),
};

/// A way with less weight than this has no interval.
const FEW: f64 = 4.0;

/// Less probable pairs are not gathered.
const FAINT: f64 = 1e-3;

/// Means that differ by less than this share of the spread of all returns are taken as equal.
const TOLERANCE: f64 = 0.1;

/// How much of a way goes to its own twin. The rest lets Baum-Welch think again.
const OWN_SHARE: f64 = 0.9;

struct Utility {
    significance: f64,
    lambda: f64,
    discount: f64,
    sees_rewards: bool,
    mask_sensors: Range<usize>,
}

/// A state, an action and a class of reward, as [`SplitModel::split`] names them.
type Incoming = (u32, u32, u32);

#[derive(Clone, Copy, Default)]
struct Returns {
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Returns {
    fn add(&mut self, value: f64, weight: f64) {
        self.weight += weight;
        self.sum += weight * value;
        self.squares += weight * value * value;
    }

    fn mean(self) -> f64 {
        self.sum / self.weight
    }

    fn deviation(self) -> f64 {
        (self.squares / self.weight - self.mean() * self.mean()).max(0.0).sqrt()
    }

    /// With three fewer degrees of freedom, a normal interval is about as wide as Student's.
    fn error(self) -> f64 {
        self.deviation() / (self.weight - 3.0).sqrt()
    }
}

/// Of the pair whose intervals part soonest as they narrow: at how many standard errors, and the value between them.
fn widest_gap(ways: &BTreeMap<Incoming, Returns>, tolerance: f64) -> Option<(f64, f64)> {
    let known = || ways.values().filter(|returns| returns.weight >= FEW);
    let pairs = known().flat_map(|low| known().map(move |high| (low, high)));
    let gaps = pairs.filter(|(low, high)| high.mean() - low.mean() > tolerance).map(|(low, high)| {
        let errors = (low.error() + high.error()).max(tolerance / 10.0);
        ((high.mean() - low.mean()) / errors, f64::midpoint(low.mean(), high.mean()))
    });
    gaps.max_by(|a, b| a.0.total_cmp(&b.0))
}

impl Utility {
    /// For each step that an action followed, that action and its return.
    fn returns(&self, model: &SplitModel, pairs: &[PairPosterior]) -> Vec<Option<(u32, f64)>> {
        let steps = &model.experience.steps;
        let (of_states, mut utilities) =
            (model.q.iter().map(|row| best_value(row)).collect::<Vec<_>>(), vec![0.0; steps.len()]);
        for pair in pairs.iter().filter(|pair| pair.to != END) {
            let utility = match &model.experience.percept(steps[pair.time].percept)[self.mask_sensors.clone()] {
                [] => of_states[pair.to as usize],
                mask => {
                    let is_allowed = |action: &usize| model.experience.symbols[mask[*action] as usize].reading != 0;
                    best_among(&model.q[pair.to as usize], (0..mask.len()).filter(is_allowed))
                }
            };
            utilities[pair.time] += pair.probability * utility;
        }
        let mut returns: Vec<Option<(u32, f64)>> = vec![None; steps.len()];
        for (time, step) in steps.iter().enumerate().skip(1).rev().filter(|(_, step)| step.action != BEGIN) {
            let utility = utilities[time];
            let future = returns[time].map_or(utility, |(_, sampled)| utility + self.lambda * (sampled - utility));
            returns[time - 1] =
                Some((step.action, model.experience.rewards[step.reward as usize] + self.discount * future));
        }
        returns
    }
}

impl Splitter for Utility {
    fn split(&self, model: &mut SplitModel) {
        let (steps, mut pairs) = (&model.experience.steps, Vec::new());
        model
            .hmm()
            .smooth(&model.experience, 0..steps.len(), |pair| pairs.extend((pair.probability > FAINT).then_some(pair)));
        let returns = self.returns(model, &pairs);
        let inner = (1..steps.len()).filter(|time| steps[*time].action != BEGIN && steps[*time].percept != END);
        let paid = inner.map(|time| (time, steps[time].action, steps[time].reward));
        let by_reward = self.sees_rewards && may_be_cues(paid, |time| (steps[time - 1].percept, steps[time].percept));
        let incoming = |from, action, reward| (from, action, if by_reward { reward } else { 0 });
        let mut gathered = vec![vec![BTreeMap::<Incoming, Returns>::new(); model.experience.actions]; model.q.len()];
        let mut all = Returns::default();
        for PairPosterior { time, from, to, probability } in pairs {
            let from = from.or((steps[time].action == BEGIN).then_some(0));
            if let (Some(from), Some((action, value))) = (from, returns[time]) {
                gathered[to as usize][action as usize]
                    .entry(incoming(from, steps[time].action, steps[time].reward))
                    .or_default()
                    .add(value, probability);
                all.add(value, probability);
            }
        }

        let tolerance = TOLERANCE * all.deviation();
        let mut candidates = Vec::new();
        for (state, by_action) in (0..).zip(&gathered) {
            let gaps = by_action.iter().filter_map(|ways| Some((widest_gap(ways, tolerance)?, state, ways)));
            let widest = gaps.max_by(|a, b| a.0.0.total_cmp(&b.0.0));
            candidates.extend(widest.filter(|((errors, _), ..)| 2.0 * upper_tail(*errors) < self.significance));
        }
        candidates.sort_by(|a, b| b.0.0.total_cmp(&a.0.0));
        // A twin is left by the ways that were gathered for the state that it came from.
        let mut origins: Vec<u32> = (0..model.q.len() as u32).collect();
        for ((_, divide), state, ways) in candidates {
            if model.is_full() {
                break;
            }
            origins.push(state);
            model.split(state, |from, action, reward| {
                let returns =
                    ways.get(&incoming(origins[from as usize], action, reward)).filter(|returns| returns.weight >= 1.0);
                returns.map_or(0.5, |returns| if returns.mean() > divide { OWN_SHARE } else { 1.0 - OWN_SHARE })
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_part_at_the_gap_over_the_sum_of_the_errors() {
        // Each way has a weight of 12 and a deviation of 1, so its error is 1/3.
        let way = |mean: f64, weight: f64| {
            let mut returns = Returns::default();
            [mean - 1.0, mean + 1.0].into_iter().for_each(|value| returns.add(value, weight / 2.0));
            returns
        };
        let ways = BTreeMap::from([
            ((0, 0, 0), way(1.0, 12.0)),
            ((1, 0, 0), way(2.0, 12.0)),
            ((2, 0, 0), way(5.0, 12.0)),
            ((3, 0, 0), way(99.0, 2.0)),
        ]);
        let (errors, divide) = widest_gap(&ways, 0.1).unwrap();
        assert!((errors - 6.0).abs() < 1e-9 && divide == 3.0);
        assert_eq!(widest_gap(&ways, 4.0), None);
    }
}
