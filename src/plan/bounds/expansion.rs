//! Decides where the upper bound's graph needs more nodes.
//!
//! GapMin adds the beliefs with the largest gap, weighted by how often the upper bound's policy reaches them.
//! We rank by the cause of the gap instead. The gap at the start is a sum over the graph's mixtures: how often that
//! policy meets one, times its *interpolation error*, the worth of what it gives away about the state. The lower bound
//! estimates these errors, and the beliefs with the largest become nodes.

use std::collections::BinaryHeap;

use super::dynamics::Successors;
use super::lower::LowerBound;
use super::occupancy::occupancy;
use super::tolerances::Tolerances;
use super::trials::SUGGESTED_STARTS;
use super::upper::UpperBound;
use crate::plan::belief::{Belief, NEGLIGIBLE, Weights, dot, mass};
use crate::plan::monitor::Monitor;
use crate::random::{Purpose, Stream};

/// A poor lower bound hides errors, so this share of the gap counts as error too.
const GAP_AS_ERROR: f64 = 0.01;
const OLD_NODES_PER_NEW: usize = 3;
/// A round adds this many nodes, and one more for each so many that have been examined.
const LEAST_BATCH: usize = 8;
const NODES_PER_BATCH_NODE: usize = 10;
/// These four are multiples of the gap at the start.
const PROPAGATION_TOLERANCE: f64 = 1e-3;
const MIXTURE_TOLERANCE: f64 = 1e-5;
const WIDEST_GAP: f64 = 1e3;
const LEAST_PRIORITY: f64 = 1e-9;
/// Dropping unlikely states from a new node may cost from this share of its error to ten times as much.
const TRIMMING_LOSS: f64 = 0.3;
/// No state is dropped that has this share of the likeliest state's probability.
const MOST_CUTOFF: f64 = 0.5;
/// Puts a cutoff under the probability of the last state to be kept.
const JUST_BELOW: f64 = 0.999;

pub(super) struct Expander {
    records: Vec<Record>,
    /// Old nodes that a candidate asked for, but that no link leads to while their bounds are stale, with their visits.
    unlinked: Vec<(u32, f64)>,
    stream: Stream,
    successors: Successors,
}

#[derive(Clone, Copy, Default)]
struct Record {
    visits: f64,
    /// Grows while the node matters and waits to be examined.
    urgency: f64,
    /// The lower bound, if it has been looked up in this round.
    lower_value: Option<f64>,
    has_new_child: bool,
}

/// A branch that may become a node.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Visits times interpolation error. Positive floats sort as their bits do.
    priority: u64,
    parent: usize,
    action: usize,
    branch: usize,
}

struct Round<'r, 'u> {
    expander: &'r mut Expander,
    upper: &'r mut UpperBound<'u>,
    lower: &'r mut LowerBound,
    gap: f64,
    candidates: BinaryHeap<Candidate>,
}

impl Expander {
    pub fn new() -> Self {
        Self {
            records: Vec::new(),
            unlinked: Vec::new(),
            stream: Stream::numbered(0, Purpose::Search, 1),
            successors: Successors::default(),
        }
    }

    /// Examines the most urgent nodes, adds new ones, and backs up the upper bound at all of them.
    /// It does so for the lower bound too if it `raises_lower`. It gives those nodes, in the order of the backups.
    pub fn run(
        &mut self,
        upper: &mut UpperBound,
        lower: &mut LowerBound,
        tolerances: Tolerances,
        raises_lower: bool,
        monitor: &mut Monitor,
    ) -> Vec<usize> {
        let begun = monitor.work();
        self.records.resize(upper.nodes.len(), Record::default());
        for (record, visits) in
            self.records.iter_mut().zip(occupancy(upper, &std::mem::take(&mut self.unlinked), monitor))
        {
            *record = Record { visits, urgency: record.urgency, ..Record::default() };
        }
        let batch =
            LEAST_BATCH + upper.nodes.iter().filter(|node| !node.actions.is_empty()).count() / NODES_PER_BATCH_NODE;
        let mut round = Round { expander: self, upper, lower, gap: tolerances.gap, candidates: BinaryHeap::new() };

        let mut examined = round.most_urgent(OLD_NODES_PER_NEW * batch, monitor);
        examined.iter().for_each(|&node| round.examine(node, true, monitor));
        for _ in 0..batch {
            let Some(candidate) = round.candidates.pop().filter(|_| !monitor.halted()) else { break };
            examined.extend(round.add_candidate(&candidate, monitor));
        }
        let mut examined = round.upper.in_order(examined);
        examined.reverse();
        for &node in &examined {
            if round.expander.records[node].has_new_child {
                round.examine(node, false, monitor);
            }
            if raises_lower {
                round.lower.back_up(&round.upper.nodes[node].belief, tolerances.gain, monitor);
            }
        }
        upper.propagate(PROPAGATION_TOLERANCE * tolerances.gap, monitor.work() - begun, monitor);
        examined
    }

    /// Now and then, a node drawn by how often the upper bound's policy visits it.
    pub fn suggest_start(&mut self, monitor: &mut Monitor) -> Option<usize> {
        if self.records.is_empty() || !self.stream.coin(SUGGESTED_STARTS) {
            return None;
        }
        monitor.spend(3 * self.records.len());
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
    fn lower_value(&mut self, belief: &Belief, lower: &mut LowerBound, monitor: &mut Monitor) -> f64 {
        *self.lower_value.get_or_insert_with(|| lower.best(belief.cell, &belief.weights, monitor).1)
    }
}

impl Round<'_, '_> {
    /// An error in one mixture that is too small to matter, at a node with so many visits.
    fn tolerance(&self, visits: f64) -> f64 {
        MIXTURE_TOLERANCE * self.gap / visits.max(1.0)
    }

    /// The root of a node's share of the gap sets how often it is examined, so that small shares get their turn.
    fn most_urgent(&mut self, count: usize, monitor: &mut Monitor) -> Vec<usize> {
        let records = &mut self.expander.records;
        let mut urgent = Vec::new();
        for (node, record) in records.iter_mut().enumerate().filter(|(_, record)| record.visits > 0.0) {
            if monitor.halted() {
                return Vec::new();
            }
            let gap = self.upper.values[node] - record.lower_value(&self.upper.nodes[node].belief, self.lower, monitor);
            if gap > 0.0 {
                record.urgency += (record.visits * gap.min(WIDEST_GAP * self.gap)).sqrt();
                urgent.push(node);
            }
        }
        if urgent.len() > count {
            urgent.select_nth_unstable_by(count, |&a, &b| {
                records[b].urgency.total_cmp(&records[a].urgency).then(a.cmp(&b))
            });
            urgent.truncate(count);
        }
        monitor.spend(10 * records.len());
        urgent.iter().for_each(|&node| records[node].urgency = 0.0);
        urgent.sort_unstable();
        urgent
    }

    fn advance(&mut self, node: usize, action: usize, monitor: &mut Monitor) {
        let belief = &self.upper.nodes[node].belief;
        self.upper.dynamics.advance(belief.cell, &belief.weights, action, &mut self.expander.successors, monitor);
    }

    /// Relinks a node's actions until the best is up to date. May then `offer` that action's branches as candidates.
    fn examine(&mut self, node: usize, offer: bool, monitor: &mut Monitor) {
        if monitor.halted() {
            return;
        }
        self.upper.open(node, monitor);
        self.upper.update_caps(node, monitor);
        let visits = self.expander.record(node).visits;
        let tolerance = self.tolerance(visits);
        let mut relinked = Vec::new();
        // For each mixture that may need a node: its action, its branch, its value, and its value by the lower bound.
        let mut mixtures = Vec::new();
        while let Some((action, _)) = self.upper.best_exit(node).filter(|(action, _)| !relinked.contains(action)) {
            relinked.push(action);
            self.advance(node, action, monitor);
            let Expander { records, successors, .. } = self.expander;
            self.upper.relink((node, action), successors, tolerance, monitor, |upper, mixture, monitor| {
                records.resize(upper.nodes.len(), Record::default());
                let is_served = mixture.exact && mixture.parts.iter().all(|part| records[part.0 as usize].visits > 0.0);
                if offer && !is_served {
                    let mut lower_value =
                        |part: usize| records[part].lower_value(&upper.nodes[part].belief, self.lower, monitor);
                    let mixed_lower: f64 =
                        mixture.parts.iter().map(|&(part, weight)| weight * lower_value(part as usize)).sum();
                    mixtures.push((action, mixture.branch, mixture.value, mixture.known + mixed_lower));
                }
            });
        }
        self.upper.update_value(node);
        let Some((action, _)) = self.upper.best_exit(node).filter(|_| offer) else { return };
        if relinked.last() != Some(&action) {
            self.advance(node, action, monitor);
        }
        for (_, branch, value, mixed_lower) in mixtures.into_iter().filter(|mixture| mixture.0 == action) {
            let weights = self.expander.successors.weights(branch);
            let (_, lower_value) = self.lower.best(self.expander.successors.branches[branch].cell, weights, monitor);
            let gap = (value - lower_value).min(WIDEST_GAP * self.gap);
            let priority = visits * ((mixed_lower - lower_value).max(0.0).min(gap) + GAP_AS_ERROR * gap);
            if priority > LEAST_PRIORITY * self.gap {
                self.candidates.push(Candidate { priority: priority.to_bits(), parent: node, action, branch });
            }
        }
    }

    /// Gives a candidate a node. Examines and returns it, unless it gets its due of visits already.
    fn add_candidate(&mut self, candidate: &Candidate, monitor: &mut Monitor) -> Option<usize> {
        self.advance(candidate.parent, candidate.action, monitor);
        let parent = self.expander.record(candidate.parent);
        parent.has_new_child = true;
        let parent_visits = parent.visits;
        let cell = self.expander.successors.branches[candidate.branch].cell;
        let weights = self.expander.successors.weights(candidate.branch).to_vec();
        let visits = parent_visits * self.upper.dynamics.discount * mass(&weights);

        // A node with fewer states fits under more beliefs. How many to drop varies, since no one amount suits all.
        let error = f64::from_bits(candidate.priority) / parent_visits;
        let allowance = TRIMMING_LOSS * error * libm::pow(10.0, self.expander.stream.unit());
        let belief = Belief::trimmed(cell, &weights, self.cutoff(cell, &weights, allowance, monitor));
        let old_nodes = self.upper.nodes.len();
        let node = self.upper.insert(belief, self.tolerance(visits), monitor);
        let record = self.expander.record(node);
        if record.visits > 0.5 * visits {
            return None;
        }
        record.visits = visits;
        self.expander.unlinked.extend((node < old_nodes).then_some((node as u32, visits)));
        self.examine(node, true, monitor);
        Some(node)
    }

    /// A large cutoff at which revealing the states that it drops is worth about `allowance` at most.
    fn cutoff(&mut self, cell: usize, weights: &Weights, allowance: f64, monitor: &mut Monitor) -> f64 {
        let (column, lower_value) = self.lower.best(cell, weights, monitor);
        let (vector, first_corner) = (self.lower.vector(cell, column), self.upper.first_corner(cell));
        let corners = &self.upper.values[first_corner..];
        let mut rising = weights.to_vec();
        rising.sort_by(|a, b| a.1.total_cmp(&b.1));
        monitor.spend(30 * rising.len());
        let mut loss = 0.0;
        let least_kept = rising.iter().find(|&&(place, weight)| {
            loss += weight * (corners[place as usize] - vector.at(place as usize));
            loss > allowance
        });
        let largest = rising.last().map_or(1.0, |entry| entry.1);
        let mut cutoff = least_kept.map_or(1.0, |least| JUST_BELOW * least.1 / largest).min(MOST_CUTOFF);
        // The states that are kept may gain by a change of vector as well.
        while cutoff > NEGLIGIBLE {
            let (kept, dropped): (Vec<_>, Vec<_>) = weights.iter().partition(|entry| entry.1 >= cutoff * largest);
            if dropped.is_empty()
                || self.lower.best(cell, &kept, monitor).1 + dot(&dropped, corners) - lower_value <= 2.0 * allowance
            {
                break;
            }
            cutoff /= 2.0;
        }
        cutoff
    }
}
