//! The exact values of given policies.

use super::window_model::{ContextPolicy, WindowModel};
use super::window_policy::WindowPolicy;
use crate::model::{Outcome, Pomdp};
use crate::plan::belief::{ROUNDING, argmax, dot};
use crate::plan::budget::Budget;
use crate::plan::markov::Chain;
use crate::plan::outcomes::{expected_reward, largest_reward, mean, possible};
use crate::plan::rounding::{RELATIVE_ERROR, without_residue};

const ALLOWANCE: u64 = 2_000_000_000;

/// The value of choosing every allowed action with equal chance. `None` if it is unbounded, or takes too long to find.
pub(crate) fn random_value(pomdp: &Pomdp) -> Option<f64> {
    random_total(pomdp).filter(|value| value.is_finite())
}

/// As `random_value`, but it may be infinite, or not a number if the return has no limit.
pub(crate) fn random_total(pomdp: &Pomdp) -> Option<f64> {
    let (budget, (chain, rewards)) = (&mut Budget::new(ALLOWANCE), chain_of(pomdp, &vec![None; pomdp.states.len()]));
    let solved = chain.solve(budget)?;
    let mut from_start = |rewards: &[f64]| solved.totals(rewards, budget).map(|all| mean(&pomdp.start, |s| all[s]));
    let value = from_start(&rewards)?;
    if value.abs() > RELATIVE_ERROR * largest_reward(pomdp) {
        return Some(value);
    }
    let size = |rows: &[f64]| rows.iter().map(|reward| reward.abs()).sum::<f64>() / rows.len() as f64;
    let by_action: Vec<f64> = pomdp.transitions.iter().map(expected_reward).collect();
    let sizes: Vec<f64> = by_action.chunks(pomdp.actions.len().max(1)).map(size).collect();
    Some(without_residue(value, from_start(&sizes).unwrap_or(0.0)))
}

/// The optimal value of each state and action with the state in view, by policy iteration.
/// Unlike value iteration, it is not slowed by a loop that is left only very rarely.
pub(crate) fn policy_iteration_values(pomdp: &Pomdp) -> Option<Vec<f64>> {
    let budget = &mut Budget::new(ALLOWANCE / 2);
    // The random policy ends episodes if any does, and no improvement on it fails to.
    let mut policy = vec![None; pomdp.states.len()];
    loop {
        let values = state_values(pomdp, &policy, budget)?;
        let worth = |row: &[Outcome]| expected_reward(row) + pomdp.discount * mean(row, |next| values[next]);
        let table: Vec<f64> = pomdp.transitions.iter().map(worth).collect();
        budget.spend(pomdp.transitions.iter().map(|row| 10 + 4 * row.len()).sum());
        let mut is_stable = true;
        for ((row, value), action) in table.chunks(pomdp.actions.len()).zip(values).zip(&mut policy) {
            let best = argmax(row);
            if row[best] > value + ROUNDING * value.abs() && *action != Some(best) {
                (*action, is_stable) = (Some(best), false);
            }
        }
        if is_stable {
            return table.iter().all(|value| value.is_finite()).then_some(table);
        }
    }
}

/// `policy` has an action for each state, or none where it acts at random.
pub(in crate::plan) fn state_values(pomdp: &Pomdp, policy: &[Option<usize>], budget: &mut Budget) -> Option<Vec<f64>> {
    let (chain, rewards) = chain_of(pomdp, policy);
    chain.solve(budget)?.totals(&rewards, budget)
}

/// The discounted chain of such a policy, and its rewards.
fn chain_of(pomdp: &Pomdp, policy: &[Option<usize>]) -> (Chain, Vec<f64>) {
    let (mut chain, mut rewards) = (Chain::default(), Vec::new());
    for (state, chosen) in policy.iter().enumerate() {
        let actions = chosen.map_or(0..pomdp.actions.len(), |action| action..action + 1);
        let actions = actions.filter(|action| chosen.is_some() || pomdp.allows(state, *action));
        let (share, rows) = (1.0 / actions.clone().count() as f64, actions.map(|action| pomdp.outcomes(state, action)));
        let edges = rows.clone().flat_map(possible).map(|outcome| (outcome.next, share * outcome.probability));
        chain.push(edges, f64::from(pomdp.terminal[state]));
        rewards.push(share * rows.map(expected_reward).sum::<f64>());
    }
    (chain.discounted(pomdp.discount), rewards)
}

/// What comes of following a stochastic memoryless policy for many episodes.
pub(crate) struct MemorylessEvaluation {
    pub value: f64,
    /// For each observation, the states in which it is made and the share of each.
    pub states_behind: Vec<Vec<(u32, f64)>>,
    /// For each observation and action, the mean return that follows. It may be unbounded at discount 1.
    pub returns: Vec<f64>,
}

/// `policy` has a probability for each observation and action. `None` if the answer takes too long to find.
pub(crate) fn evaluate_memoryless(pomdp: &Pomdp, policy: &[f64]) -> Option<MemorylessEvaluation> {
    let budget = &mut Budget::new(ALLOWANCE / 2);
    let (actions, observations) = (pomdp.actions.len(), pomdp.observations.len());
    let unused = WindowPolicy::memoryless(vec![0; observations]);
    let mut model = WindowModel::new(pomdp, 0, &unused);
    let mut induced = model.induce(ContextPolicy::Stochastic(policy), true, budget)?;
    let values = induced.chain.discounted(pomdp.discount).solve(budget)?.totals(&induced.rewards, budget)?;
    let visits = std::mem::take(&mut induced.chain).barely_stopping().solve(budget)?.visits(&induced.start, budget)?;
    let sums = model.action_values(&induced, &values, &visits, budget)?;

    let mut states_behind = vec![Vec::new(); observations];
    for (place, visits) in visits[..induced.reached].iter().enumerate() {
        let (state, context_chances) = model.at(place);
        for (context, chance) in context_chances.iter().filter(|(_, chance)| visits * chance > 0.0) {
            states_behind[model.context(*context).1 as usize].push((state as u32, visits * chance));
        }
    }
    let mut returns = vec![0.0; observations * actions];
    for (context, sums) in (0..).zip(sums.chunks(actions)) {
        let observation = model.context(context).1 as usize;
        let states = &mut states_behind[observation];
        let total: f64 = states.iter().map(|(_, visits)| visits).sum();
        states.iter_mut().for_each(|(_, visits)| *visits /= total);
        returns[observation * actions..].iter_mut().zip(sums).for_each(|(mean, sum)| *mean = sum / total);
    }
    Some(MemorylessEvaluation { value: dot(&induced.start, &values), states_behind, returns })
}

/// A policy's value, and which way to change it.
pub(super) struct Gradient {
    pub value: f64,
    /// The discounted visits to each context.
    pub visits: Vec<f64>,
    /// For each context and action, the sum over those visits of the value of taking that action once.
    pub action_values: Vec<f64>,
}

impl WindowModel<'_> {
    pub fn value(&mut self, policy: ContextPolicy<'_>, budget: &mut Budget) -> Option<f64> {
        let induced = self.induce(policy, false, budget)?;
        let values = induced.chain.discounted(self.pomdp.discount).solve(budget)?.totals(&induced.rewards, budget)?;
        Some(dot(&induced.start, &values))
    }

    pub fn gradient(&mut self, policy: ContextPolicy<'_>, budget: &mut Budget) -> Option<Gradient> {
        let induced = self.induce(policy, true, budget)?;
        let chain = induced.chain.discounted(self.pomdp.discount);
        let solved = chain.solve(budget)?;
        let (values, by_place) = (solved.totals(&induced.rewards, budget)?, solved.visits(&induced.start, budget)?);
        let mut visits = vec![0.0; self.context_count()];
        for (place, mass) in by_place[..induced.reached].iter().enumerate() {
            self.at(place).1.iter().for_each(|&(context, chance)| visits[context as usize] += mass * chance);
        }
        let action_values = self.action_values(&induced, &values, &by_place, budget)?;
        Some(Gradient { value: dot(&induced.start, &values), visits, action_values })
    }
}
