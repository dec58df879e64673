//! The lower bound: for each cell, alpha vectors, each no higher than the value of a plan.
//!
//! Vectors that fall out of use are dropped, but a plan stays as long as another leads to it.
//! So pruning can slow the search, yet never weakens the policy.

use std::sync::Arc;

use fearless_simd::Level;

use super::dynamics::{Dynamics, Successors};
use super::initial::{Blind, Ceilings};
use super::table::{Column, Table};
use crate::plan::belief::{Belief, Weights, argmax, dot};
use crate::plan::meter::Meter;
use crate::plan::policy::Plans;

#[derive(Clone)]
pub(in crate::plan) struct Lower {
    pub dynamics: Arc<Dynamics>,
    pub ceilings: Arc<Ceilings>,
    blind: Vec<Blind>,
    /// The first are those of the blind policies, in order.
    pub plans: Plans,
    sets: Vec<VectorSet>,
    /// The number of values in all the vectors added and not pruned.
    entries: usize,
    /// The number of edges among the plans, now and after the last collection.
    edges: (usize, usize),
    successors: Successors,
    bounds: Vec<f64>,
    values: Vec<f64>,
}

#[derive(Clone)]
struct VectorSet {
    table: Table,
    labels: Vec<Label>,
    /// The vector with the largest sum, which follows observations that the belief in hand rules out.
    all_round: usize,
    /// The number of vectors ever added here.
    clock: u32,
    next_pruning: u32,
}

#[derive(Clone, Copy)]
struct Label {
    plan: u32,
    /// The clock when it was last the best at some belief.
    used: u32,
    sum: f64,
}

impl VectorSet {
    fn push(&mut self, values: impl Iterator<Item = f64>, plan: u32) {
        let mut sum = 0.0;
        self.table.push((0..).zip(values).inspect(|entry| sum += entry.1));
        self.clock += 1;
        self.labels.push(Label { plan, used: self.clock, sum });
        if sum > self.labels[self.all_round].sum {
            self.all_round = self.labels.len() - 1;
        }
    }

    /// Drops the vectors that have been of no use while many others were added.
    fn prune(&mut self, meter: &mut Meter, height: usize) {
        let patience = 16 + self.labels.len() as u32 / 2;
        for column in (0..self.labels.len()).rev() {
            if self.clock - self.labels[column].used > patience && column != self.all_round {
                self.table.swap_remove(column);
                self.labels.swap_remove(column);
                meter.spend(3 * height);
                if self.all_round == self.labels.len() {
                    self.all_round = column;
                }
            }
        }
        self.next_pruning = self.clock + 4 + self.labels.len() as u32 / 16;
    }
}

impl Lower {
    pub fn new(dynamics: Arc<Dynamics>, ceilings: Arc<Ceilings>, blind: Vec<Blind>, level: Level) -> Self {
        let mut plans = Plans::default();
        blind.iter().for_each(|policy| _ = plans.push(policy.action, []));
        let empty = |cell| {
            let table = Table::new(level, dynamics.states(cell).len(), f64::NEG_INFINITY);
            VectorSet { table, labels: Vec::new(), all_round: 0, clock: 0, next_pruning: 0 }
        };
        let sets = (0..dynamics.cells()).map(empty).collect();
        let (successors, bounds, values) = Default::default();
        Self { dynamics, ceilings, blind, plans, sets, entries: 0, edges: (0, 0), successors, bounds, values }
    }

    fn set(&mut self, cell: usize) -> &mut VectorSet {
        let set = &mut self.sets[cell];
        if set.labels.is_empty() {
            for (plan, policy) in (0..).zip(&self.blind) {
                let values = &policy.values[self.dynamics.layer(cell)];
                set.push(self.dynamics.states(cell).iter().map(|&state| values[state as usize]), plan);
            }
        }
        set
    }

    /// The best vector at a belief, and its value there. Without any weights, the best all round.
    pub fn best(&mut self, cell: usize, weights: &Weights, meter: &mut Meter) -> (usize, f64) {
        let set = self.set(cell);
        if weights.is_empty() {
            return (set.all_round, 0.0);
        }
        meter.spend(set.table.work(weights.len()));
        let (column, value) = set.table.best(weights);
        set.labels[column].used = set.clock;
        (column, value)
    }

    pub fn vector(&self, cell: usize, column: usize) -> Column<'_> {
        self.sets[cell].table.column(column)
    }

    /// Those that start with a definite action, each with that action and its value by state.
    pub fn all_vectors(&self) -> impl Iterator<Item = (usize, Vec<(u32, f64)>)> {
        let places =
            self.sets.iter().enumerate().flat_map(|(cell, set)| (0..set.labels.len()).map(move |at| (cell, at)));
        places.filter_map(|(cell, column)| {
            let values = self.dynamics.states(cell).iter().copied().zip(self.vector(cell, column).entries());
            Some((self.action(cell, column)?, values.collect()))
        })
    }

    pub fn plan(&self, cell: usize, column: usize) -> u32 {
        self.sets[cell].labels[column].plan
    }

    /// Nothing means one drawn at random.
    pub fn action(&self, cell: usize, column: usize) -> Option<usize> {
        self.plans.actions[self.plan(cell, column) as usize].map(|action| action as usize)
    }

    /// Adds the best one-step plan at a belief, if it gains more than `least_gain` there.
    pub fn back_up(&mut self, belief: &Belief, least_gain: f64, meter: &mut Meter) {
        if meter.halted() {
            return;
        }
        let (dynamics, cell) = (&*self.dynamics.clone(), belief.cell);
        let (_, current) = self.best(cell, &belief.weights, meter);
        let mut to_beat = if current.is_finite() { current + least_gain.max(current.abs() * 1e-15) } else { current };
        let mut successors = std::mem::take(&mut self.successors);
        self.ceilings.at(dynamics, cell, &belief.weights, &mut self.bounds, meter);
        let (mut winner, mut columns, mut rival) = (None, Vec::new(), Vec::new());
        loop {
            let action = argmax(&self.bounds);
            if std::mem::replace(&mut self.bounds[action], f64::NEG_INFINITY) <= to_beat || meter.halted() {
                break;
            }
            dynamics.advance(cell, &belief.weights, action, &mut successors, meter);
            let mut future = 0.0;
            rival.clear();
            for (number, branch) in successors.branches.iter().enumerate() {
                let (column, value) = self.best(branch.cell, successors.weights(number), meter);
                future += value;
                rival.push(column);
            }
            let value = successors.reward + dynamics.discount * future;
            if value > to_beat {
                (winner, to_beat) = (Some(action), value);
                std::mem::swap(&mut columns, &mut rival);
            }
        }
        self.successors = successors;
        let Some(action) = winner else { return };
        let followers = || dynamics.branches(cell, action).zip(&columns);
        let mut values = std::mem::take(&mut self.values);
        let vectors: Vec<Column> = followers().map(|(branch, &column)| self.vector(branch.cell, column)).collect();
        dynamics.action_values(cell, action, |branch, place| vectors[branch].at(place), &mut values, meter);
        if dot(&belief.weights, &values) > current {
            let edges = followers().map(|(branch, &column)| (branch.observation, self.plan(branch.cell, column)));
            let plan = self.add_plan(action, edges.collect());
            self.add_vector(cell, &values, plan, meter);
        }
        self.values = values;
    }

    pub fn add_plan(&mut self, action: usize, edges: Vec<(u32, u32)>) -> u32 {
        self.edges.0 += 1 + edges.len();
        self.plans.push(Some(action as u32), edges)
    }

    /// This may renumber the cell's vectors.
    pub fn add_vector(&mut self, cell: usize, values: &[f64], plan: u32, meter: &mut Meter) {
        meter.spend(100 + 3 * values.len());
        let set = self.set(cell);
        let before = set.labels.len();
        set.push(values.iter().copied(), plan);
        if set.clock >= set.next_pruning {
            set.prune(meter, values.len());
        }
        let after = set.labels.len();
        self.entries = (self.entries + after * values.len()).saturating_sub(before * values.len());
    }

    /// The bound at the start, and the plan that attains it after each first observation.
    pub fn at_start(&mut self, meter: &mut Meter) -> (f64, Vec<(u32, u32)>) {
        let (mut total, mut plans) = (0.0, Vec::new());
        for start in &self.dynamics.clone().starts {
            let (column, value) = self.best(start.block as usize, &start.weights, meter);
            total += value;
            plans.push((start.observation, self.plan(start.block as usize, column)));
        }
        (total, plans)
    }

    /// Once the plans have doubled, drops those that neither a vector nor `start` leads to.
    pub fn collect_plans(&mut self, start: &mut [(u32, u32)], meter: &mut Meter) {
        if self.edges.0 > 2 * self.edges.1 + self.sets.len() + 10_000 {
            let mut blind: Vec<u32> = (0..self.blind.len() as u32).collect();
            let labelled = self.sets.iter_mut().flat_map(|set| &mut set.labels).map(|label| &mut label.plan);
            self.plans.keep_reachable(blind.iter_mut().chain(labelled).chain(start.iter_mut().map(|edge| &mut edge.1)));
            let kept = self.plans.edges.iter().map(|edges| 1 + edges.len()).sum();
            meter.spend(self.edges.0 + 4 * kept);
            self.edges = (kept, kept);
        }
    }

    pub fn bytes(&self) -> usize {
        8 * (self.edges.0 + self.entries)
    }
}
