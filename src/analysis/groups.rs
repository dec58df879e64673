//! Whether it matters that states look alike. A group is judged by the worst pair in it.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use super::aliasing::group_numbers;
use super::best_actions::BestActions;
use super::history::{Arrival, History, Reachable, shown};
use crate::interface::Word;
use crate::model::Pomdp;
use crate::plan::FullyObserved;
use crate::rows::RowSet;

/// A history keeps at least this many steps.
const LEAST_STEPS: usize = 8;

/// In order of harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    /// The states have one value, and one action is best in all.
    Harmless,
    /// One action is best in all, but the values differ, so a learner that bootstraps is biased.
    Misleading,
    /// No action is best in all.
    Conflicting,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Group {
    /// In the model's order.
    pub states: Vec<Word>,
    /// `None` if the model's values are not known.
    pub verdict: Option<Verdict>,
    /// Two histories that end alike, in states that bear out the verdict.
    /// Where it takes three or more states to conflict, these are two of them.
    pub witness: [Witness; 2],
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Witness {
    pub history: History,
    pub state: Word,
    /// Both are those of an agent that sees the state.
    pub value: Option<f64>,
    pub best_actions: Vec<Word>,
}

#[derive(Clone, Copy)]
struct AliasedPair {
    verdict: Verdict,
    /// Places among the arrivals. The second is the later, so it measures how long the histories are.
    pair: [usize; 2],
}

/// What is known so far of the states that give one observation, or one emission, after one action.
#[derive(Default)]
struct AliasedStates {
    /// The first arrival, and each that ruled out an action.
    witnesses: Vec<usize>,
    /// The set of actions that are best in all of them.
    shared: u32,
    worst: Option<AliasedPair>,
}

/// Sets of actions by number, so that comparing the same two again costs nothing.
#[derive(Default)]
struct ActionSets {
    sets: RowSet<u32>,
    /// The best actions of each state.
    best: Vec<u32>,
    intersections: FxHashMap<(u32, u32), u32>,
}

impl ActionSets {
    const EMPTY: u32 = 0;

    fn new(best: Option<&BestActions>) -> Self {
        let mut sets = RowSet::default();
        sets.intern(&[]);
        let best = best.iter().flat_map(|best| best.actions.iter()).map(|actions| sets.intern(actions)).collect();
        Self { sets, best, ..Self::default() }
    }

    /// Those of a set that are best in a state.
    fn best_among(&mut self, set: u32, state: usize) -> u32 {
        *self.intersections.entry((set, self.best[state])).or_insert_with(|| {
            let mut both = [set, self.best[state]].map(|set| &self.sets.rows()[set as usize]);
            both.sort_by_key(|actions| actions.len());
            let shared: Vec<u32> = both[0].iter().copied().filter(|a| both[1].binary_search(a).is_ok()).collect();
            self.sets.intern(&shared)
        })
    }
}

/// The groups of reachable states that are not endings, with only the ends of their histories.
/// Without `mdp` they are found but not judged.
pub(crate) fn judged_groups(pomdp: &Pomdp, mdp: Option<&FullyObserved>) -> Vec<Group> {
    let reachable = Reachable::new(pomdp);
    groups(pomdp, &reachable, mdp.map(|mdp| BestActions::new(pomdp, &reachable, mdp)).as_ref(), 0)
}

/// The histories share `most_steps` among them.
pub(super) fn groups(
    pomdp: &Pomdp,
    reachable: &Reachable<'_>,
    best: Option<&BestActions>,
    most_steps: usize,
) -> Vec<Group> {
    let mut sets = ActionSets::new(best);
    let arrivals = &reachable.arrivals;
    let numbers = group_numbers(pomdp, reachable);
    let mut by_observation = IndexMap::<_, AliasedStates, FxBuildHasher>::default();
    let mut by_emission = FxHashMap::<_, AliasedStates>::default();
    for (place, arrival) in arrivals.iter().enumerate().filter(|(_, arrival)| !pomdp.shows_nothing(arrival.emission)) {
        let action = reachable.relevant_action(arrival.action());
        // What is no news for its emission is none for any observation of it, and those may be very many.
        if by_emission.entry((action, arrival.emission)).or_default().add(place, arrivals, best, &mut sets) {
            for observation in shown(pomdp, arrival.emission) {
                by_observation.entry((action, observation)).or_default().add(place, arrivals, best, &mut sets);
            }
        }
    }

    let mut worst: Vec<Option<(AliasedPair, u32)>> = vec![None; pomdp.states.len()];
    let rank = |found: &AliasedPair| (found.verdict, std::cmp::Reverse(found.pair[1]));
    for (found, observation) in by_observation.iter().filter_map(|(key, aliased)| Some((aliased.worst?, key.1))) {
        let known = &mut worst[numbers[arrivals[found.pair[0]].state as usize] as usize];
        if known.is_none_or(|(known, _)| rank(&known) < rank(&found)) {
            *known = Some((found, observation));
        }
    }
    let most_steps = (most_steps / (2 * worst.iter().flatten().count()).max(1)).max(LEAST_STEPS);
    let witness = |arrival: Arrival, observation| {
        let state = arrival.state as usize;
        let actions = best.map_or(&[][..], |best| &best.actions[state]);
        Witness {
            history: reachable.history(arrival, observation, most_steps),
            state: pomdp.states[state].clone(),
            value: best.map(|best| best.values[state]),
            best_actions: actions.iter().map(|&action| pomdp.actions[action as usize].clone()).collect(),
        }
    };
    let mut groups = IndexMap::<u32, Group, FxBuildHasher>::default();
    for (root, name) in numbers.into_iter().zip(&pomdp.states) {
        let Some((AliasedPair { verdict, pair }, observation)) = worst[root as usize] else { continue };
        let group = groups.entry(root).or_insert_with(|| Group {
            states: Vec::new(),
            verdict: best.map(|_| verdict),
            witness: pair.map(|place| witness(arrivals[place], observation)),
        });
        group.states.push(name.clone());
    }
    groups.into_values().collect()
}

/// The groups of a model whose states hold the time, with each state named once. Each is judged at every step at which
/// it can occur. A state that looks only like itself at another step makes no group.
pub(super) fn without_time(timed: Vec<Group>) -> Vec<Group> {
    let mut groups = IndexMap::<Vec<Word>, Group, FxBuildHasher>::default();
    for group in timed {
        let states = Vec::from_iter(group.states.iter().cloned().collect::<IndexSet<_, FxBuildHasher>>());
        let mut key = states.clone();
        key.sort_unstable();
        if states.len() > 1 && groups.get(&key).is_none_or(|known| known.verdict < group.verdict) {
            groups.insert(key, Group { states, ..group });
        }
    }
    groups.into_values().collect()
}

impl AliasedStates {
    /// Takes in an arrival, and says whether it changed what is known.
    fn add(&mut self, place: usize, arrivals: &[Arrival], best: Option<&BestActions>, sets: &mut ActionSets) -> bool {
        let state = |place: usize| arrivals[place].state as usize;
        let Some(&first) = self.witnesses.first() else {
            (self.witnesses, self.shared) = (vec![place], best.map_or(ActionSets::EMPTY, |_| sets.best[state(place)]));
            return true;
        };
        let (known, before) = (self.worst.map(|worst| worst.verdict), self.shared);
        if known == Some(Verdict::Conflicting) || state(first) == state(place) {
            return false;
        }
        let (mut verdict, mut other) = (Verdict::Harmless, first);
        if let Some(best) = best {
            let here = sets.best[state(place)];
            self.shared = sets.best_among(before, state(place));
            if self.shared == ActionSets::EMPTY {
                let opposed =
                    self.witnesses.iter().find(|&&earlier| sets.best_among(here, state(earlier)) == ActionSets::EMPTY);
                (verdict, other) = (Verdict::Conflicting, *opposed.unwrap_or(&other));
            } else if !best.are_equal(best.values[state(other)], best.values[state(place)]) {
                verdict = Verdict::Misleading;
            }
            self.witnesses.extend((self.shared != before).then_some(place));
        }
        if known < Some(verdict) {
            self.worst = Some(AliasedPair { verdict, pair: [other, place] });
        }
        known < Some(verdict) || self.shared != before
    }
}
