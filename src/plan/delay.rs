//! How long a controller works before it is first paid.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::controller::Controller;
use super::effort::Effort;
use super::markov::{Chain, dot};
use super::policy::edge;
use super::scope::possible;
use crate::model::{Outcome, Pomdp};

const ALLOWANCE: u64 = 400_000_000;

/// The mean number of steps up to and including the first positive reward, over the episodes that have one.
/// `None` if none has, or the answer takes too long to find.
pub(crate) fn payoff_delay(pomdp: &Pomdp, controller: &Controller) -> Option<f64> {
    let effort = &mut Effort::new(ALLOWANCE);
    let mut pairs = IndexSet::<(u32, u32), FxBuildHasher>::default();
    // Adds the pairs of state and node that an outcome leads to, and gives the chance that it leads to none.
    let follow = |outcome: &Outcome, edges: &[(u32, u32)], pairs: &mut IndexSet<_, _>, onward: &mut Vec<(u32, f64)>| {
        let mut lost = 0.0;
        for &(observation, chance) in &pomdp.emissions[outcome.emission as usize] {
            let chance = outcome.probability * chance;
            match edge(edges, observation).filter(|_| chance > 0.0 && !pomdp.terminal[outcome.next as usize]) {
                Some(node) => onward.push((pairs.insert_full((outcome.next, node)).0 as u32, chance)),
                None => lost += chance,
            }
        }
        lost
    };
    let mut start = Vec::new();
    possible(&pomdp.start).for_each(|outcome| _ = follow(outcome, &controller.start, &mut pairs, &mut start));

    let (mut chain, mut paid_now, mut onward) = (Chain::default(), Vec::new(), Vec::new());
    while let Some(&(state, node)) = pairs.get_index(paid_now.len()) {
        let node = &controller.nodes[node as usize];
        let (mut paid, mut lost) = (0.0, 0.0);
        for outcome in possible(pomdp.outcomes(state as usize, node.action as usize)) {
            if outcome.reward > 0.0 {
                paid += outcome.probability;
            } else {
                lost += follow(outcome, &node.edges, &mut pairs, &mut onward);
            }
        }
        effort.spend(100 + 40 * onward.len());
        effort.check()?;
        chain.push(onward.drain(..), paid + lost);
        paid_now.push(paid);
    }
    // A step counts towards the delay in so far as a payment is still to come.
    let solved = chain.solve(effort)?;
    let paid_ever = solved.totals(&paid_now, effort)?;
    let steps = solved.totals(&paid_ever, effort)?;
    Some(dot(&start, &steps) / dot(&start, &paid_ever)).filter(|delay| delay.is_finite())
}
