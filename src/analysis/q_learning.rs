//! Where one-step Q-learning settles while its policy is held fixed (Whitehead and Lin, section 3.3).
//!
//! The learner mistakes observations for states. What it experiences is a Markov decision process in which each
//! observation stands for its states in the proportions in which they are visited, and it learns that one's values.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::interface::Word;
use crate::model::{Outcome, Pomdp};
use crate::plan::{evaluate_memoryless, policy_iteration_values};
use crate::rows::Rows;

/// Stands in for no exploration, under which most action values would never be learned.
const VANISHING: f64 = 1e-12;
/// The most terms to add up in building the process that the learner experiences.
const MOST_TERMS: usize = 30_000_000;
/// The share of the largest value by which another action must be better to be preferred.
const LEAST_ADVANTAGE: f64 = 1e-9;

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
    /// For each action, the value that Q-learning settles on.
    pub learned: Vec<f64>,
    /// For each action, the mean return that really follows it.
    pub sampled: Vec<f64>,
    /// The action that the learner would switch to, if the policy were released.
    pub preferred: Option<Word>,
}

/// `policy` gives an action for each observation; with probability `exploration`, one is drawn at random instead.
/// An exploration of 0 gives the limit. `None` if the values are unbounded or take too long to find.
pub(super) fn q_learning_fixed_point(pomdp: &Pomdp, policy: &[u32], exploration: f64) -> Option<FixedPoint> {
    let (actions, rate) = (pomdp.actions.len(), exploration.clamp(VANISHING, 1.0));
    let chance = |is_held: bool| rate / actions as f64 + if is_held { 1.0 - rate } else { 0.0 };
    let table: Vec<f64> = policy.iter().flat_map(|&held| (0..actions as u32).map(move |a| chance(a == held))).collect();
    let run = evaluate_memoryless(pomdp, &table)?;
    let learned = policy_iteration_values(&experienced(pomdp, &run.states_behind)?)?;
    // What a vanishing exploration leaves in the values is no reason to switch.
    let trace = LEAST_ADVANTAGE * learned.iter().fold(0.0, |most, value| value.abs().max(most));

    let settled = |observation: usize| {
        let (values, held) = (&learned[observation * actions..][..actions], policy[observation] as usize);
        let best = (0..actions).fold(held, |best, action| if values[action] > values[best] { action } else { best });
        let is_better = values[best] - values[held] > trace;
        ObservationValues {
            observation: pomdp.observations[observation].clone(),
            held: pomdp.actions[held].clone(),
            learned: values.to_vec(),
            sampled: run.returns[observation * actions..][..actions].to_vec(),
            preferred: is_better.then(|| pomdp.actions[best].clone()),
        }
    };
    let made = (0..policy.len()).filter(|&observation| !run.states_behind[observation].is_empty());
    Some(FixedPoint {
        exploration,
        actions: pomdp.actions.clone(),
        value: Some(run.value).filter(|value| value.is_finite()),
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
        emissions: [[(0, 1.0)]].into_iter().collect(),
    })
}
