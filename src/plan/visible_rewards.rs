//! The model of an agent that observes its rewards, as a learner does.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::model::{Outcome, Pomdp};
use crate::rows::Rows;

#[derive(Clone, Debug)]
pub(crate) struct VisibleRewards {
    /// The same states and actions. Each observation is an old one paired with a reward.
    pub pomdp: Pomdp,
    pub reward_observations: RewardObservations,
}

/// For each old observation, the rewards that come with it and the new observation of each.
#[derive(Clone, Debug, Default)]
pub(crate) struct RewardObservations(pub Vec<Vec<(f64, u32)>>);

impl RewardObservations {
    /// For an agent that does not see its rewards: each observation stays itself, whatever comes with it.
    pub fn hidden(pomdp: &Pomdp) -> Self {
        Self((0..pomdp.observations.len() as u32).map(|seen| vec![(0.0, seen)]).collect())
    }

    /// The new observation for an old one and a reward, which is 0 at the start.
    /// The nearest reward counts, since a simulator may add up its parts in another order.
    pub fn observation(&self, observation: usize, reward: f64) -> Option<usize> {
        let distance = |pairing: &&(f64, u32)| (pairing.0 - reward).abs();
        let nearest = self.0.get(observation)?.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        Some(nearest.1 as usize)
    }
}

pub(crate) fn visible_rewards(pomdp: &Pomdp) -> VisibleRewards {
    let mut paid_emissions = IndexSet::<_, FxBuildHasher>::default();
    let mut relabel = |outcomes: &[Outcome]| -> Vec<Outcome> {
        let mut number = |outcome: &Outcome| paid_emissions.insert_full((outcome.emission, key(outcome.reward))).0;
        outcomes.iter().map(|outcome| Outcome { emission: number(outcome) as u32, ..*outcome }).collect()
    };
    let start = relabel(&pomdp.start);
    let transitions = pomdp.transitions.iter().map(relabel).collect();

    let mut pairs = IndexSet::<_, FxBuildHasher>::default();
    let mut emissions = Rows::default();
    for &(emission, reward) in &paid_emissions {
        let row = pomdp.emissions[emission as usize].iter();
        emissions.push(row.map(|&(seen, probability)| (pairs.insert_full((seen, reward)).0 as u32, probability)));
    }
    let mut reward_observations = vec![Vec::new(); pomdp.observations.len()];
    let mut observations = Vec::new();
    for (number, &(seen, reward)) in pairs.iter().enumerate() {
        let reward = f64::from_bits(reward);
        reward_observations[seen as usize].push((reward, number as u32));
        observations.push(format!("{},reward={reward}", pomdp.observations[seen as usize]).into());
    }
    let (states, actions, terminal) = (pomdp.states.clone(), pomdp.actions.clone(), pomdp.terminal.clone());
    let (discount, substitutes) = (pomdp.discount, pomdp.substitutes.clone());
    let pomdp = Pomdp { discount, states, actions, observations, terminal, start, transitions, substitutes, emissions };
    VisibleRewards { pomdp, reward_observations: RewardObservations(reward_observations) }
}

/// Whether one action and one observation can come with two rewards, in an episode that goes on.
pub(crate) fn rewards_inform(pomdp: &Pomdp) -> bool {
    let (mut paid, mut met) = (FxHashMap::default(), FxHashSet::default());
    pomdp.transitions.iter().enumerate().any(|(row, outcomes)| {
        let action = pomdp.taken(row / pomdp.actions.len(), row % pomdp.actions.len());
        outcomes.iter().filter(|outcome| !pomdp.terminal[outcome.next as usize]).any(|outcome| {
            let mut shown = pomdp.emissions[outcome.emission as usize].iter();
            met.insert((action, outcome.emission, key(outcome.reward)))
                && shown.any(|(seen, _)| *paid.entry((action, *seen)).or_insert(outcome.reward) != outcome.reward)
        })
    })
}

/// Adding 0 turns -0 into 0, which looks the same to an agent.
fn key(reward: f64) -> u64 {
    (reward + 0.0).to_bits()
}
