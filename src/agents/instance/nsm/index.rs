//! Finds the voters that the scan finds, at a cost that grows with the length of a match and not with that of the chain.
//!
//! Each action has a trie of its records' histories. The voters are gathered from the deepest node that matches the
//! present, and then from each ancestor in turn, which is in order of nearness and then of age.
//!
//! Nothing is deleted. A record is passed over at any depth that would reach a discarded record, and the tries are built
//! afresh once half of their records are discarded.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::search::{LastStep, Parameters, Search, Triple};
use super::trie::{NodeId, Symbol, Tries};
use crate::agents::instance::window::Window;
use crate::interface::{Action, Observation};
use crate::stored::{Restored, Stored};

/// Stands before the first record, and matches nothing.
const EDGE: Symbol = Symbol::MAX;
/// A triple that no record has.
const UNKNOWN: Symbol = Symbol::MAX - 1;

pub(super) struct Index {
    parameters: Parameters,
    /// By place. Place 0 is the edge, and a record's number is its place plus `dropped`, less one.
    symbols: Vec<Symbol>,
    actions: Vec<u32>,
    dropped: usize,
    alphabet: IndexSet<Triple, FxBuildHasher>,
    /// One for each action, and then one more for each that sorts its records by their percepts alone.
    tries: Tries,
}

#[derive(Default)]
pub(super) struct History {
    now: Triple,
    /// This episode, as far back as any record could match.
    symbols: Window<Symbol>,
    /// For each action, the nodes on the way down its trie, and the length of match that reaching each one proves.
    paths: Vec<Vec<(NodeId, usize)>>,
    descending: Vec<Action>,
    spare: Vec<usize>,
}

impl Index {
    pub fn new(parameters: Parameters) -> Self {
        let tries = Tries::new(2 * parameters.actions, parameters.k.min(parameters.capacity) as u32);
        Self { parameters, symbols: vec![EDGE], actions: vec![0], dropped: 0, alphabet: IndexSet::default(), tries }
    }

    /// Odd if the triple starts an episode.
    fn symbol(number: usize, triple: Triple) -> Symbol {
        2 * number as Symbol + Symbol::from(triple.is_start())
    }

    /// The place of the oldest record that has not been discarded.
    fn oldest(&self) -> usize {
        self.symbols.len().saturating_sub(self.parameters.capacity).max(1)
    }

    /// The tries are descended in step, so that their waits for memory overlap.
    fn descend(&self, History { symbols, paths, descending, .. }: &mut History) {
        paths.resize(self.parameters.actions, Vec::new());
        for (action, path) in paths.iter_mut().enumerate() {
            path.clear();
            path.push((action as NodeId, 0));
            descending.push(action);
        }
        let history = &symbols[..];
        while !descending.is_empty() {
            descending.retain(|action| {
                let path = &mut paths[*action];
                self.tries.follow(path[path.len() - 1], history, &self.symbols).map(|next| path.push(next)).is_some()
            });
        }
    }

    /// `last_resort` holds those that may vote without a match.
    fn gather(
        &self,
        path: &[(NodeId, usize)],
        last_resort: Option<NodeId>,
        voters: &mut Vec<usize>,
        nearer: &mut Vec<usize>,
    ) {
        let oldest = self.oldest();
        voters.clear();
        for (id, matched) in path[1..].iter().rev().copied().chain(last_resort.map(|id| (id, 1))) {
            std::mem::swap(voters, nearer);
            voters.clear();
            // Both are newest first, so those that have a vote already are met in order.
            let (mut vacancies, mut met) = (self.parameters.k - nearer.len(), 0);
            for place in self.tries.records(id) {
                if vacancies == 0 || place < oldest + matched - 1 {
                    break;
                }
                let number = place + self.dropped - 1;
                let has_vote = usize::from(nearer.get(met) == Some(&number));
                (met, vacancies) = (met + has_vote, vacancies - (1 - has_vote));
                voters.push(number);
            }
            voters.extend(nearer[met..].iter().copied());
            if vacancies == 0 {
                break;
            }
        }
    }

    fn insert(&mut self, place: usize) {
        self.tries.insert(self.actions[place], &self.symbols[..=place]);
        self.file_by_percept(place);
    }

    fn file_by_percept(&mut self, place: usize) {
        let triple = self.alphabet[self.symbols[place] as usize / 2];
        self.tries.file(self.parameters.actions as NodeId + self.actions[place], triple.observation, place);
    }

    /// Forgets the discarded records, and the triples that only they had.
    fn rebuild(&mut self) {
        let discarded = self.symbols.len() - 1 - self.parameters.capacity;
        self.symbols.drain(1..=discarded);
        self.actions.drain(1..=discarded);
        self.dropped += discarded;
        let old = std::mem::take(&mut self.alphabet);
        let mut renamed = vec![UNKNOWN; old.len()];
        for symbol in &mut self.symbols[1..] {
            let number = *symbol as usize / 2;
            if renamed[number] == UNKNOWN {
                renamed[number] = Self::symbol(self.alphabet.insert_full(old[number]).0, old[number]);
            }
            *symbol = renamed[number];
        }
        self.tries.clear(2 * self.parameters.actions);
        let places = 1..self.symbols.len();
        for action in 0..self.parameters.actions as NodeId {
            self.tries.build(action, places.clone().filter(|place| self.actions[*place] == action), &self.symbols);
        }
        places.for_each(|place| self.file_by_percept(place));
    }
}

impl Search for Index {
    type MatchState = History;

    fn find_neighbours(
        &self,
        history: &mut History,
        last_step: LastStep,
        seen: &mut Observation<'_>,
        voters: &mut [Vec<usize>],
    ) {
        let History { now, symbols, .. } = history;
        *now = Triple::new(last_step, seen.id());
        if last_step.is_none() {
            symbols.reset(UNKNOWN, 0);
        }
        let symbol = self.alphabet.get_index_of(now).map_or(UNKNOWN, |number| Self::symbol(number, *now));
        symbols.push(&[symbol], self.parameters.capacity);
        self.descend(history);
        for ((action, path), voters) in (0..).zip(&history.paths).zip(voters) {
            let look_alikes = || self.tries.child(self.parameters.actions as NodeId + action, history.now.observation);
            self.gather(
                path,
                if self.parameters.literal { Some(action) } else { look_alikes() },
                voters,
                &mut history.spare,
            );
        }
    }

    fn keep(&mut self, history: &mut History, action: Action) {
        let remembered = history.symbols.len();
        let symbol = &mut history.symbols[remembered - 1];
        if *symbol == UNKNOWN {
            *symbol = Self::symbol(self.alphabet.insert_full(history.now).0, history.now);
        }
        self.symbols.push(*symbol);
        self.actions.push(action as u32);
        if self.symbols.len() <= 2 * self.parameters.capacity {
            self.insert(self.symbols.len() - 1);
        } else {
            self.rebuild();
            history.symbols.copy_from_slice(&self.symbols[self.symbols.len() - remembered..]);
        }
    }

    fn nearness(&self, history: &History, record: usize) -> f64 {
        let theirs = self.symbols[self.oldest()..=record + 1 - self.dropped].iter().rev();
        theirs.zip(history.symbols.iter().rev()).take_while(|(theirs, ours)| theirs == ours).count() as f64
    }

    fn triple(&self, record: usize) -> Option<Triple> {
        Some(self.alphabet[self.symbols[record + 1 - self.dropped] as usize / 2])
    }

    fn actions(&self) -> &[u32] {
        &self.actions[self.oldest()..]
    }

    fn store(&self, stored: &mut Stored) {
        Triple::store(self.symbols[self.oldest()..].iter().map(|symbol| self.alphabet[*symbol as usize / 2]), stored);
    }

    fn restore(&mut self, stored: &Stored, actions: &[u32]) -> Restored {
        for (triple, action) in Triple::restore(stored, actions.len())?.zip(actions) {
            self.symbols.push(Self::symbol(self.alphabet.insert_full(triple).0, triple));
            self.actions.push(*action);
            self.insert(self.symbols.len() - 1);
        }
        Ok(())
    }
}
