//! Whether a task is one of adaptive perception (Whitehead and Lin, section 3.1): one whose sensors, when properly
//! set, identify every state of a Markov model of the world.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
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
        let allowed = looks.iter().filter(move |look| pomdp.allows(state as usize, **look));
        let all = allowed.flat_map(move |&look| pomdp.outcomes(state as usize, look).iter().map(move |o| (look, o)));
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
                overt.iter().all(|&action| match (pomdp.allows(a, action), pomdp.allows(b, action)) {
                    (true, true) => best.are_equal(here[action], there[action]),
                    (one, other) => one == other,
                })
            })
    };

    // An observation identifies the first state to give it after an action, unless a later one is another world.
    // Those of one emission are kept together by their first state, since they may be very many.
    let (mut firsts, mut confused) = (FxHashMap::default(), FxHashSet::default());
    let mut by_emission = FxHashMap::<_, BTreeMap<usize, Vec<u32>>>::default();
    for arrival in &reachable.arrivals {
        let (action, state) = (reachable.relevant_action(arrival.action()), arrival.state as usize);
        let by_first = by_emission.entry((action, arrival.emission)).or_insert_with(|| {
            let mut by_first = BTreeMap::<_, Vec<_>>::new();
            for seen in shown(pomdp, arrival.emission) {
                by_first.entry(*firsts.entry((action, seen)).or_insert(state)).or_default().push(seen);
            }
            by_first
        });
        let lost = by_first.extract_if(.., |&first, _| !are_one(first, state));
        confused.extend(lost.flat_map(|(_, observations)| observations).map(|seen| (action, seen)));
    }
    // For each action and emission, whether it may identify the world, and whether it must.
    let judged = |key @ (action, emission)| {
        let identifies = |seen| !confused.contains(&(action, seen));
        (key, (shown(pomdp, emission).any(identifies), shown(pomdp, emission).all(identifies)))
    };
    let telling: FxHashMap<_, _> = by_emission.into_keys().map(judged).collect();
    let telling = |action, emission| telling[&(reachable.relevant_action(action), emission)];
    let can_tell =
        |state: &u32| outcomes_of_looks(*state).any(|(look, outcome)| telling(Some(look as u32), outcome.emission).0);
    let looks_needed =
        distances(reachable, |_, action| is_perceptual(action), reachable.states.iter().copied().filter(can_tell));
    let stays_hidden = |arrival: &&Arrival| {
        looks_needed[arrival.state as usize].is_none() && !telling(arrival.action(), arrival.emission).1
    };
    match reachable.arrivals.iter().find(stays_hidden) {
        Some(arrival) => Perception::Insufficient { state: pomdp.states[arrival.state as usize].clone() },
        None => Perception::Adaptive,
    }
}
