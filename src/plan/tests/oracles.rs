//! Slow and plain ways to get the values that the planner gets quickly.

use std::collections::BTreeMap;

use crate::model::{Outcome, Pomdp};
use crate::plan::policy::edge;
use crate::plan::{Controller, EpisodeLength, Policy};

/// Each `(observation, next state, probability)` that some outcomes give.
fn draws<'a>(pomdp: &'a Pomdp, outcomes: &'a [Outcome]) -> impl Iterator<Item = (usize, usize, f64)> {
    let each = |outcome: &'a Outcome| {
        let row = pomdp.emissions[outcome.emission as usize].iter();
        row.map(|&(seen, p)| (seen as usize, outcome.next as usize, p * outcome.probability))
    };
    outcomes.iter().flat_map(each).filter(|draw| draw.2 > 0.0)
}

fn reward(outcomes: &[Outcome]) -> f64 {
    outcomes.iter().map(|outcome| outcome.probability * outcome.reward).sum()
}

/// How many overt and perceptual steps have been taken.
type Counts = [u64; 2];

fn after(length: EpisodeLength, [overt, looks]: Counts, action: usize) -> Counts {
    if length.perceptual.get(action) == Some(&true) { [overt, looks + 1] } else { [overt + 1, looks] }
}

fn is_over(length: EpisodeLength, [overt, looks]: Counts) -> bool {
    let reached = |limit: Option<u64>, count| limit.is_some_and(|limit| count >= limit);
    reached(length.steps, overt + looks)
        || reached(length.overt_steps, overt)
        || reached(length.perceptual_steps, looks)
}

/// The optimal value of the first `steps` steps, by trying every action after every history.
pub(in crate::plan) fn brute_force(pomdp: &Pomdp, steps: u32) -> f64 {
    brute_force_within(pomdp, EpisodeLength::steps(Some(steps.into())))
}

pub(super) fn brute_force_within(pomdp: &Pomdp, length: EpisodeLength) -> f64 {
    best_after(pomdp, draws(pomdp, &pomdp.start), length, [0; 2])
}

fn best_after(
    pomdp: &Pomdp,
    arrivals: impl Iterator<Item = (usize, usize, f64)>,
    length: EpisodeLength,
    counts: Counts,
) -> f64 {
    if is_over(length, counts) {
        return 0.0;
    }
    let mut beliefs = BTreeMap::<usize, BTreeMap<usize, f64>>::new();
    arrivals.for_each(|(seen, state, p)| *beliefs.entry(seen).or_default().entry(state).or_default() += p);
    let value = |belief: &BTreeMap<usize, f64>, action| {
        let (mut now, mut next) = (0.0, Vec::new());
        for (&state, weight) in belief {
            now += weight * reward(pomdp.outcomes(state, action));
            next.extend(draws(pomdp, pomdp.outcomes(state, action)).map(|(seen, state, p)| (seen, state, p * weight)));
        }
        now + pomdp.discount * best_after(pomdp, next.into_iter(), length, after(length, counts, action))
    };
    let best = |belief| (0..pomdp.actions.len()).map(|action| value(belief, action)).fold(f64::NEG_INFINITY, f64::max);
    beliefs.values().map(best).sum()
}

/// The expected return of an agent with a finite memory, over 5000 steps at most.
pub(super) fn expected_return<M: Copy + Ord>(
    pomdp: &Pomdp,
    length: EpisodeLength,
    start: impl Fn(usize) -> M,
    chance: impl Fn(M, usize) -> f64,
    next: impl Fn(M, usize) -> M,
) -> f64 {
    let mut weights = BTreeMap::<(M, usize, Counts), f64>::new();
    draws(pomdp, &pomdp.start)
        .for_each(|(seen, state, p)| *weights.entry((start(seen), state, [0; 2])).or_default() += p);
    let mut total = 0.0;
    for _ in 0..5000 {
        let going_on =
            std::mem::take(&mut weights).into_iter().filter(|(key, p)| *p > 1e-15 && !is_over(length, key.2));
        for ((memory, state, counts), weight) in going_on {
            for action in (0..pomdp.actions.len()).filter(|&action| chance(memory, action) > 0.0) {
                let (weight, outcomes) = (weight * chance(memory, action), pomdp.outcomes(state, action));
                total += weight * reward(outcomes);
                for (seen, state, p) in draws(pomdp, outcomes) {
                    let key = (next(memory, seen), state, after(length, counts, action));
                    *weights.entry(key).or_default() += weight * p * pomdp.discount;
                }
            }
        }
    }
    total
}

pub(super) fn policy_value(pomdp: &Pomdp, horizon: Option<u32>, policy: &Policy) -> f64 {
    policy_value_within(pomdp, EpisodeLength::steps(horizon.map(u64::from)), policy)
}

pub(super) fn policy_value_within(pomdp: &Pomdp, length: EpisodeLength, policy: &Policy) -> f64 {
    let (start, next) = (|seen| policy.start(seen), |memory, seen| policy.next(memory, seen));
    expected_return(pomdp, length, start, |memory, action| policy.chance(memory, action), next)
}

pub(super) fn controller_value(pomdp: &Pomdp, horizon: Option<u32>, controller: &Controller) -> f64 {
    let start = |seen| edge(&controller.start, seen as u32).unwrap_or(0) as usize;
    let next = |node: usize, seen| controller.nodes[node].next(seen as u32).unwrap_or(0) as usize;
    let chance = |node: usize, action| f64::from(controller.nodes[node].action as usize == action);
    expected_return(pomdp, EpisodeLength::steps(horizon.map(u64::from)), start, chance, next)
}
