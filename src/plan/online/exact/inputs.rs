//! What a network is told of a factor: the probability of each state and of each variable's values, and how spread they are.

use indexmap::IndexSet;

use crate::model::{Factor, Factored};
use crate::rows::Rows;

/// A larger factor is told only by its variables, and a variable with more values is cut into this many ranges.
const MOST_STATES: usize = 10_000;
const MOST_VALUES: usize = 256;
/// The first inputs tell the time left and the bounds.
pub(super) const COMMON: u32 = 5;

pub(super) struct Inputs {
    pub count: usize,
    pub known: FactorInputs,
    pub factors: Vec<FactorInputs>,
}

pub(super) struct FactorInputs {
    /// For each state, the inputs to which its probability is added.
    pub of_states: Rows<u32>,
    /// The input for the entropy. That for the likeliest state's probability follows.
    pub spread: u32,
}

impl Inputs {
    pub fn new(tables: &Factored) -> Self {
        let mut count = COMMON;
        let known = FactorInputs::new(&tables.known, &mut count);
        let factors = tables.factors.iter().map(|factor| FactorInputs::new(factor, &mut count)).collect();
        Self { count: count as usize, known, factors }
    }
}

impl FactorInputs {
    fn new(factor: &Factor, count: &mut u32) -> Self {
        let (states, mut columns) = (factor.states.rows(), Vec::new());
        if factor.len() <= MOST_STATES && factor.slots.len() > 1 {
            columns.push(Vec::from_iter(0..factor.len() as i64));
        }
        columns.extend((0..factor.slots.len()).map(|slot| states.iter().map(|values| values[slot]).collect()));
        let mut of_states = vec![Vec::new(); factor.len()];
        for (position, column) in columns.iter().enumerate() {
            let mut values = IndexSet::<i64>::from_iter(column.iter().copied());
            values.sort_unstable();
            let ranges = values.len().min(if position == 0 { MOST_STATES } else { MOST_VALUES });
            for (inputs, value) in of_states.iter_mut().zip(column) {
                let range = values.get_index_of(value).unwrap_or(0) * ranges / values.len();
                // Of two values, one says it all.
                inputs.extend((ranges > 2 || range > 0).then_some(*count + range as u32));
            }
            *count += ranges as u32;
        }
        *count += 2;
        Self { of_states: of_states.into_iter().collect(), spread: *count - 2 }
    }
}
