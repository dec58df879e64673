//! Slow and plain ways to get the values that the planner gets quickly.

use std::collections::BTreeMap;

use crate::model::{Outcome, Pomdp};
use crate::plan::policy::edge;
use crate::plan::{Controller, Policy};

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

/// The optimal value of the first `steps` steps, by trying every action after every history.
pub(super) fn brute_force(pomdp: &Pomdp, steps: u32) -> f64 {
    best_after(pomdp, draws(pomdp, &pomdp.start), steps)
}

fn best_after(pomdp: &Pomdp, arrivals: impl Iterator<Item = (usize, usize, f64)>, steps: u32) -> f64 {
    if steps == 0 {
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
        now + pomdp.discount * best_after(pomdp, next.into_iter(), steps - 1)
    };
    let best = |belief| (0..pomdp.actions.len()).map(|action| value(belief, action)).fold(f64::NEG_INFINITY, f64::max);
    beliefs.values().map(best).sum()
}

/// The expected return of an agent with a finite memory. `action` gives nothing for a random one.
fn expected_return<M: Copy + Ord>(
    pomdp: &Pomdp,
    horizon: Option<u32>,
    start: impl Fn(usize) -> M,
    action: impl Fn(M) -> Option<u32>,
    next: impl Fn(M, usize) -> M,
) -> f64 {
    let mut weights = BTreeMap::<(M, usize), f64>::new();
    draws(pomdp, &pomdp.start).for_each(|(seen, state, p)| *weights.entry((start(seen), state)).or_default() += p);
    let mut total = 0.0;
    for _ in 0..horizon.unwrap_or(5000) {
        for ((memory, state), weight) in std::mem::take(&mut weights).into_iter().filter(|entry| entry.1 > 1e-15) {
            let actions = action(memory).map_or(0..pomdp.actions.len(), |action| action as usize..action as usize + 1);
            let weight = weight / actions.len() as f64;
            for outcomes in actions.map(|action| pomdp.outcomes(state, action)) {
                total += weight * reward(outcomes);
                for (seen, state, p) in draws(pomdp, outcomes) {
                    *weights.entry((next(memory, seen), state)).or_default() += weight * p * pomdp.discount;
                }
            }
        }
    }
    total
}

pub(super) fn policy_value(pomdp: &Pomdp, horizon: Option<u32>, policy: &Policy) -> f64 {
    let (start, next) = (|seen| policy.start(seen), |memory, seen| policy.next(memory, seen));
    expected_return(pomdp, horizon, start, |memory| policy.planned_action(memory), next)
}

pub(super) fn controller_value(pomdp: &Pomdp, horizon: Option<u32>, controller: &Controller) -> f64 {
    let start = |seen| edge(&controller.start, seen as u32).unwrap_or(0) as usize;
    let next = |node: usize, seen| controller.nodes[node].next(seen as u32).unwrap_or(0) as usize;
    expected_return(pomdp, horizon, start, |node| Some(controller.nodes[node].action), next)
}
