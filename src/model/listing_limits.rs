//! How large a task may be, and still be listed.

use crate::capacity::Quota;
use crate::compile::{Program, Type};
use crate::rows::Packer;

/// Real variables seldom take few values, so they get a short trial.
const MOST_STATES_WITH_REALS: u64 = 20_000;
/// A state of more words than this counts as several.
const WORDS_OF_A_STATE: usize = 8;
/// Instructions run, roughly: a few seconds' worth. It grows with the limits on states and edges.
const MOST_WORK: u64 = 4_000_000_000;

#[derive(Clone, Copy)]
pub(super) struct ListingLimits {
    pub states: usize,
    pub edges: usize,
    pub work: u64,
}

impl ListingLimits {
    pub fn of(program: &Program, packer: &Packer) -> Self {
        let capacity = program.capacity;
        let states = match has_reals(program) {
            true => capacity.scaled(Quota::States, MOST_STATES_WITH_REALS) as usize,
            false => capacity.of(Quota::States) * WORDS_OF_A_STATE / packer.words().max(WORDS_OF_A_STATE),
        };
        let work = capacity.scaled(Quota::States, MOST_WORK).max(capacity.scaled(Quota::Edges, MOST_WORK));
        Self { states, edges: capacity.of(Quota::Edges), work }
    }
}

pub(super) fn has_reals(program: &Program) -> bool {
    program.slots.iter().any(|slot| slot.kind == Type::Real)
}
