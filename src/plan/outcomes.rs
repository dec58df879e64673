//! Sums and walks over a model's outcomes.

use crate::model::{Outcome, Pomdp};

/// The largest expected reward or cost of one step.
pub(crate) fn largest_reward(pomdp: &Pomdp) -> f64 {
    pomdp.transitions.iter().fold(0.0, |largest, row| expected_reward(row).abs().max(largest))
}

pub(super) fn possible(outcomes: &[Outcome]) -> impl Iterator<Item = &Outcome> {
    outcomes.iter().filter(|outcome| outcome.probability > 0.0)
}

/// The mean of `value` over the states that `outcomes` lead to.
#[inline]
pub(super) fn mean(outcomes: &[Outcome], value: impl Fn(usize) -> f64) -> f64 {
    possible(outcomes).fold(0.0, |sum, outcome| sum + outcome.probability * value(outcome.next as usize))
}

/// A fair bet is worth exactly 0, or rounding would make it an endless source of reward at discount 1.
pub(super) fn expected_reward(outcomes: &[Outcome]) -> f64 {
    let shares = || possible(outcomes).map(|outcome| outcome.probability * outcome.reward);
    let (sum, size) = (shares().sum::<f64>(), shares().map(f64::abs).sum::<f64>());
    if sum.abs() < 4.0 * f64::EPSILON * size { 0.0 } else { sum }
}

/// For each state, the most steps that can come before it. Gives nothing if a state can recur.
pub(super) fn depths(pomdp: &Pomdp) -> Option<Vec<u32>> {
    let successors = |state: usize| {
        let outcomes = (0..pomdp.actions.len()).flat_map(move |action| possible(pomdp.outcomes(state, action)));
        outcomes.map(|outcome| outcome.next as usize)
    };
    let (mut entries, mut depths) = (vec![0_usize; pomdp.states.len()], vec![0; pomdp.states.len()]);
    (0..entries.len()).flat_map(successors).for_each(|next| entries[next] += 1);
    let mut ready: Vec<usize> = (0..entries.len()).filter(|&state| entries[state] == 0).collect();
    while let Some(state) = ready.pop() {
        for next in successors(state) {
            (entries[next], depths[next]) = (entries[next] - 1, depths[next].max(depths[state] + 1));
            ready.extend((entries[next] == 0).then_some(next));
        }
    }
    entries.iter().all(|count| *count == 0).then_some(depths)
}
