//! A finite model as the textbook's tables, with only the entries that are not zero.
//!
//! Python's `matrices` and `from_matrices` pass models in this form, and a `.matrices` file holds it as JSON.

mod read;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::layout::{Layout, Repeats};
use super::{ModelFormat, Reader, Written, json};
use crate::interface::Word;
use crate::model::{Outcome, Pomdp};

pub(super) static FORMAT: ModelFormat = ModelFormat {
    extension: "matrices",
    other_extensions: &[],
    holds_horizon: true,
    reader: Reader::Tables(read::read),
    write: |original| {
        let matrices = Matrices::of(original.title.to_owned(), original.pomdp, original.horizon);
        Ok(Written { text: json::document(matrices), warnings: Vec::new() })
    },
};

/// The positions of each entry in turn, end to end, and the entries.
type Sparse = (Vec<u32>, Vec<f64>);

#[derive(Default, Serialize, Deserialize)]
pub struct Matrices {
    #[serde(rename = "task")]
    pub name: String,
    pub discount: f64,
    pub horizon: Option<u32>,
    pub states: Vec<String>,
    pub actions: Vec<String>,
    pub observations: Vec<String>,
    pub terminal: Vec<bool>,
    /// By state.
    pub start: Vec<f64>,
    /// The mean, by action and then state.
    pub reward: Vec<f64>,
    /// By action, state and next state. An ending leads to itself.
    pub transition: Sparse,
    /// By action, next state and observation.
    pub observation: Sparse,
    /// By state and observation. Without any entries, nothing is seen at the start.
    pub first_observation: Sparse,
}

impl Matrices {
    pub(crate) fn of(name: String, pomdp: &Pomdp, horizon: Option<u32>) -> Self {
        // A forbidden action shows what its substitute does, which may depend on the state that it leaves.
        let split = pomdp.has_guards().then(|| Layout::new(pomdp, Repeats::Merge).split()).flatten();
        let pomdp = split.as_ref().unwrap_or(pomdp);
        let names = |words: &[Word]| words.iter().map(Word::to_string).collect();
        let mut matrices = Self {
            name,
            horizon,
            discount: pomdp.discount,
            states: names(&pomdp.states),
            actions: names(&pomdp.actions),
            observations: names(&pomdp.observations),
            terminal: pomdp.terminal.clone(),
            start: vec![0.0; pomdp.states.len()],
            ..Self::default()
        };
        pomdp.start.iter().for_each(|first| matrices.start[first.next as usize] += first.probability);
        let (states, actions) = (0..pomdp.states.len(), 0..pomdp.actions.len());
        let leaving = |action| states.clone().flat_map(move |state| pomdp.outcomes(state, action));
        // What cannot happen still gets a distribution, so that every row sums to 1.
        let mut usual = vec![pomdp.start[0].emission; states.len()];
        let every = pomdp.start.iter().chain(actions.clone().flat_map(leaving));
        every.for_each(|outcome| usual[outcome.next as usize] = outcome.emission);
        add_observations(&mut matrices.first_observation, &[], pomdp.start.iter(), &usual, pomdp);
        for action in actions {
            add_observations(&mut matrices.observation, &[action as u32], leaving(action), &usual, pomdp);
            for state in states.clone() {
                let outcomes = pomdp.outcomes(state, action);
                matrices.reward.push(outcomes.iter().fold(0.0, |mean, way| mean + way.probability * way.reward));
                let stay = outcomes.is_empty().then_some((state as u32, 1.0));
                let moves = outcomes.iter().map(|way| (way.next, way.probability)).chain(stay);
                add_row(&mut matrices.transition, &[action as u32, state as u32], moves);
            }
        }
        matrices
    }
}

/// A row for each state, of what is seen on these arrivals there.
fn add_observations<'p>(
    table: &mut Sparse,
    prefix: &[u32],
    arrivals: impl Iterator<Item = &'p Outcome>,
    usual: &[u32],
    pomdp: &Pomdp,
) {
    let mut weights = vec![BTreeMap::new(); usual.len()];
    arrivals.for_each(|way| *weights[way.next as usize].entry(way.emission).or_insert(0.0) += way.probability);
    for (state, mut weights) in weights.into_iter().enumerate() {
        if weights.is_empty() {
            weights.insert(usual[state], 1.0);
        }
        let total: f64 = weights.values().sum();
        let seen = weights.into_iter().flat_map(|(emission, weight)| {
            pomdp.emissions[emission as usize].iter().map(move |(seen, chance)| (*seen, chance * (weight / total)))
        });
        add_row(table, &[prefix, &[state as u32]].concat(), seen);
    }
}

/// Entries in one column are summed.
fn add_row((positions, values): &mut Sparse, prefix: &[u32], entries: impl Iterator<Item = (u32, f64)>) {
    let mut row = BTreeMap::new();
    entries.for_each(|(column, value)| *row.entry(column).or_insert(0.0) += value);
    for (column, value) in row {
        positions.extend(prefix.iter().chain([&column]));
        values.push(value);
    }
}
