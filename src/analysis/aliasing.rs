//! Which states look alike.

use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::model::Pomdp;

/// Each distinct way into a state: the state, the action (`None` at the start) and the emission.
pub(crate) fn arrivals(pomdp: &Pomdp) -> IndexSet<(u32, Option<u32>, u32), rustc_hash::FxBuildHasher> {
    let actions = (0..pomdp.actions.len() as u32).map(Some).cycle();
    let rows = [(None, &pomdp.start[..])].into_iter().chain(actions.zip(pomdp.transitions.iter()));
    rows.flat_map(|(action, outcomes)| outcomes.iter().map(move |outcome| (outcome.next, action, outcome.emission)))
        .collect()
}

/// The groups of two or more live states that can give the same observation after the same action, or at the start.
pub(crate) fn look_alikes(pomdp: &Pomdp) -> Vec<Vec<u32>> {
    let mut arrivals = arrivals(pomdp);
    arrivals.retain(|(state, _, emission)| !pomdp.terminal[*state as usize] && !pomdp.shows_nothing(*emission));
    // Where sensors ignore the action, a state would look the same after any, even one that never leads to it.
    let mut emissions = FxHashMap::default();
    let ignores_action =
        arrivals.iter().all(|(state, _, emission)| *emissions.entry(state).or_insert(emission) == emission);

    let mut groups = UnionFind::new(pomdp.states.len());
    let (mut by_emission, mut by_observation) = (FxHashMap::default(), FxHashMap::default());
    for &(state, action, emission) in &arrivals {
        let action = action.filter(|_| !ignores_action);
        let first = *by_emission.entry((action, emission)).or_insert_with(|| {
            for (observation, _) in &pomdp.emissions[emission as usize] {
                groups.union(state, *by_observation.entry((action, *observation)).or_insert(state));
            }
            state
        });
        groups.union(state, first);
    }
    let mut members: IndexMap<u32, Vec<u32>> = IndexMap::new();
    for state in 0..pomdp.states.len() as u32 {
        members.entry(groups.find_mut(state)).or_default().push(state);
    }
    members.into_values().filter(|group| group.len() > 1).collect()
}
