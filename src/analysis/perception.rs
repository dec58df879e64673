//! Whether a task is one of adaptive perception (Whitehead and Lin, section 3.1): one whose sensors, when properly
//! set, identify every state of a Markov model of the world.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::best_actions::BestActions;
use super::history::{Arrival, Reachable, distances, goes_on, shown};
use crate::interface::Word;
use crate::model::Pomdp;
use crate::plan::FullyObserved;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub(crate) enum Perception {
    /// No action is perceptual.
    Passive,
    /// From every state, perceptual actions can bring an observation that identifies the world.
    Adaptive,
    /// From this state they cannot.
    Insufficient { state: Word },
}

/// `perceptual` has an entry for each action, or none at all.
pub(super) fn perception(
    pomdp: &Pomdp,
    reachable: &Reachable<'_>,
    perceptual: &[bool],
    values: Option<(&FullyObserved, &BestActions)>,
) -> Perception {
    let is_perceptual = |action: usize| perceptual.get(action) == Some(&true);
    let (looks, overt): (Vec<usize>, Vec<usize>) = (0..pomdp.actions.len()).partition(|&action| is_perceptual(action));
    if looks.is_empty() {
        return Perception::Passive;
    }
    let outcomes_of_looks = |state: u32| {
        let all =
            looks.iter().flat_map(move |&look| pomdp.outcomes(state as usize, look).iter().map(move |o| (look, o)));
        all.filter(|(_, outcome)| goes_on(pomdp, outcome))
    };
    // Looking leaves the world as it is, so states that it joins are one world.
    let mut worlds = UnionFind::<u32>::new(pomdp.states.len());
    for &state in &reachable.states {
        outcomes_of_looks(state).for_each(|(_, outcome)| _ = worlds.union(state, outcome.next));
    }
    let worlds = worlds.into_labeling();
    // A model of the task may leave out whatever changes the value of no overt action.
    let are_one = |a: usize, b: usize| {
        worlds[a] == worlds[b]
            || values.is_some_and(|(mdp, best)| {
                let (here, there) = (mdp.action_values(a), mdp.action_values(b));
                overt.iter().all(|&action| best.are_equal(here[action], there[action]))
            })
    };

    // For each action and observation, the state that it identifies, if it does.
    let mut identified = FxHashMap::<_, Option<usize>>::default();
    for arrival in &reachable.arrivals {
        for observation in shown(pomdp, arrival.emission) {
            let state = arrival.state as usize;
            identified
                .entry((reachable.relevant_action(arrival.action()), observation))
                .or_insert(Some(state))
                .take_if(|a| !are_one(*a, state));
        }
    }
    let identifies = |action, observation| identified[&(reachable.relevant_action(action), observation)].is_some();
    let can_tell = |state: &u32| {
        outcomes_of_looks(*state)
            .any(|(look, outcome)| shown(pomdp, outcome.emission).any(|seen| identifies(Some(look as u32), seen)))
    };
    let looks_needed =
        distances(reachable, |_, action| is_perceptual(action), reachable.states.iter().copied().filter(can_tell));
    let stays_hidden = |arrival: &&Arrival| {
        looks_needed[arrival.state as usize].is_none()
            && !shown(pomdp, arrival.emission).all(|seen| identifies(arrival.action(), seen))
    };
    match reachable.arrivals.iter().find(stays_hidden) {
        Some(arrival) => Perception::Insufficient { state: pomdp.states[arrival.state as usize].clone() },
        None => Perception::Adaptive,
    }
}
