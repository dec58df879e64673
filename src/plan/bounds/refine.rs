//! Decides where the upper bound's graph needs more nodes.
//!
//! The gap at the start is a sum over the graph's mixtures: how often the greedy policy meets one, times its *leak*,
//! the worth of what it gives away about the state. The lower bound estimates leaks, and the largest become nodes.

use std::collections::BinaryHeap;

use super::dynamics::Successors;
use super::lower::Lower;
use super::tolerances::Tolerances;
use super::upper::Upper;
use super::visits::visits;
use crate::plan::belief::{Belief, NEGLIGIBLE, Weights, dot, mass};
use crate::plan::meter::Meter;
use crate::random::{Purpose, Stream};

/// A poor lower bound hides leaks, so this share of the gap counts as leak too.
const DOUBT: f64 = 0.01;
const OLD_NODES_PER_NEW: usize = 3;

pub(super) struct Refiner {
    records: Vec<Record>,
    /// Old nodes that a candidate asked for, but that no link leads to while their bounds are stale, with their visits.
    guests: Vec<(u32, f64)>,
    stream: Stream,
    successors: Successors,
}

#[derive(Clone, Copy, Default)]
struct Record {
    visits: f64,
    /// Grows while the node matters and waits to be examined.
    urgency: f64,
    /// The lower bound, if it has been looked up in this round.
    floor: Option<f64>,
    has_new_child: bool,
}

/// A branch that may become a node.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Visits times leak. Positive floats sort as their bits do.
    promise: u64,
    parent: usize,
    action: usize,
    branch: usize,
}

struct Round<'r, 'u> {
    refiner: &'r mut Refiner,
    upper: &'r mut Upper<'u>,
    lower: &'r mut Lower,
    gap: f64,
    candidates: BinaryHeap<Candidate>,
}

impl Refiner {
    pub fn new() -> Self {
        Self {
            records: Vec::new(),
            guests: Vec::new(),
            stream: Stream::numbered(0, Purpose::Search, 1),
            successors: Successors::default(),
        }
    }

    /// Examines the most urgent nodes, adds new ones, and backs up both bounds at all of them.
    pub fn run(&mut self, upper: &mut Upper, lower: &mut Lower, tolerances: Tolerances, meter: &mut Meter) {
        let begun = meter.work();
        self.records.resize(upper.nodes.len(), Record::default());
        for (record, visits) in self.records.iter_mut().zip(visits(upper, &std::mem::take(&mut self.guests), meter)) {
            *record = Record { visits, urgency: record.urgency, ..Record::default() };
        }
        let batch = 8 + upper.nodes.iter().filter(|node| !node.actions.is_empty()).count() / 10;
        let mut round = Round { refiner: self, upper, lower, gap: tolerances.gap, candidates: BinaryHeap::new() };

        let mut examined = round.most_urgent(OLD_NODES_PER_NEW * batch, meter);
        examined.iter().for_each(|&node| round.examine(node, true, meter));
        for _ in 0..batch {
            let Some(candidate) = round.candidates.pop().filter(|_| !meter.halted()) else { break };
            examined.extend(round.adopt(&candidate, meter));
        }
        for node in round.upper.in_order(examined).into_iter().rev() {
            if round.refiner.records[node].has_new_child {
                round.examine(node, false, meter);
            }
            round.lower.back_up(&round.upper.nodes[node].belief, tolerances.gain, meter);
        }
        upper.propagate(1e-3 * tolerances.gap, meter.work() - begun, meter);
    }

    /// Now and then, a node drawn by how often the upper bound's policy visits it.
    pub fn suggest_start(&mut self, meter: &mut Meter) -> Option<usize> {
        if self.records.is_empty() || !self.stream.coin(0.25) {
            return None;
        }
        meter.spend(3 * self.records.len());
        let visits = || self.records.iter().map(|record| record.visits);
        Some(self.stream.weighted(visits(), visits().sum()))
    }

    fn record(&mut self, node: usize) -> &mut Record {
        if node >= self.records.len() {
            self.records.resize(node + 1, Record::default());
        }
        &mut self.records[node]
    }
}

impl Record {
    fn floor(&mut self, belief: &Belief, lower: &mut Lower, meter: &mut Meter) -> f64 {
        *self.floor.get_or_insert_with(|| lower.best(belief.cell, &belief.weights, meter).1)
    }
}

impl Round<'_, '_> {
    /// An error in one mixture that is too small to matter, at a node with so many visits.
    fn tolerance(&self, visits: f64) -> f64 {
        1e-5 * self.gap / visits.max(1.0)
    }

    /// The root of a node's share of the gap sets how often it is examined, so that small shares get their turn.
    fn most_urgent(&mut self, count: usize, meter: &mut Meter) -> Vec<usize> {
        let records = &mut self.refiner.records;
        let mut urgent = Vec::new();
        for (node, record) in records.iter_mut().enumerate().filter(|(_, record)| record.visits > 0.0) {
            if meter.halted() {
                return Vec::new();
            }
            let gap = self.upper.values[node] - record.floor(&self.upper.nodes[node].belief, self.lower, meter);
            if gap > 0.0 {
                record.urgency += (record.visits * gap.min(1e3 * self.gap)).sqrt();
                urgent.push(node);
            }
        }
        if urgent.len() > count {
            urgent.select_nth_unstable_by(count, |&a, &b| {
                records[b].urgency.total_cmp(&records[a].urgency).then(a.cmp(&b))
            });
            urgent.truncate(count);
        }
        meter.spend(10 * records.len());
        urgent.iter().for_each(|&node| records[node].urgency = 0.0);
        urgent.sort_unstable();
        urgent
    }

    fn advance(&mut self, node: usize, action: usize, meter: &mut Meter) {
        let belief = &self.upper.nodes[node].belief;
        self.upper.dynamics.advance(belief.cell, &belief.weights, action, &mut self.refiner.successors, meter);
    }

    /// Relinks a node's actions until the best is up to date. May then `offer` that action's branches as candidates.
    fn examine(&mut self, node: usize, offer: bool, meter: &mut Meter) {
        if meter.halted() {
            return;
        }
        self.upper.open(node, meter);
        self.upper.recap(node, meter);
        let visits = self.refiner.record(node).visits;
        let tolerance = self.tolerance(visits);
        let mut relinked = Vec::new();
        // For each mixture that may need a node: its action, its branch, its value, and its value by the lower bound.
        let mut mixtures = Vec::new();
        while let Some((action, _)) = self.upper.best_exit(node).filter(|(action, _)| !relinked.contains(action)) {
            relinked.push(action);
            self.advance(node, action, meter);
            let Refiner { records, successors, .. } = self.refiner;
            self.upper.relink((node, action), successors, tolerance, meter, |upper, mixture, meter| {
                records.resize(upper.nodes.len(), Record::default());
                let is_served = mixture.exact && mixture.parts.iter().all(|part| records[part.0 as usize].visits > 0.0);
                if offer && !is_served {
                    let mut floor = |part: usize| records[part].floor(&upper.nodes[part].belief, self.lower, meter);
                    let informed: f64 = mixture.parts.iter().map(|&(part, weight)| weight * floor(part as usize)).sum();
                    mixtures.push((action, mixture.branch, mixture.value, mixture.known + informed));
                }
            });
        }
        self.upper.revalue(node);
        let Some((action, _)) = self.upper.best_exit(node).filter(|_| offer) else { return };
        if relinked.last() != Some(&action) {
            self.advance(node, action, meter);
        }
        for (_, branch, value, informed) in mixtures.into_iter().filter(|mixture| mixture.0 == action) {
            let weights = self.refiner.successors.weights(branch);
            let (_, floor) = self.lower.best(self.refiner.successors.branches[branch].cell, weights, meter);
            let gap = (value - floor).min(1e3 * self.gap);
            let promise = visits * ((informed - floor).max(0.0).min(gap) + DOUBT * gap);
            if promise > 1e-9 * self.gap {
                self.candidates.push(Candidate { promise: promise.to_bits(), parent: node, action, branch });
            }
        }
    }

    /// Gives a candidate a node. Examines and returns it, unless it gets its due of visits already.
    fn adopt(&mut self, candidate: &Candidate, meter: &mut Meter) -> Option<usize> {
        self.advance(candidate.parent, candidate.action, meter);
        let parent = self.refiner.record(candidate.parent);
        parent.has_new_child = true;
        let parent_visits = parent.visits;
        let cell = self.refiner.successors.branches[candidate.branch].cell;
        let weights = self.refiner.successors.weights(candidate.branch).to_vec();
        let visits = parent_visits * self.upper.dynamics.discount * mass(&weights);

        // A node with fewer states fits under more beliefs. How many to drop varies, since no one amount suits all.
        let leak = f64::from_bits(candidate.promise) / parent_visits;
        let allowance = 0.3 * leak * libm::pow(10.0, self.refiner.stream.unit());
        let belief = Belief::trimmed(cell, &weights, self.cutoff(cell, &weights, allowance, meter));
        let old_nodes = self.upper.nodes.len();
        let node = self.upper.insert(belief, self.tolerance(visits), meter);
        let record = self.refiner.record(node);
        if record.visits > 0.5 * visits {
            return None;
        }
        record.visits = visits;
        self.refiner.guests.extend((node < old_nodes).then_some((node as u32, visits)));
        self.examine(node, true, meter);
        Some(node)
    }

    /// A large cutoff at which revealing the states that it drops is worth about `allowance` at most.
    fn cutoff(&mut self, cell: usize, weights: &Weights, allowance: f64, meter: &mut Meter) -> f64 {
        let (column, floor) = self.lower.best(cell, weights, meter);
        let (floors, first_corner) = (self.lower.vector(cell, column), self.upper.first_corner(cell));
        let corners = &self.upper.values[first_corner..];
        let mut rising = weights.to_vec();
        rising.sort_by(|a, b| a.1.total_cmp(&b.1));
        meter.spend(30 * rising.len());
        let mut loss = 0.0;
        let least_kept = rising.iter().find(|&&(place, weight)| {
            loss += weight * (corners[place as usize] - floors.at(place as usize));
            loss > allowance
        });
        let largest = rising.last().map_or(1.0, |entry| entry.1);
        let mut cutoff = least_kept.map_or(1.0, |least| 0.999 * least.1 / largest).min(0.5);
        // The states that are kept may gain by a change of plan as well.
        while cutoff > NEGLIGIBLE {
            let (kept, dropped): (Vec<_>, Vec<_>) = weights.iter().partition(|entry| entry.1 >= cutoff * largest);
            if dropped.is_empty()
                || self.lower.best(cell, &kept, meter).1 + dot(&dropped, corners) - floor <= 2.0 * allowance
            {
                break;
            }
            cutoff /= 2.0;
        }
        cutoff
    }
}
