//! The lower bound: for each cell, alpha vectors, each no higher than the value of a node of a policy graph.
//!
//! The backup is that of point-based value iteration (Pineau, Gordon and Thrun, 2003), skipping actions that the
//! informed bound rules out. Unlike SARSOP, we prune by disuse and not by dominance. A vector's node stays as long as
//! another leads to it, so pruning can slow the search, yet never weakens the policy.

use std::sync::Arc;

use fearless_simd::Level;
use rustc_hash::FxHashSet;

use super::dynamics::{Dynamics, Successors};
use super::initial::{BlindPolicy, InformedBound};
use super::table::{Column, Table};
use crate::plan::belief::{Belief, Weights, argmax, dot};
use crate::plan::monitor::Monitor;
use crate::plan::policy::PolicyGraph;

/// A vector is dropped once this many, plus half of those in its cell, have been added since it was last the best.
const LEAST_DISUSE: u32 = 16;
/// The fewest vectors added to a cell between prunings.
const PRUNING_INTERVAL: u32 = 4;
/// A graph that has grown by fewer edges is not worth collecting.
const LEAST_GARBAGE: usize = 10_000;
/// A smaller relative gain is rounding.
const ROUNDING: f64 = 1e-15;

#[derive(Clone)]
pub(in crate::plan) struct LowerBound {
    pub dynamics: Arc<Dynamics>,
    pub informed: Arc<InformedBound>,
    blind: Vec<BlindPolicy>,
    /// The first are those of the blind policies, in order.
    pub graph: PolicyGraph,
    sets: Vec<AlphaVectors>,
    /// The number of values in all the vectors added and not pruned.
    entries: usize,
    /// The number of edges in the graph, now and after the last collection.
    edges: (usize, usize),
    successors: Successors,
    bounds: Vec<f64>,
    values: Vec<f64>,
}

#[derive(Clone)]
struct AlphaVectors {
    table: Table,
    labels: Vec<Label>,
    /// The vector with the largest sum, which follows observations that the belief in hand rules out.
    fallback: usize,
    /// The number of vectors ever added here.
    clock: u32,
    next_pruning: u32,
}

#[derive(Clone, Copy)]
struct Label {
    node: u32,
    /// The clock when it was last the best at some belief.
    used: u32,
    sum: f64,
}

/// How things stood when a copy was made.
pub(super) struct Fork {
    nodes: u32,
    clocks: Vec<u32>,
}

impl AlphaVectors {
    fn push(&mut self, values: impl Iterator<Item = f64>, node: u32) {
        let mut sum = 0.0;
        self.table.push((0..).zip(values).inspect(|entry| sum += entry.1));
        self.clock += 1;
        self.labels.push(Label { node, used: self.clock, sum });
        if sum > self.labels[self.fallback].sum {
            self.fallback = self.labels.len() - 1;
        }
    }

    /// Drops the vectors that have been of no use while many others were added.
    fn prune(&mut self, monitor: &mut Monitor, height: usize) {
        let patience = LEAST_DISUSE + self.labels.len() as u32 / 2;
        for column in (0..self.labels.len()).rev() {
            if self.clock - self.labels[column].used > patience && column != self.fallback {
                self.table.swap_remove(column);
                self.labels.swap_remove(column);
                monitor.spend(3 * height);
                if self.fallback == self.labels.len() {
                    self.fallback = column;
                }
            }
        }
        self.next_pruning = self.clock + PRUNING_INTERVAL + self.labels.len() as u32 / LEAST_DISUSE;
    }
}

impl LowerBound {
    pub fn new(dynamics: Arc<Dynamics>, informed: Arc<InformedBound>, blind: Vec<BlindPolicy>, level: Level) -> Self {
        let mut graph = PolicyGraph::default();
        blind.iter().for_each(|policy| _ = graph.push(policy.action, []));
        let empty = |cell| {
            let table = Table::new(level, dynamics.states(cell).len(), f64::NEG_INFINITY);
            AlphaVectors { table, labels: Vec::new(), fallback: 0, clock: 0, next_pruning: 0 }
        };
        let sets = (0..dynamics.cells()).map(empty).collect();
        let (successors, bounds, values) = Default::default();
        Self { dynamics, informed, blind, graph, sets, entries: 0, edges: (0, 0), successors, bounds, values }
    }

    fn set(&mut self, cell: usize) -> &mut AlphaVectors {
        let set = &mut self.sets[cell];
        if set.labels.is_empty() {
            for (node, policy) in (0..).zip(&self.blind) {
                let values = &policy.values[self.dynamics.layer(cell)];
                set.push(self.dynamics.states(cell).iter().map(|&state| values[state as usize]), node);
            }
        }
        set
    }

    /// The best vector at a belief, and its value there. Without any weights, the fallback.
    pub fn best(&mut self, cell: usize, weights: &Weights, monitor: &mut Monitor) -> (usize, f64) {
        let set = self.set(cell);
        if weights.is_empty() {
            return (set.fallback, 0.0);
        }
        monitor.spend(set.table.work(weights.len()));
        let (column, value) = set.table.best(weights);
        set.labels[column].used = set.clock;
        (column, value)
    }

    pub fn vector(&self, cell: usize, column: usize) -> Column<'_> {
        self.sets[cell].table.column(column)
    }

    /// As `best`, without counting as a use. Gives nothing for a cell that the search never came to.
    pub fn value(&self, cell: usize, weights: &Weights) -> Option<f64> {
        let set = &self.sets[cell];
        (!set.labels.is_empty()).then(|| set.table.best(weights).1)
    }

    /// Without a horizon, a bound on the value of every belief: some vector is worth this much in all its states.
    pub fn worst_value(&self) -> f64 {
        let least = |values: &mut dyn Iterator<Item = f64>| values.fold(f64::INFINITY, f64::min);
        let assured = |(cell, set): (usize, &AlphaVectors)| {
            let states = self.dynamics.states(cell);
            let blind = self.blind.iter().map(|blind| least(&mut states.iter().map(|&s| blind.values[0][s as usize])));
            let vectors = (0..set.labels.len()).map(|column| least(&mut set.table.column(column).entries()));
            blind.chain(vectors).fold(f64::NEG_INFINITY, f64::max)
        };
        least(&mut self.sets.iter().enumerate().map(assured))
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

    pub fn node(&self, cell: usize, column: usize) -> u32 {
        self.sets[cell].labels[column].node
    }

    /// Nothing means one drawn at random.
    pub fn action(&self, cell: usize, column: usize) -> Option<usize> {
        self.graph.actions[self.node(cell, column) as usize].map(|action| action as usize)
    }

    /// Adds the best one-step look-ahead at a belief, if it gains more than `least_gain` there.
    pub fn back_up(&mut self, belief: &Belief, least_gain: f64, monitor: &mut Monitor) {
        if monitor.halted() {
            return;
        }
        let (dynamics, cell) = (&*self.dynamics.clone(), belief.cell);
        let (_, current) = self.best(cell, &belief.weights, monitor);
        let mut to_beat =
            if current.is_finite() { current + least_gain.max(current.abs() * ROUNDING) } else { current };
        let mut successors = std::mem::take(&mut self.successors);
        self.informed.at(dynamics, cell, &belief.weights, &mut self.bounds, monitor);
        let (mut winner, mut columns, mut rival) = (None, Vec::new(), Vec::new());
        loop {
            let action = argmax(&self.bounds);
            if std::mem::replace(&mut self.bounds[action], f64::NEG_INFINITY) <= to_beat || monitor.halted() {
                break;
            }
            dynamics.advance(cell, &belief.weights, action, &mut successors, monitor);
            let mut future = 0.0;
            rival.clear();
            for (number, branch) in successors.branches.iter().enumerate() {
                let (column, value) = self.best(branch.cell, successors.weights(number), monitor);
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
        dynamics.action_values(cell, action, |branch, place| vectors[branch].at(place), &mut values, monitor);
        if dot(&belief.weights, &values) > current {
            let edges = followers().map(|(branch, &column)| (branch.observation, self.node(branch.cell, column)));
            let node = self.add_node(action, edges.collect());
            self.add_vector(cell, &values, node, monitor);
        }
        self.values = values;
    }

    pub fn add_node(&mut self, action: usize, edges: Vec<(u32, u32)>) -> u32 {
        self.edges.0 += 1 + edges.len();
        self.graph.push(Some(action as u32), edges)
    }

    /// This may renumber the cell's vectors.
    pub fn add_vector(&mut self, cell: usize, values: &[f64], node: u32, monitor: &mut Monitor) {
        monitor.spend(100 + 3 * values.len());
        let set = self.set(cell);
        let before = set.labels.len();
        set.push(values.iter().copied(), node);
        if set.clock >= set.next_pruning {
            set.prune(monitor, values.len());
        }
        let after = set.labels.len();
        self.entries = (self.entries + after * values.len()).saturating_sub(before * values.len());
    }

    /// The bound at the start, and the node that attains it after each first observation.
    pub fn at_start(&mut self, monitor: &mut Monitor) -> (f64, Vec<(u32, u32)>) {
        let (mut total, mut nodes) = (0.0, Vec::new());
        for start in &self.dynamics.clone().starts {
            let (column, value) = self.best(start.block as usize, &start.weights, monitor);
            total += value;
            nodes.push((start.observation, self.node(start.block as usize, column)));
        }
        (total, nodes)
    }

    /// Once the graph has doubled, drops the nodes that neither a vector nor `start` leads to.
    pub fn collect_garbage(&mut self, start: &mut [(u32, u32)], monitor: &mut Monitor) {
        if self.edges.0 > 2 * self.edges.1 + self.sets.len() + LEAST_GARBAGE {
            let mut blind: Vec<u32> = (0..self.blind.len() as u32).collect();
            let labelled = self.sets.iter_mut().flat_map(|set| &mut set.labels).map(|label| &mut label.node);
            self.graph.keep_reachable(blind.iter_mut().chain(labelled).chain(start.iter_mut().map(|edge| &mut edge.1)));
            let kept = self.graph.edges.iter().map(|edges| 1 + edges.len()).sum();
            monitor.spend(self.edges.0 + 4 * kept);
            self.edges = (kept, kept);
        }
    }

    /// A copy to be raised apart, and then merged. Until then, neither may collect its garbage.
    pub(super) fn fork(&self, monitor: &mut Monitor) -> (Self, Fork) {
        monitor.spend(30 * self.sets.len() + self.bytes() / 8);
        // Its clocks run ahead, so that a use in the copy can be told from an earlier one.
        let mut copy = self.clone();
        copy.sets.iter_mut().for_each(|set| set.clock += 1);
        let clocks = copy.sets.iter().map(|set| set.clock).collect();
        (copy, Fork { nodes: self.graph.actions.len() as u32, clocks })
    }

    /// Takes in the nodes and vectors that a copy has gained, and its use of the old ones.
    pub(super) fn merge(&mut self, copy: &Self, fork: &Fork, monitor: &mut Monitor) {
        let shift = self.graph.actions.len() as u32 - fork.nodes;
        let renumbered = |node: u32| if node < fork.nodes { node } else { node + shift };
        for node in fork.nodes as usize..copy.graph.actions.len() {
            let edges = &copy.graph.edges[node];
            self.edges.0 += 1 + edges.len();
            self.graph.push(copy.graph.actions[node], edges.iter().map(|&(seen, next)| (seen, renumbered(next))));
        }
        let mut used = FxHashSet::default();
        for (cell, theirs) in copy.sets.iter().enumerate().filter(|(_, set)| !set.labels.is_empty()) {
            let height = self.dynamics.states(cell).len();
            used.clear();
            used.extend(
                theirs
                    .labels
                    .iter()
                    .filter(|label| label.used >= fork.clocks[cell])
                    .map(|label| renumbered(label.node)),
            );
            let set = self.set(cell);
            let before = set.labels.len();
            for (column, label) in theirs.labels.iter().enumerate().filter(|(_, label)| label.node >= fork.nodes) {
                set.push(theirs.table.column(column).entries(), renumbered(label.node));
            }
            let clock = set.clock;
            set.labels.iter_mut().filter(|label| used.contains(&label.node)).for_each(|label| label.used = clock);
            let added = (set.labels.len() - before) * height;
            monitor.spend(10 * theirs.labels.len() + 3 * added);
            self.entries += added;
        }
    }

    pub fn bytes(&self) -> usize {
        8 * (self.edges.0 + self.entries)
    }
}
