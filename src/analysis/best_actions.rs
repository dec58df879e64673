//! The value and the best actions of each state, for an agent that sees the state.

use super::history::{Reachable, distances};
use crate::model::Pomdp;
use crate::plan::FullyObserved;
use crate::rows::Rows;

/// Values are equal if they differ by this share of the larger, plus a share of the largest of all.
const PRECISION: f64 = 1e-9;
const NOISE: f64 = 1e-12;

pub(super) struct BestActions {
    pub values: Vec<f64>,
    pub actions: Rows<u32>,
    /// The rounding error that the largest value may spread to any other.
    noise: f64,
}

impl BestActions {
    pub fn new(pomdp: &Pomdp, reachable: &Reachable<'_>, mdp: &FullyObserved) -> Self {
        let states = 0..pomdp.states.len();
        let value = |state| mdp.action_values(state).iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let values: Vec<f64> = states.clone().map(value).collect();
        let noise =
            NOISE * values.iter().filter(|value| value.is_finite()).fold(0.0, |most, value| value.abs().max(most));
        let mut best = Self { values, actions: Rows::default(), noise };
        let is_best = |state, action| best.are_equal(mdp.action_values(state)[action], best.values[state]);

        // Without a discount, dawdling is worth as much as getting on, yet an agent that always dawdles is never paid.
        let spent = states.clone().filter(|&state| best.are_equal(best.values[state], 0.0)).map(|state| state as u32);
        let distances = (pomdp.discount == 1.0).then(|| distances(reachable, is_best, spent));
        let gets_on = |state: usize, action| match distances.as_ref().and_then(|all| Some((all, all[state]?))) {
            Some((all, here @ 1..)) => pomdp.outcomes(state, action).iter().any(|outcome| {
                outcome.probability > 0.0 && all[outcome.next as usize].is_some_and(|there| there < here)
            }),
            _ => true,
        };
        let chosen = |state| pomdp.allowed(state).filter(move |&a| is_best(state, a) && gets_on(state, a));
        best.actions = states.map(|state| chosen(state).map(|action| action as u32)).collect();
        best
    }

    pub fn are_equal(&self, a: f64, b: f64) -> bool {
        a == b || (a - b).is_finite() && (a - b).abs() <= PRECISION * a.abs().max(b.abs()) + self.noise
    }
}
