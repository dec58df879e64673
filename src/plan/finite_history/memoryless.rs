//! The best that can be done on the current observation alone.
//!
//! The best deterministic policy is NP-hard to find (Littman, 1994), and a stochastic one may be much better (Singh,
//! Jaakkola and Jordan, 1994). We search for the first by branch and bound, and for the second by gradient ascent.

use super::evaluate::Gradient;
use super::policy_search::{PolicySearch, just_above};
use super::window_model::{ContextPolicy, WindowModel};
use super::window_policy::WindowPolicy;
use crate::model::Pomdp;
use crate::plan::belief::argmax;
use crate::plan::budget::{Budget, allowance_with};
use crate::plan::fully_observed::{FullyObserved, largest};
use crate::plan::outcomes::possible;
use crate::random::{Purpose, Stream};

/// For each of the two searches, on a small model.
pub(in crate::plan) const MEMORYLESS_WORK: u64 = 60_000_000;

const RESTARTS: u64 = 12;
const STEPS_PER_ASCENT: usize = 200;
const LEAST_STEP_SIZE: f64 = 1e-4;
/// An ascent from the best deterministic policy starts with about these odds on its actions.
const FAVOUR: f64 = 9.0;
/// The standard deviation of the log-odds of a random start.
const START_SPREAD: f64 = 1.5;
/// The least odds of an action against the likeliest.
const LEAST_ODDS: f64 = 1e-9;

pub(crate) struct Memoryless {
    /// The best deterministic policy found: an action for each observation.
    pub policy: Vec<u32>,
    /// Its value. `None` if none was found with a bounded value.
    pub deterministic: Option<f64>,
    /// Whether no deterministic policy is better.
    pub is_exact: bool,
    /// The value of the best policy found, stochastic or not. Others may be better.
    pub stochastic: Option<f64>,
    /// That policy: a probability for each observation and action.
    pub chances: Vec<f64>,
}

pub(crate) fn best_memoryless(pomdp: &Pomdp, mdp: &FullyObserved, effort: f64) -> Memoryless {
    search_memoryless(pomdp, mdp, Budget::new(allowance_with(pomdp, MEMORYLESS_WORK, effort)))
}

/// Each of the two searches gets a budget like this one.
pub(in crate::plan) fn search_memoryless(pomdp: &Pomdp, mdp: &FullyObserved, each: Budget) -> Memoryless {
    let allowance = each.left();
    let enough = -just_above(-mdp.value);

    let guess = WindowPolicy::memoryless(first_guess(pomdp, mdp));
    let mut search = PolicySearch::new(WindowModel::new(pomdp, 0, &guess), mdp, f64::NEG_INFINITY);
    let budget = &mut each.clone();
    budget.lend(allowance / 2, |budget| {
        let constants = (0..pomdp.actions.len() as u32).map(|action| vec![action; pomdp.observations.len()]);
        [Vec::new()].into_iter().chain(constants).try_for_each(|actions| search.offer(&actions, budget).map(drop))
    });
    let is_exact = search.maximise(enough, budget);
    let found = guess.extended(0, search.choices());
    let policy: Vec<u32> = (0..pomdp.observations.len() as u32).map(|seen| found.action(&[], seen)).collect();

    let chances = sure_chances(&policy, pomdp.actions.len());
    let mut ascent = GradientAscent { model: search.model, best: search.value, chances };
    let budget = &mut each.clone();
    for restart in 0..RESTARTS {
        let start = starting_point(restart, &policy, pomdp.actions.len());
        budget.spend(10 * start.len());
        if ascent.best >= enough || budget.check().is_none() {
            break;
        }
        budget.lend(allowance / 2, |budget| ascent.ascend(start, budget));
    }
    let bounded = |value: f64| Some(value).filter(|value| value.is_finite());
    Memoryless {
        policy,
        deterministic: bounded(search.value),
        is_exact,
        stochastic: bounded(ascent.best),
        chances: ascent.chances,
    }
}

/// A deterministic policy, as a probability for each observation and action.
pub(crate) fn sure_chances(policy: &[u32], actions: usize) -> Vec<f64> {
    policy.iter().flat_map(|&chosen| (0..actions as u32).map(move |action| f64::from(action == chosen))).collect()
}

/// For each observation, the action that would do best over the states that show it, were they in view afterwards.
fn first_guess(pomdp: &Pomdp, mdp: &FullyObserved) -> Vec<u32> {
    let actions = pomdp.actions.len();
    let add = |sums: &mut [f64], row: u32, weight: f64, values: &[f64]| {
        sums[row as usize * actions..].iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
    };
    let mut by_emission = vec![0.0; pomdp.emissions.len() * actions];
    for outcome in pomdp.transitions.iter().chain([&pomdp.start[..]]).flat_map(possible) {
        add(&mut by_emission, outcome.emission, outcome.probability, mdp.action_values(outcome.next as usize));
    }
    let mut by_observation = vec![0.0; pomdp.observations.len() * actions];
    for (emission, values) in pomdp.emissions.iter().zip(by_emission.chunks(actions)) {
        emission.iter().for_each(|&(observation, chance)| add(&mut by_observation, observation, chance, values));
    }
    by_observation.chunks(actions).map(|values| argmax(values) as u32).collect()
}

/// The random policy, then the best deterministic one with some randomness, then policies drawn at random.
fn starting_point(restart: u64, deterministic: &[u32], actions: usize) -> Vec<f64> {
    let mut stream = Stream::numbered(0, Purpose::Search, restart);
    let mut weight = |is_chosen: bool| match restart {
        0 => 1.0,
        1 => 1.0 + FAVOUR * actions as f64 * f64::from(is_chosen),
        _ => libm::exp(START_SPREAD * stream.normal()),
    };
    let cells = deterministic.iter().flat_map(|&chosen| (0..actions as u32).map(move |action| action == chosen));
    let mut table: Vec<f64> = cells.map(&mut weight).collect();
    table.chunks_mut(actions).for_each(normalise);
    table
}

/// No action is ruled out altogether, or it could never come back.
fn normalise(row: &mut [f64]) {
    let least = LEAST_ODDS * largest(row);
    row.iter_mut().for_each(|weight| *weight = weight.max(least));
    let total: f64 = row.iter().sum();
    row.iter_mut().for_each(|weight| *weight /= total);
}

/// Exponentiated gradient ascent on the exact value.
struct GradientAscent<'a> {
    model: WindowModel<'a>,
    best: f64,
    /// The policy that is worth `best`.
    chances: Vec<f64>,
}

impl GradientAscent<'_> {
    fn ascend(&mut self, mut table: Vec<f64>, budget: &mut Budget) -> Option<()> {
        let mut gradient = self.evaluate(&table, budget)?;
        let mut step_size = 1.0;
        for _ in 0..STEPS_PER_ASCENT {
            let trial = self.moved(&table, &gradient, step_size)?;
            let there = self.evaluate(&trial, budget)?;
            if there.value > just_above(gradient.value) {
                (table, gradient, step_size) = (trial, there, step_size * 2.0);
            } else if step_size > LEAST_STEP_SIZE {
                step_size /= 4.0;
            } else {
                break;
            }
        }
        Some(())
    }

    fn evaluate(&mut self, table: &[f64], budget: &mut Budget) -> Option<Gradient> {
        budget.spend(1000 + 20 * table.len());
        let gradient = self.model.gradient(ContextPolicy::Stochastic(table), budget)?;
        if gradient.value > just_above(self.best) {
            self.best = gradient.value;
            self.chances.copy_from_slice(table);
        }
        Some(gradient)
    }

    /// Moves each observation's log-odds along its action values, by at most `step_size`. `None` on level ground.
    fn moved(&self, table: &[f64], gradient: &Gradient, step_size: f64) -> Option<Vec<f64>> {
        let actions = self.model.pomdp.actions.len();
        let rows = (0..).zip(gradient.action_values.chunks(actions).zip(&gradient.visits));
        let rows = rows.filter(|(_, (_, visits))| **visits > 0.0);
        let spread = |values: &[f64]| largest(values) - values.iter().copied().fold(f64::INFINITY, f64::min);
        let steepest = rows.clone().map(|(_, (values, visits))| spread(values) / visits).fold(0.0, f64::max);
        if !steepest.is_normal() {
            return None;
        }
        let mut table = table.to_vec();
        for (context, (values, visits)) in rows {
            let row = &mut table[self.model.context(context).1 as usize * actions..][..actions];
            let best = largest(values);
            for (weight, value) in row.iter_mut().zip(values) {
                *weight *= libm::exp(step_size * ((value - best) / visits / steepest));
            }
            normalise(row);
        }
        Some(table)
    }
}
