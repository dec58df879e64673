//! Where one-step Q-learning settles while its policy is held fixed (Whitehead and Lin, section 3.3).
//!
//! The learner mistakes observations for states. What it experiences is a Markov decision process in which each
//! observation stands for its states in the proportions in which they are visited, and it learns that one's values.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::interface::Word;
use crate::model::{Noise, Outcome, Pomdp};
use crate::plan::{evaluate_memoryless, largest_reward, policy_iteration_values};
use crate::rows::Rows;

/// Stands in for no exploration, under which most action values would never be learned.
const VANISHING: f64 = 1e-12;
/// A value that is this many times larger or smaller than any reward may follow a power of the exploration.
/// To tell, it is found again with an exploration that is larger by the second factor.
const EXTREME: f64 = 1e6;
const LARGER: f64 = 16.0;
/// Visits to a trap never cease, but are counted as very many. That leaves values of more than this times any reward.
const ENDLESS: f64 = 1e30;
/// The most terms to add up in building the process that the learner experiences.
const MOST_TERMS: usize = 30_000_000;
/// The share of the largest value by which another action must be better to be preferred.
const LEAST_ADVANTAGE: f64 = 1e-9;

/// A deterministic memoryless policy, which may read sensors that are pure noise.
#[derive(Clone, Debug, Default)]
pub(crate) struct HeldPolicy {
    /// One for each observation or, if there is noise, for each observation and draw.
    pub actions: Vec<u32>,
    pub noise: Noise,
}

/// At discount 1, any of its values may be infinite.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct FixedPoint {
    pub exploration: f64,
    pub actions: Vec<Word>,
    /// The value of the policy that is held, with its exploration.
    pub value: Option<f64>,
    /// Those that are ever made before an episode ends.
    pub observations: Vec<ObservationValues>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ObservationValues {
    pub observation: Word,
    /// The policy's action.
    pub held: Word,
    /// For each action, the value that Q-learning settles on. That of a forbidden action is not a number, here and below.
    pub learned: Vec<f64>,
    /// For each action, the mean return that really follows it.
    pub sampled: Vec<f64>,
    /// The action that the learner would switch to, if the policy were released.
    pub preferred: Option<Word>,
}

/// With probability `exploration`, an action is drawn at random in place of the policy's.
/// An exploration of 0 gives the limit. `None` if the values take too long to find, or do not exist at any exploration.
pub(super) fn q_learning_fixed_point(pomdp: &Pomdp, policy: &HeldPolicy, exploration: f64) -> Option<FixedPoint> {
    let noisy = policy.noise.added_to(pomdp);
    let (pomdp, policy, actions) = (noisy.as_ref().unwrap_or(pomdp), &policy.actions, pomdp.actions.len());
    let states = pomdp.states_showing();
    let taken = |observation: usize, action| states[observation].map_or(action, |state| pomdp.taken(state, action));
    let allowed = |observation: usize| (0..actions).filter(move |action| taken(observation, *action) == *action);
    let at = |rate: f64| {
        let mut table = vec![0.0; policy.len() * actions];
        for (observation, row) in table.chunks_mut(actions).enumerate() {
            let share = rate / allowed(observation).count() as f64;
            allowed(observation).for_each(|action| row[action] = share);
            row[taken(observation, policy[observation] as usize)] += 1.0 - rate;
        }
        let run = evaluate_memoryless(pomdp, &table)?;
        Some((policy_iteration_values(&experienced(pomdp, &run.states_behind)?)?, run))
    };
    let (learned, mut run) = at(exploration.clamp(VANISHING, 1.0))?;
    // What a vanishing exploration leaves in the values is no reason to switch.
    let trace = LEAST_ADVANTAGE * learned.iter().fold(0.0, |most, value| value.abs().max(most));

    let (mut limits, reward) = (learned.clone(), largest_reward(pomdp));
    if !run.value.is_finite() {
        limits.iter_mut().filter(|value| value.abs() > ENDLESS * reward).for_each(|value| *value *= f64::INFINITY);
    }
    let is_extreme = |value: &f64| *value != 0.0 && !(reward / EXTREME..=reward * EXTREME).contains(&value.abs());
    let is_unclear = exploration == 0.0 && learned.iter().chain(&run.returns).chain([&run.value]).any(is_extreme);
    if let Some((other_learned, other)) = is_unclear.then(|| at(LARGER * VANISHING)).flatten() {
        let values = [&mut run.value].into_iter().chain(&mut run.returns).chain(&mut limits);
        let others = [other.value].into_iter().chain(other.returns).chain(other_learned);
        for (value, other) in values.zip(others).filter(|(value, _)| is_extreme(value)) {
            if value.abs() < reward && other.abs() > value.abs() * LARGER.sqrt() {
                *value = 0.0;
            } else if value.abs() > reward && value.abs() > other.abs() * LARGER.sqrt() {
                *value *= f64::INFINITY;
            }
        }
    }

    let settled = |observation: usize| {
        let (values, held) =
            (&learned[observation * actions..][..actions], taken(observation, policy[observation] as usize));
        let row = |table: &[f64]| {
            let mut row = vec![f64::NAN; actions];
            allowed(observation).for_each(|action| row[action] = table[observation * actions + action]);
            row
        };
        let best =
            allowed(observation).fold(held, |best, action| if values[action] > values[best] { action } else { best });
        let is_better = values[best] - values[held] > trace;
        ObservationValues {
            observation: pomdp.observations[observation].clone(),
            held: pomdp.actions[held].clone(),
            learned: row(&limits),
            sampled: row(&run.returns),
            preferred: is_better.then(|| pomdp.actions[best].clone()),
        }
    };
    let made = (0..policy.len()).filter(|&observation| !run.states_behind[observation].is_empty());
    Some(FixedPoint {
        exploration,
        actions: pomdp.actions.clone(),
        value: Some(run.value).filter(|value| !value.is_nan()),
        observations: made.map(settled).collect(),
    })
}

/// A model whose states are the observations, followed by one ending. Only its transitions matter.
fn experienced(pomdp: &Pomdp, states_behind: &[Vec<(u32, f64)>]) -> Option<Pomdp> {
    let ending = pomdp.observations.len() as u32;
    let outcome = |next, probability, reward| Outcome { next, emission: 0, probability, reward };
    let (mut transitions, mut terms) = (Rows::default(), 0);
    for states in states_behind.iter().chain([&Vec::new()]) {
        for action in 0..pomdp.actions.len() {
            let (mut reward, mut emissions, mut next) = (0.0, BTreeMap::new(), BTreeMap::new());
            for &(state, share) in states {
                for outcome in pomdp.outcomes(state as usize, action) {
                    let weight = share * outcome.probability;
                    reward += weight * outcome.reward;
                    match pomdp.terminal[outcome.next as usize] {
                        true => *next.entry(ending).or_insert(0.0) += weight,
                        false => *emissions.entry(outcome.emission).or_insert(0.0) += weight,
                    }
                    terms += 1;
                }
            }
            for (emission, weight) in emissions {
                for &(observation, chance) in &pomdp.emissions[emission as usize] {
                    *next.entry(observation).or_insert(0.0) += weight * chance;
                    terms += 1;
                }
            }
            if terms > MOST_TERMS {
                return None;
            }
            transitions.push(next.into_iter().map(|(next, probability)| outcome(next, probability, reward)));
        }
    }
    let terminal: Vec<bool> = states_behind.iter().map(Vec::is_empty).chain([true]).collect();
    Some(Pomdp {
        discount: pomdp.discount,
        states: pomdp.observations.iter().cloned().chain(["".into()]).collect(),
        actions: pomdp.actions.clone(),
        observations: vec!["".into()],
        terminal,
        start: vec![outcome(ending, 1.0, 0.0)],
        transitions,
        substitutes: Vec::new(),
        emissions: [[(0, 1.0)]].into_iter().collect(),
    })
}
