//! Which states look alike.
//!
//! Two states look alike if they can give the same observation after the same action, or at the start.
//! A group is a connected component of that relation.

use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::history::{Reachable, shown};
use crate::model::Pomdp;

/// Each distinct way into a state: the state, the action (`None` at the start) and the emission.
pub(crate) fn arrivals(pomdp: &Pomdp) -> IndexSet<(u32, Option<u32>, u32), rustc_hash::FxBuildHasher> {
    let choices = (0..pomdp.states.len()).flat_map(|state| pomdp.allowed(state).map(move |action| (state, action)));
    let rows = choices.map(|(state, action)| (Some(action as u32), pomdp.outcomes(state, action)));
    let rows = [(None, &pomdp.start[..])].into_iter().chain(rows);
    rows.flat_map(|(action, outcomes)| outcomes.iter().map(move |outcome| (outcome.next, action, outcome.emission)))
        .collect()
}

/// The groups of two or more reachable states that are not endings.
pub(crate) fn look_alikes(pomdp: &Pomdp) -> Vec<Vec<u32>> {
    let mut members: IndexMap<u32, Vec<u32>> = IndexMap::new();
    for (state, group) in (0..).zip(group_numbers(pomdp, &Reachable::new(pomdp))) {
        members.entry(group).or_default().push(state);
    }
    members.into_values().filter(|group| group.len() > 1).collect()
}

/// For each state, one state that stands for its group.
pub(super) fn group_numbers(pomdp: &Pomdp, reachable: &Reachable<'_>) -> Vec<u32> {
    let mut groups = UnionFind::new(pomdp.states.len());
    let (mut by_emission, mut by_observation) = (FxHashMap::default(), FxHashMap::default());
    for arrival in reachable.arrivals.iter().filter(|arrival| !pomdp.shows_nothing(arrival.emission)) {
        let (state, relevant_action) = (arrival.state, reachable.relevant_action(arrival.action()));
        let first = *by_emission.entry((relevant_action, arrival.emission)).or_insert_with(|| {
            for observation in shown(pomdp, arrival.emission) {
                groups.union(state, *by_observation.entry((relevant_action, observation)).or_insert(state));
            }
            state
        });
        groups.union(state, first);
    }
    groups.into_labeling()
}
