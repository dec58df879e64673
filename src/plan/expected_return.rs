//! The expected return of a policy in episodes of limited length, by moving its distribution forward step by step.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::belief::{dot, mass};
use super::budget::Budget;
use super::length::{EpisodeLength, ReturnRange};
use super::markov;
use super::outcomes::{expected_reward, possible};
use super::policy::{Memory, Policy};
use super::rounding::{RELATIVE_ERROR, without_residue};
use crate::model::{Outcome, Pomdp};
use crate::rows::Rows;

/// A smaller probability is dropped, before it comes near to underflow.
const LEAST_WEIGHT: f64 = 1e-250;

/// A policy whose memories are numbered, as far as they are met. Where it gives nothing, valuing it is given up.
pub(crate) trait Automaton {
    /// The probability of taking an action.
    fn chance(&mut self, memory: u32, action: usize) -> Option<f64>;

    /// Shows `add` each memory that may follow an outcome, with its probability, and gives the work that this took.
    /// There is no `memory` at the start.
    fn follow(&mut self, memory: Option<u32>, outcome: &Outcome, add: &mut dyn FnMut(u32, f64)) -> Option<usize>;
}

/// For a memoryless policy, the emission that it is about to see stands in for a memory.
struct InModel<'a>(&'a Policy, &'a Pomdp);

impl Automaton for InModel<'_> {
    fn chance(&mut self, memory: u32, action: usize) -> Option<f64> {
        let Self(policy, pomdp) = self;
        if policy.chances.is_empty() {
            return Some(policy.chance(Memory(memory), action));
        }
        let emission = pomdp.emissions[memory as usize].iter();
        Some(emission.map(|&(seen, p)| p * policy.chance(policy.start(seen as usize), action)).sum())
    }

    fn follow(&mut self, memory: Option<u32>, outcome: &Outcome, add: &mut dyn FnMut(u32, f64)) -> Option<usize> {
        let Self(policy, pomdp) = self;
        match memory {
            _ if !policy.chances.is_empty() => add(outcome.emission, 1.0),
            Some(node) if policy.graph.edges[node as usize].is_empty() => add(node, 1.0),
            _ => {
                for &(seen, share) in &pomdp.emissions[outcome.emission as usize] {
                    let seen = seen as usize;
                    add(memory.map_or_else(|| policy.start(seen), |memory| policy.next(Memory(memory), seen)).0, share);
                }
            }
        }
        Some(0)
    }
}

/// Bounds on the return, which are equal unless the budget ran out.
pub(super) fn expected_return(
    pomdp: &Pomdp,
    length: EpisodeLength,
    policy: &Policy,
    budget: &mut Budget,
) -> (f64, f64) {
    bound_return(pomdp, length, InModel(policy, pomdp), budget)
}

/// The expected return, unless it takes more than `work` to find, or `stop` says so first.
pub(crate) fn exact_return(
    pomdp: &Pomdp,
    length: EpisodeLength,
    policy: impl Automaton,
    work: u64,
    stop: &dyn Fn() -> bool,
) -> Option<f64> {
    let (lower, upper) = bound_return(pomdp, length.simplified(pomdp), policy, &mut Budget::new(work).until(stop));
    (lower.is_finite() && upper - lower <= RELATIVE_ERROR * lower.abs()).then_some(lower)
}

fn bound_return(pomdp: &Pomdp, length: EpisodeLength, policy: impl Automaton, budget: &mut Budget) -> (f64, f64) {
    let mut chain =
        Chain { pomdp, length, policy, pairs: IndexSet::default(), rewards: Vec::new(), edges: Rows::default() };
    let mut start = Vec::new();
    if possible(&pomdp.start).any(|first| chain.arrive(None, first, 1.0, &mut start, budget).is_none()) {
        return ReturnRange::new(pomdp).within(length.longest(), 1.0);
    }
    if let Some(value) = budget.lend(budget.left() / 2, |budget| chain.value_by_overt_steps(&start, budget)) {
        return (value, value);
    }
    // For each number of overt steps taken, the discounted probability of each pair.
    let mut now: Vec<(u64, Vec<(u32, f64)>)> = vec![(0, start)];
    let (range, mut sums) = (ReturnRange::new(pomdp), Sums::default());
    let (mut earned, mut size) = (0.0, 0.0);
    for step in 0_u64.. {
        now.retain(|(overt, weights)| !weights.is_empty() && !length.is_over(*overt, step - overt));
        let weight = now.iter().flat_map(|(_, weights)| weights).map(|entry| entry.1).sum();
        let (least, most) = range.within(length.longest().map(|longest| longest.saturating_sub(step)), weight);
        if most - least <= f64::EPSILON * size {
            break;
        }
        let mut next: Vec<(u64, Vec<(u32, f64)>)> = Vec::new();
        let before = earned;
        for (overt, weights) in &now {
            let last = weights.iter().map(|entry| entry.0 as usize).max().unwrap_or(0);
            if chain.extend_to(last, budget).is_none() {
                return (before + least, before + most);
            }
            for &(pair, weight) in weights {
                earned += weight * chain.rewards[pair as usize];
                size += weight * chain.rewards[pair as usize].abs();
            }
            for counted in 0..=usize::from(length.counts_kinds()) {
                let count = overt + counted as u64;
                let earlier = next.pop_if(|last| last.0 == count).map_or(Vec::new(), |last| last.1);
                sums.add(&earlier, 1.0);
                for &(pair, weight) in weights {
                    let edges = &chain.edges[2 * pair as usize + counted];
                    sums.add(edges, weight * pomdp.discount);
                    budget.spend(8 + 2 * edges.len());
                }
                budget.spend(100);
                next.push((count, sums.take()));
            }
        }
        now = next;
    }
    let earned = without_residue(earned, size);
    (earned, earned)
}

/// The chain of a policy in a model, built as far as it is needed.
struct Chain<'a, A> {
    pomdp: &'a Pomdp,
    length: EpisodeLength<'a>,
    policy: A,
    /// A state, and the policy's memory.
    pairs: IndexSet<(u32, u32), FxBuildHasher>,
    rewards: Vec<f64>,
    /// Two rows for each pair. The second has the steps that add to a count of overt steps.
    edges: Rows<(u32, f64)>,
}

impl<A: Automaton> Chain<'_, A> {
    /// A quicker way, where the discount leaves nothing to any limit but that on overt steps. The values with one more
    /// such step left are those of a chain of perceptual steps, which stops at the next overt one.
    fn value_by_overt_steps(&mut self, start: &[(u32, f64)], budget: &mut Budget) -> Option<f64> {
        let (discount, others) = (self.pomdp.discount, EpisodeLength { overt_steps: None, ..self.length });
        let weight = others.weight_cut_off(discount);
        let steps = self.length.overt_steps.filter(|_| weight < f64::EPSILON && discount < 1.0)?;
        while self.rewards.len() < self.pairs.len() {
            self.extend_to(self.rewards.len(), budget)?;
        }
        let (mut looking, pairs) = (markov::Chain::default(), 0..self.pairs.len());
        for edges in pairs.clone().map(|pair| &self.edges[2 * pair]) {
            looking.push(edges.iter().copied().filter(|edge| edge.1 > 0.0), (1.0 - mass(edges)).max(0.0));
        }
        let looking = looking.discounted(discount);
        let (solved, mut values) = (looking.solve(budget)?, vec![0.0; pairs.len()]);
        for _ in 0..steps {
            let on_stopping = |pair: usize| self.rewards[pair] + discount * dot(&self.edges[2 * pair + 1], &values);
            let earlier = solved.totals(&pairs.clone().map(on_stopping).collect::<Vec<_>>(), budget)?;
            budget.spend(20 * pairs.len() + 4 * self.edges.items());
            budget.check()?;
            if std::mem::replace(&mut values, earlier) == values {
                break;
            }
        }
        // A value so small that the other limits could matter, or that rounding may have made it, is found the slow way.
        let (least, most) = ReturnRange::new(self.pomdp).within(None, 1.0);
        Some(dot(start, &values)).filter(|value| value.abs() > RELATIVE_ERROR * (most - least))
    }

    fn extend_to(&mut self, last: usize, budget: &mut Budget) -> Option<()> {
        let pomdp = self.pomdp;
        while self.rewards.len() <= last {
            let (state, memory) = self.pairs[self.rewards.len()];
            let (mut reward, mut rows) = (0.0, [Vec::new(), Vec::new()]);
            for action in 0..pomdp.actions.len() {
                let chance = self.policy.chance(memory, action)?;
                let outcomes = if chance > 0.0 { pomdp.outcomes(state as usize, action) } else { &[] };
                reward += chance * expected_reward(outcomes);
                let is_overt = !self.length.is_perceptual(pomdp.taken(state as usize, action));
                let row = &mut rows[usize::from(self.length.counts_kinds() && is_overt)];
                possible(outcomes).try_for_each(|outcome| self.arrive(Some(memory), outcome, chance, row, budget))?;
            }
            budget.spend(100 + 5 * pomdp.actions.len() + 50 * (rows[0].len() + rows[1].len()));
            budget.check()?;
            self.rewards.push(reward);
            rows.into_iter().for_each(|row| self.edges.push(row));
        }
        budget.check()
    }

    /// Adds the pairs that an outcome leads to. There is no `memory` at the start.
    fn arrive(
        &mut self,
        memory: Option<u32>,
        outcome: &Outcome,
        chance: f64,
        row: &mut Vec<(u32, f64)>,
        budget: &mut Budget,
    ) -> Option<()> {
        if self.pomdp.terminal[outcome.next as usize] {
            return Some(());
        }
        let first = row.len();
        let work = self.policy.follow(memory, outcome, &mut |memory, share| {
            let pair = self.pairs.insert_full((outcome.next, memory)).0 as u32;
            match row[first..].last_mut() {
                Some(last) if last.0 == pair => last.1 += chance * outcome.probability * share,
                _ => row.push((pair, chance * outcome.probability * share)),
            }
        })?;
        budget.spend(work);
        if work > 0 { budget.check() } else { Some(()) }
    }
}

/// A sparse vector that is being added up.
#[derive(Default)]
struct Sums {
    dense: Vec<f64>,
    touched: Vec<u32>,
}

impl Sums {
    fn add(&mut self, terms: &[(u32, f64)], factor: f64) {
        for &(index, term) in terms.iter().filter(|(_, term)| factor * term > LEAST_WEIGHT) {
            if self.dense.len() <= index as usize {
                self.dense.resize(index as usize + 1, 0.0);
            }
            if self.dense[index as usize] == 0.0 {
                self.touched.push(index);
            }
            self.dense[index as usize] += factor * term;
        }
    }

    fn take(&mut self) -> Vec<(u32, f64)> {
        self.touched.drain(..).map(|index| (index, std::mem::take(&mut self.dense[index as usize]))).collect()
    }
}
