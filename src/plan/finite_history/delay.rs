//! How long a policy works before it is first paid.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::model::{Outcome, Pomdp};
use crate::plan::belief::dot;
use crate::plan::budget::Budget;
use crate::plan::markov::Chain;
use crate::plan::outcomes::possible;
use crate::plan::policy::{Policy, edge};

const ALLOWANCE: u64 = 500_000_000;

/// The mean number of steps up to and including the first positive reward, over the episodes that have one.
/// It is infinite if none has, and `None` if the answer takes too long to find.
pub(crate) fn payoff_delay(pomdp: &Pomdp, policy: &Policy, effort: f64) -> Option<f64> {
    let budget = &mut Budget::new((ALLOWANCE as f64 * effort) as u64);
    let mut pairs = Pairs { pomdp, known: IndexSet::default(), onward: Vec::new() };
    for outcome in possible(&pomdp.start) {
        pairs.follow(outcome, 1.0, &policy.start, 0, budget);
        budget.check()?;
    }
    let start = std::mem::take(&mut pairs.onward);

    let (mut chain, mut paid_now) = (Chain::default(), Vec::new());
    while let Some(&(state, node)) = pairs.known.get_index(paid_now.len()) {
        let chosen = policy.graph.actions[node as usize].map(|action| action as usize);
        let actions = chosen.map_or(0..pomdp.actions.len(), |action| action..action + 1);
        let (share, mut paid, mut ended) = (1.0 / actions.len() as f64, 0.0, 0.0);
        for outcome in actions.flat_map(|action| possible(pomdp.outcomes(state as usize, action))) {
            if outcome.reward > 0.0 {
                paid += share * outcome.probability;
            } else {
                ended += pairs.follow(outcome, share, &policy.graph.edges[node as usize], node, budget);
            }
        }
        budget.spend(100 + 50 * pairs.onward.len());
        budget.check()?;
        chain.push(pairs.onward.drain(..), paid + ended);
        paid_now.push(paid);
    }
    // A step counts towards the delay in so far as a payment is still to come.
    let solved = chain.solve(budget)?;
    let paid_ever = solved.totals(&paid_now, budget)?;
    let steps = solved.totals(&paid_ever, budget)?;
    let chance = dot(&start, &paid_ever);
    Some(if chance > 0.0 { dot(&start, &steps) / chance } else { f64::INFINITY })
}

/// The pairs of a state and a node that can come before any payment.
struct Pairs<'a> {
    pomdp: &'a Pomdp,
    known: IndexSet<(u32, u32), FxBuildHasher>,
    onward: Vec<(u32, f64)>,
}

impl Pairs<'_> {
    /// Adds to `onward` the pairs that an outcome leads to, and gives the chance that it ends the episode instead.
    fn follow(&mut self, outcome: &Outcome, share: f64, edges: &[(u32, u32)], node: u32, budget: &mut Budget) -> f64 {
        let weight = share * outcome.probability;
        if self.pomdp.terminal[outcome.next as usize] {
            return weight;
        }
        let first = self.onward.len();
        for &(observation, chance) in &self.pomdp.emissions[outcome.emission as usize] {
            budget.spend(25);
            if weight * chance > 0.0 {
                let pair = self.known.insert_full((outcome.next, edge(edges, observation).unwrap_or(node))).0 as u32;
                match self.onward[first..].last_mut() {
                    Some(last) if last.0 == pair => last.1 += weight * chance,
                    _ => self.onward.push((pair, weight * chance)),
                }
            }
        }
        0.0
    }
}
