//! Sensing less by remembering: where an action has always led from one state to one other, there is no need to look.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::State;
use crate::random::Stream;
use crate::stored::{ANY, Restored, Stored};

/// How often a step must have gone one way, and never another, to be trusted.
const CONFIRMATIONS: u32 = 20;
/// While learning it still looks this often, or a wrong expectation would never be found out.
const CHECKING_RATE: f64 = 0.25;

/// By state and choice: the state that followed and how often, or `None` once two have.
#[derive(Clone, Default)]
pub(super) struct Expectations(FxHashMap<(State, usize), Option<(State, u32)>>);

impl Expectations {
    pub fn trusted(&self, after: (State, usize), learning: bool, stream: &mut Stream) -> Option<State> {
        let (state, times) = (*self.0.get(&after)?)?;
        (times >= CONFIRMATIONS && !(learning && stream.coin(CHECKING_RATE))).then_some(state)
    }

    pub fn confirm(&mut self, after: (State, usize), state: State) {
        let expected = self.0.entry(after).or_insert(Some((state, 0)));
        *expected = expected.filter(|(usual, _)| *usual == state).map(|(_, times)| (state, times.saturating_add(1)));
    }

    /// Only those that are trusted.
    pub fn store(&self, stored: &mut Stored) {
        let trusted = self.0.iter().filter_map(|(&(state, choice), expected)| {
            expected.filter(|(_, times)| *times >= CONFIRMATIONS).map(|(next, _)| [state, choice as State, next])
        });
        stored.put_rows("expectations", trusted.collect::<BTreeSet<_>>());
    }

    pub fn restore(&mut self, stored: &Stored) -> Restored {
        for [state, choice, next] in stored.positions("expectations", [ANY; 3])? {
            self.0.insert((state as State, choice), Some((next as State, CONFIRMATIONS)));
        }
        Ok(())
    }

    /// A split changes what the states mean.
    pub fn forget(&mut self) {
        self.0.clear();
    }
}
