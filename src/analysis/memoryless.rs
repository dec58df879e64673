//! The best memoryless policies, where a deterministic one may use sensors that are pure noise as a coin.

use indexmap::IndexMap;
use serde::Serialize;

use super::history::{Reachable, shown};
use super::q_learning::HeldPolicy;
use crate::interface::Word;
use crate::model::{Noise, Pomdp};
use crate::plan::{FullyObserved, Memoryless, best_memoryless};

/// A smaller relative gain from the noise is rounding.
const LEAST_GAIN: f64 = 1e-9;

/// What a stochastic policy does on one observation.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ActionChances {
    pub observation: Word,
    /// The probability of each action that it ever takes there.
    pub actions: IndexMap<Word, f64>,
}

pub(super) struct BestMemoryless {
    /// The best policies that read no noise.
    pub quiet: Memoryless,
    /// The model that shows the noise, and its best policies. A stochastic one gains nothing by it.
    pub noisy: Option<(Pomdp, Memoryless)>,
    /// The better of the two deterministic policies.
    pub deterministic: HeldPolicy,
}

impl BestMemoryless {
    pub fn new(pomdp: &Pomdp, noise: &Noise, mdp: &FullyObserved, effort: f64) -> Self {
        let quiet = best_memoryless(pomdp, mdp, effort);
        let noisy = noise.added_to(pomdp).map(|noisy| {
            let found = best_memoryless(&noisy, mdp, effort);
            (noisy, found)
        });
        let to_beat = quiet.deterministic.map(|value| value + LEAST_GAIN * value.abs());
        let deterministic = match &noisy {
            Some((_, found)) if found.deterministic > to_beat => {
                HeldPolicy { actions: found.policy.clone(), noise: noise.clone() }
            }
            _ => HeldPolicy { actions: quiet.policy.clone(), noise: Noise::default() },
        };
        Self { quiet, noisy, deterministic }
    }
}

/// A policy over observations and draws of noise, as one over observations alone.
pub(super) fn without_noise(chances: &[f64], noise: &Noise, actions: usize) -> Vec<f64> {
    let mean = |rows: &[f64], action: usize| -> f64 {
        noise.draws.iter().zip(rows.chunks(actions)).map(|(draw, row)| draw.probability * row[action]).sum()
    };
    chances.chunks(actions * noise.draws.len()).flat_map(|rows| (0..actions).map(move |a| mean(rows, a))).collect()
}

/// Moves the probability of each forbidden action to its substitute.
fn as_taken(pomdp: &Pomdp, chances: &[f64]) -> Vec<f64> {
    let (mut taken, actions) = (chances.to_vec(), pomdp.actions.len());
    let states = pomdp.states_showing();
    for (row, state) in taken.chunks_mut(actions.max(1)).zip(states).filter_map(|(row, state)| Some((row, state?))) {
        for action in (0..actions).filter(|action| !pomdp.allows(state, *action)) {
            row[pomdp.taken(state, action)] += std::mem::take(&mut row[action]);
        }
    }
    taken
}

/// The rows of a policy for the observations on which an agent may have to act.
pub(super) fn named_chances(pomdp: &Pomdp, reachable: &Reachable<'_>, chances: &[f64]) -> Vec<ActionChances> {
    let (mut is_shown, mut is_emitted) = (vec![false; pomdp.observations.len()], vec![false; pomdp.emissions.len()]);
    for arrival in &reachable.arrivals {
        if !std::mem::replace(&mut is_emitted[arrival.emission as usize], true) {
            shown(pomdp, arrival.emission).for_each(|seen| is_shown[seen as usize] = true);
        }
    }
    let chances = as_taken(pomdp, chances);
    let rows = pomdp.observations.iter().zip(chances.chunks(pomdp.actions.len().max(1))).zip(is_shown);
    let named = |((observation, row), _): ((&Word, &[f64]), bool)| ActionChances {
        observation: observation.clone(),
        actions: pomdp.actions.iter().cloned().zip(row.iter().copied()).filter(|(_, chance)| *chance > 0.0).collect(),
    };
    rows.filter(|(_, is_shown)| *is_shown).map(named).collect()
}
