//! An upper bound on the value of every stochastic memoryless policy.
//!
//! This is parameter lifting (Quatmann, Dehnert, Jansen, Junges and Katoen, 2016). Hold the policy's probabilities to a
//! box, but let each state choose its own within it. That is an MDP, whose value bounds every policy in the box. Branch
//! and bound then splits the box with the highest bound. We split where the states disagree most. On an
//! observation that no episode makes twice the value is linear, so there only sure choices are tried.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::model::{Outcome, Pomdp};
use crate::plan::belief::dot;
use crate::plan::budget::{Budget, allowance_with};
use crate::plan::fully_observed::{FullyObserved, largest};
use crate::plan::monitor::Monitor;
use crate::plan::outcomes::{expected_reward, possible};
use crate::plan::rounding::{CANCELLED, RELATIVE_ERROR};
use crate::plan::value_iteration::ValueIteration;
use crate::rows::Rows;

/// On a small model.
pub(in crate::plan) const LIFTING_WORK: u64 = 20_000_000;
/// A box is valued to this share of its parent's gap, or for so many sweeps.
const TOLERANCE: f64 = 0.02;
const MOST_SWEEPS: u64 = 200;
/// A sweep cannot be left half done, so none is begun if it would take this many times the budget.
const MOST_OVERRUN: u64 = 2;
/// Visits only choose where to split, so they may be rough.
const VISITING_SWEEPS: usize = 8;

/// Which memoryless policies are bounded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Choices {
    Stochastic,
    Deterministic,
}

/// An upper bound on the value of every memoryless policy. It is not narrowed once it comes to `enough`.
pub(crate) fn bound_memoryless(pomdp: &Pomdp, mdp: &FullyObserved, enough: f64, effort: f64) -> f64 {
    let budget = &mut Budget::new(allowance_with(pomdp, LIFTING_WORK, effort));
    memoryless_upper_bound(pomdp, mdp, Choices::Stochastic, enough, budget)
}

pub(in crate::plan) fn memoryless_upper_bound(
    pomdp: &Pomdp,
    mdp: &FullyObserved,
    choices: Choices,
    found: f64,
    budget: &mut Budget,
) -> f64 {
    let lifted = Lifted::new(pomdp);
    if lifted.sweep_work as u64 / MOST_OVERRUN > budget.left() {
        return mdp.value;
    }
    let values = lifted.arrivals.iter().map(|&(state, _)| largest(mdp.action_values(state as usize))).collect();
    let ranges = vec![[0.0, 1.0]; pomdp.observations.len() * pomdp.actions.len()];
    let mut regions = BinaryHeap::from([Region { bound: mdp.value, ranges, values }]);
    let enough = found + (RELATIVE_ERROR * found.abs() / 2.0).max(CANCELLED * mdp.value.abs() / 1e3);
    // The highest bound among the boxes that are done with.
    let mut settled = f64::NEG_INFINITY;
    let mut recurring = vec![None; pomdp.observations.len()];
    while let Some(region) = regions.pop() {
        let goes_on = found.is_finite() && region.bound > enough && budget.check().is_some();
        let Some(cell) = goes_on.then(|| lifted.most_disputed(&region, budget)).flatten() else {
            return region.bound.max(settled);
        };
        let observation = cell / pomdp.actions.len();
        let recurs = choices == Choices::Stochastic
            && *recurring[observation].get_or_insert_with(|| lifted.can_recur(observation as u32, budget));
        for side in 0..2 {
            let cut =
                if recurs { f64::midpoint(region.ranges[cell][0], region.ranges[cell][1]) } else { [1.0, 0.0][side] };
            let mut half = region.narrowed(cell, side, cut, pomdp.actions.len());
            lifted.evaluate(&mut half, TOLERANCE * (region.bound - found), budget);
            if half.bound > enough { regions.push(half) } else { settled = settled.max(half.bound) }
        }
    }
    settled
}

/// A box of policies.
struct Region {
    bound: f64,
    /// The least and the most probability, for each observation and action.
    ranges: Vec<[f64; 2]>,
    /// For each arrival, a bound on its value under any policy in the box.
    values: Vec<f64>,
}

impl Region {
    /// Moves one end of a range, and narrows the other actions' ranges to what a sum of 1 leaves them.
    fn narrowed(&self, cell: usize, side: usize, cut: f64, actions: usize) -> Self {
        let mut ranges = self.ranges.clone();
        ranges[cell][side] = cut;
        let row = &mut ranges[cell - cell % actions..][..actions];
        let [least, most] = [0, 1].map(|end| row.iter().map(|range| range[end]).sum::<f64>());
        for range in row {
            *range = [range[0].max(1.0 - (most - range[1])), range[1].min(1.0 - (least - range[0]))];
        }
        Self { bound: self.bound, ranges, values: self.values.clone() }
    }
}

impl Ord for Region {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bound.total_cmp(&other.bound)
    }
}

impl PartialOrd for Region {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Region {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Region {}

/// The model over *arrivals*: pairs of a state and the emission that is about to be seen in it.
struct Lifted<'a> {
    pomdp: &'a Pomdp,
    /// In order, and without endings.
    arrivals: Vec<(u32, u32)>,
    start: Vec<(u32, f64)>,
    /// For each state and action.
    rewards: Vec<f64>,
    steps: Rows<(u32, f64)>,
    /// The work of one pass over all of it.
    sweep_work: usize,
}

/// The action values of one state, and the best mixture of them within a box.
#[derive(Default)]
struct Chooser {
    state: Option<u32>,
    values: Vec<f64>,
    best_first: Vec<usize>,
    chances: Vec<f64>,
}

impl Chooser {
    fn rank(&mut self, values: impl Iterator<Item = f64>) {
        self.values.clear();
        self.values.extend(values);
        self.best_first.clear();
        self.best_first.extend(0..self.values.len());
        self.best_first.sort_by(|&a, &b| self.values[b].total_cmp(&self.values[a]));
    }

    /// Sets `chances`, and gives their value.
    fn choose(&mut self, ranges: &[[f64; 2]], observation: u32) -> f64 {
        let ranges = &ranges[observation as usize * self.values.len()..][..self.values.len()];
        let (mut left, mut value) = (1.0 - ranges.iter().map(|range| range[0]).sum::<f64>(), 0.0);
        self.chances.resize(ranges.len(), 0.0);
        for &action in &self.best_first {
            let extra = left.min(ranges[action][1] - ranges[action][0]);
            (self.chances[action], left) = (ranges[action][0] + extra, left - extra);
            value += if self.chances[action] > 0.0 { self.chances[action] * self.values[action] } else { 0.0 };
        }
        value
    }
}

impl<'a> Lifted<'a> {
    fn new(pomdp: &'a Pomdp) -> Self {
        let going_on = |row: &'a [Outcome]| possible(row).filter(|outcome| !pomdp.terminal[outcome.next as usize]);
        let rows = pomdp.transitions.iter().chain([&pomdp.start[..]]);
        let mut arrivals: Vec<_> = rows.flat_map(going_on).map(|outcome| (outcome.next, outcome.emission)).collect();
        arrivals.sort_unstable();
        arrivals.dedup();
        let number =
            |to: &Outcome| (arrivals.partition_point(|other| *other < (to.next, to.emission)) as u32, to.probability);
        let start = going_on(&pomdp.start).map(number).collect();
        let steps: Rows<_> = pomdp.transitions.iter().map(|row| going_on(row).map(number)).collect();
        let readings: usize = arrivals.iter().map(|arrival| pomdp.emissions[arrival.1 as usize].len()).sum();
        let sweep_work = 10 * steps.len() + steps.items() + (5 + 4 * pomdp.actions.len()) * readings;
        let rewards = pomdp.transitions.iter().map(expected_reward).collect();
        Self { pomdp, arrivals, start, rewards, steps, sweep_work }
    }

    fn choices(&self, state: u32) -> std::ops::Range<usize> {
        state as usize * self.pomdp.actions.len()..(state as usize + 1) * self.pomdp.actions.len()
    }

    /// Whether one episode can make an observation twice.
    fn can_recur(&self, observation: u32, budget: &mut Budget) -> bool {
        let shows = |arrival: &usize| {
            self.pomdp.emissions[self.arrivals[*arrival].1 as usize].iter().any(|entry| entry.0 == observation)
        };
        let mut pending: Vec<usize> = (0..self.arrivals.len()).filter(shows).collect();
        let mut is_left = vec![false; self.pomdp.states.len()];
        let mut is_reached = vec![false; self.arrivals.len()];
        budget.spend(self.sweep_work);
        while let Some(state) = pending.pop().map(|arrival| self.arrivals[arrival].0) {
            if !std::mem::replace(&mut is_left[state as usize], true) {
                let onward = self.choices(state).flat_map(|choice| &self.steps[choice]).map(|step| step.0 as usize);
                pending.extend(onward.filter(|&next| !std::mem::replace(&mut is_reached[next], true)));
            }
        }
        (0..self.arrivals.len()).any(|arrival| is_reached[arrival] && shows(&arrival))
    }

    /// Readies the chooser for an arrival, and gives what may be seen there.
    fn enter(
        &self,
        arrival: usize,
        values: &[f64],
        chooser: &mut Chooser,
    ) -> impl Iterator<Item = &'a (u32, f64)> + use<'a> {
        let (state, emission) = self.arrivals[arrival];
        if chooser.state.replace(state) != Some(state) {
            let value = |choice: usize| self.rewards[choice] + self.pomdp.discount * dot(&self.steps[choice], values);
            chooser.rank(self.choices(state).map(value));
        }
        self.pomdp.emissions[emission as usize].iter().filter(|(_, chance)| *chance > 0.0)
    }

    /// Brings a box's bounds down from its parent's.
    fn evaluate(&self, region: &mut Region, tolerance: f64, budget: &mut Budget) {
        let (discount, monitor, mut chooser) =
            (self.pomdp.discount, &mut Monitor::new(budget.left(), None), Chooser::default());
        let mut values = region.values.clone();
        let iteration = ValueIteration { discount, tolerance, effort: MOST_SWEEPS * self.sweep_work as u64 };
        let errors = iteration.converge(&mut values, monitor, |values, monitor| {
            chooser.state = None;
            for arrival in (0..values.len()).rev() {
                let seen = self.enter(arrival, values, &mut chooser);
                values[arrival] = seen.map(|&(seen, chance)| chance * chooser.choose(&region.ranges, seen)).sum();
            }
            monitor.spend(self.sweep_work);
        });
        // Without a discount nothing is extrapolated, and each sweep turns bounds into bounds.
        let margin = if discount < 1.0 { errors.above } else { 0.0 };
        region.values.iter_mut().zip(values).for_each(|(bound, value)| *bound = bound.min(value + margin));
        region.bound = region.bound.min(dot(&self.start, &region.values));
        budget.spend(monitor.work() as usize + 500 + 20 * (region.ranges.len() + region.values.len()));
    }

    /// The observation and action on whose probability the states that are visited disagree at most cost.
    fn most_disputed(&self, region: &Region, budget: &mut Budget) -> Option<usize> {
        let (actions, mut chooser) = (self.pomdp.actions.len(), Chooser::default());
        let mut pending = vec![0.0; self.arrivals.len()];
        self.start.iter().for_each(|&(arrival, chance)| pending[arrival as usize] += chance);
        // For each cell, sums over visits: of 1, of the chance chosen, of the action's advantage, and of their product.
        let mut sums = vec![[0.0; 4]; region.ranges.len()];
        for arrival in (0..VISITING_SWEEPS).flat_map(|_| 0..self.arrivals.len()) {
            let visits = std::mem::take(&mut pending[arrival]);
            if visits == 0.0 {
                continue;
            }
            for &(seen, chance) in self.enter(arrival, &region.values, &mut chooser) {
                let (value, weight) = (chooser.choose(&region.ranges, seen), visits * chance);
                for (action, choice) in self.choices(self.arrivals[arrival].0).enumerate() {
                    let (taken, advantage) = (chooser.chances[action], chooser.values[action] - value);
                    let advantage = if advantage.is_finite() { advantage } else { -region.bound.abs() - 1.0 };
                    let terms = [1.0, taken, advantage, taken * advantage];
                    sums[seen as usize * actions + action]
                        .iter_mut()
                        .zip(terms)
                        .for_each(|(sum, term)| *sum += weight * term);
                    let flow = weight * taken * self.pomdp.discount;
                    let onward = if flow > 0.0 { &self.steps[choice] } else { &[] };
                    onward.iter().for_each(|&(next, p)| pending[next as usize] += flow * p);
                    budget.spend(10 + onward.len());
                }
            }
        }
        budget.spend(VISITING_SWEEPS * self.arrivals.len() + 5 * sums.len());
        // The covariance of chance and advantage is what choosing state by state gains. Width breaks ties.
        let open = (0..sums.len()).filter(|&cell| region.ranges[cell][1] - region.ranges[cell][0] > f64::EPSILON);
        let dispute = |cell: usize| {
            let ([visits, taken, advantage, product], [least, most]) = (sums[cell], region.ranges[cell]);
            let covariance = if visits > 0.0 { (product - taken * advantage / visits).abs() } else { 0.0 };
            covariance + (most - least) * (CANCELLED * region.bound.abs() * visits + f64::MIN_POSITIVE)
        };
        open.max_by(|&a, &b| dispute(a).total_cmp(&dispute(b)))
    }
}
