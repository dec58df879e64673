//! The best that can be done on the current observation alone.

use super::effort::{Effort, allowance_for};
use super::evaluate::Slopes;
use super::policy_search::{Search, best_action, just_above};
use super::unfolding::{Acting, Unfolding};
use super::window_policy::WindowPolicy;
use crate::model::Pomdp;
use crate::plan::fully_observed::{FullyObserved, largest};
use crate::plan::scope::possible;
use crate::random::{Purpose, Stream};

/// For each of the two searches, on a small model.
const EFFORT: u64 = 60_000_000;

const RESTARTS: u64 = 12;
const STEPS_PER_ASCENT: usize = 200;

pub(crate) struct Memoryless {
    /// The best deterministic policy found: an action for each observation.
    pub policy: Vec<u32>,
    /// Its value. `None` if none was found with a bounded value.
    pub deterministic: Option<f64>,
    /// Whether no deterministic policy is better.
    pub is_exact: bool,
    /// The value of the best policy found, stochastic or not. Others may be better.
    pub stochastic: Option<f64>,
}

pub(crate) fn best_memoryless(pomdp: &Pomdp, ceiling: &FullyObserved) -> Memoryless {
    let allowance = allowance_for(pomdp, EFFORT);
    let enough = -just_above(-ceiling.value);

    let guess = WindowPolicy::memoryless(first_guess(pomdp, ceiling));
    let mut search = Search::new(Unfolding::new(pomdp, 0, &guess), ceiling, f64::NEG_INFINITY);
    let effort = &mut Effort::new(allowance);
    effort.lend(allowance / 2, |effort| {
        let constants = (0..pomdp.actions.len() as u32).map(|action| vec![action; pomdp.observations.len()]);
        [Vec::new()].into_iter().chain(constants).try_for_each(|actions| search.offer(&actions, effort).map(drop))
    });
    let is_exact = search.maximise(enough, effort);
    let found = guess.extended(0, search.choices());
    let policy: Vec<u32> = (0..pomdp.observations.len() as u32).map(|seen| found.action(&[], seen)).collect();

    let mut ascent = Ascent { unfolding: search.unfolding, best: search.value };
    let effort = &mut Effort::new(allowance);
    for restart in 0..RESTARTS {
        let start = starting_point(restart, &policy, pomdp.actions.len());
        effort.spend(10 * start.len());
        if ascent.best >= enough || effort.check().is_none() {
            break;
        }
        effort.lend(allowance / 2, |effort| ascent.ascend(start, effort));
    }
    let bounded = |value: f64| Some(value).filter(|value| value.is_finite());
    Memoryless { policy, deterministic: bounded(search.value), is_exact, stochastic: bounded(ascent.best) }
}

/// For each observation, the action that would do best over the states that show it, were they in view afterwards.
fn first_guess(pomdp: &Pomdp, ceiling: &FullyObserved) -> Vec<u32> {
    let actions = pomdp.actions.len();
    let add = |sums: &mut [f64], row: u32, weight: f64, values: &[f64]| {
        sums[row as usize * actions..].iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
    };
    let mut by_emission = vec![0.0; pomdp.emissions.len() * actions];
    for outcome in pomdp.transitions.iter().chain([&pomdp.start[..]]).flat_map(possible) {
        add(&mut by_emission, outcome.emission, outcome.probability, ceiling.action_values(outcome.next as usize));
    }
    let mut by_observation = vec![0.0; pomdp.observations.len() * actions];
    for (emission, values) in pomdp.emissions.iter().zip(by_emission.chunks(actions)) {
        emission.iter().for_each(|&(observation, chance)| add(&mut by_observation, observation, chance, values));
    }
    by_observation.chunks(actions).map(best_action).collect()
}

/// The random policy, then the best deterministic one made to waver, then policies drawn at random.
fn starting_point(restart: u64, deterministic: &[u32], actions: usize) -> Vec<f64> {
    let mut stream = Stream::numbered(0, Purpose::Search, restart);
    let mut weight = |is_chosen: bool| match restart {
        0 => 1.0,
        1 => 1.0 + 9.0 * actions as f64 * f64::from(is_chosen),
        _ => libm::exp(1.5 * stream.normal()),
    };
    let cells = deterministic.iter().flat_map(|&chosen| (0..actions as u32).map(move |action| action == chosen));
    let mut table: Vec<f64> = cells.map(&mut weight).collect();
    table.chunks_mut(actions).for_each(normalise);
    table
}

/// No action is ruled out altogether, or it could never come back.
fn normalise(row: &mut [f64]) {
    let least = 1e-9 * largest(row);
    row.iter_mut().for_each(|weight| *weight = weight.max(least));
    let total: f64 = row.iter().sum();
    row.iter_mut().for_each(|weight| *weight /= total);
}

/// Exponentiated gradient ascent on the exact value.
struct Ascent<'a> {
    unfolding: Unfolding<'a>,
    best: f64,
}

impl Ascent<'_> {
    fn ascend(&mut self, mut table: Vec<f64>, effort: &mut Effort) -> Option<()> {
        let mut slopes = self.evaluate(&table, effort)?;
        let mut stride = 1.0;
        for _ in 0..STEPS_PER_ASCENT {
            let trial = self.moved(&table, &slopes, stride)?;
            let there = self.evaluate(&trial, effort)?;
            if there.value > just_above(slopes.value) {
                (table, slopes, stride) = (trial, there, stride * 2.0);
            } else if stride > 1e-4 {
                stride /= 4.0;
            } else {
                break;
            }
        }
        Some(())
    }

    fn evaluate(&mut self, table: &[f64], effort: &mut Effort) -> Option<Slopes> {
        effort.spend(1000 + 20 * table.len());
        let slopes = self.unfolding.slopes(Acting::ByChance(table), effort)?;
        if slopes.value > just_above(self.best) {
            self.best = slopes.value;
        }
        Some(slopes)
    }

    /// Moves each observation's log-odds along its action values, by at most `stride`. `None` on level ground.
    fn moved(&self, table: &[f64], slopes: &Slopes, stride: f64) -> Option<Vec<f64>> {
        let actions = self.unfolding.pomdp.actions.len();
        let rows = (0..).zip(slopes.action_values.chunks(actions).zip(&slopes.visits));
        let rows = rows.filter(|(_, (_, visits))| **visits > 0.0);
        let spread = |values: &[f64]| largest(values) - values.iter().copied().fold(f64::INFINITY, f64::min);
        let steepest = rows.clone().map(|(_, (values, visits))| spread(values) / visits).fold(0.0, f64::max);
        if !steepest.is_normal() {
            return None;
        }
        let mut table = table.to_vec();
        for (context, (values, visits)) in rows {
            let row = &mut table[self.unfolding.context(context).1 as usize * actions..][..actions];
            let best = largest(values);
            for (weight, value) in row.iter_mut().zip(values) {
                *weight *= libm::exp(stride * ((value - best) / visits / steepest));
            }
            normalise(row);
        }
        Some(table)
    }
}
