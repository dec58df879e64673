//! The upper bound: a finite MDP whose nodes are beliefs, as in GapMin's augmented model (Poupart, Kim and Kim, 2011).
//!
//! Each belief that an action leads to is replaced by a mixture of nodes. That tells the agent more than it would
//! know, so the MDP's values are upper bounds, and value iteration spreads a gain at one node to all the others.
//! GapMin rebuilds its model in every round. We keep the links, and renew only those of actions that look best.

use fearless_simd::Level;

use super::action_bound::{ActionBound, Link};
use super::dynamics::{Dynamics, Successors};
use super::initial::InformedBound;
use super::interpolation::Interpolation;
use super::table::{Table, padded};
use crate::plan::belief::{Belief, ROUNDING, Weights, dot, mass};
use crate::plan::end_components::EndComponents;
use crate::plan::fully_observed::largest;
use crate::plan::monitor::Monitor;
use crate::plan::value_iteration::ValueIteration;
use crate::rows::Rows;

/// A state with less than this share of a belief is a minor one.
const MINOR_SHARE: f64 = 0.1;

pub(in crate::plan) struct UpperBound<'a> {
    pub dynamics: &'a Dynamics,
    pub informed: &'a InformedBound,
    pub nodes: Vec<Node>,
    pub values: Vec<f64>,
    /// `(node, probability)` for each first observation.
    pub start: Vec<(u32, f64)>,
    pub components: EndComponents,
    /// Roughly the memory in use.
    pub bytes: usize,
    sets: Vec<PointSet>,
    interpolation: Interpolation,
    /// For each node, its weight in the bound being built.
    shares: Vec<f64>,
    bounds: Vec<f64>,
}

pub(in crate::plan) struct Node {
    pub belief: Belief,
    /// One for each action, or none until the node is first examined.
    pub actions: Box<[ActionBound]>,
    /// Its place in its cell's table, unless it is a single state.
    column: Option<u32>,
}

/// The nodes of one cell.
struct PointSet {
    /// The single states are consecutive nodes, made when the cell is first needed.
    first_corner: Option<usize>,
    table: Table,
    members: Vec<u32>,
    gains: Vec<f64>,
}

/// How one branch of an action was bounded.
pub(in crate::plan) struct Mixture<'a> {
    pub branch: usize,
    pub value: f64,
    /// `(node, weight)`.
    pub parts: &'a Weights,
    /// The share of `value` that comes from minor states with exact bounds, which are not among `parts`.
    pub known: f64,
    /// Whether the belief is itself a node.
    pub exact: bool,
}

impl<'a> UpperBound<'a> {
    pub fn new(dynamics: &'a Dynamics, informed: &'a InformedBound, level: Level, monitor: &mut Monitor) -> Self {
        let empty = |cell| {
            let table = Table::new(level, dynamics.states(cell).len(), 0.0);
            PointSet { first_corner: None, table, members: Vec::new(), gains: Vec::new() }
        };
        let mut upper = Self {
            dynamics,
            informed,
            nodes: Vec::new(),
            values: Vec::new(),
            start: Vec::new(),
            components: EndComponents::none(0..0, dynamics.actions),
            bytes: 0,
            sets: (0..dynamics.cells()).map(empty).collect(),
            interpolation: Interpolation::default(),
            shares: Vec::new(),
            bounds: Vec::new(),
        };
        for start in &dynamics.starts {
            let total = mass(&start.weights);
            let weights = start.weights.iter().map(|&(place, weight)| (place, weight / total)).collect();
            let node = upper.insert(Belief { cell: start.block as usize, weights }, 0.0, monitor);
            upper.start.push((node as u32, total));
        }
        upper
    }

    /// Some nodes, in an order in which most links point forward: by layer, then by age.
    pub fn in_order(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut nodes: Vec<usize> = nodes.into_iter().collect();
        if self.dynamics.horizon.is_some() {
            nodes.sort_by_cached_key(|&node| self.dynamics.layer(self.nodes[node].belief.cell));
        }
        nodes
    }

    pub fn at_start(&self) -> f64 {
        dot(&self.start, &self.values)
    }

    /// The terms of `at_start`, by first observation.
    pub fn shares_of_start(&self) -> impl Iterator<Item = f64> {
        self.start.iter().map(|&(node, chance)| chance * self.values[node as usize])
    }

    /// The node of a cell's first state. Those of the others follow it.
    pub fn first_corner(&mut self, cell: usize) -> usize {
        if let Some(first) = self.sets[cell].first_corner {
            return first;
        }
        let first = *self.sets[cell].first_corner.insert(self.nodes.len());
        for (place, &state) in (0..).zip(self.dynamics.states(cell)) {
            let value = largest(self.informed.at_state(self.dynamics.layer(cell), state));
            self.push(&Belief { cell, weights: vec![(place, 1.0)] }, None, value);
        }
        first
    }

    fn push(&mut self, belief: &Belief, column: Option<u32>, value: f64) {
        // A copy has no room to spare.
        self.nodes.push(Node { belief: belief.clone(), actions: Box::default(), column });
        self.values.push(value);
        self.shares.push(0.0);
    }

    /// Sets `parts` to a good mixture of nodes for some weights, and returns its value.
    fn mix(
        &mut self,
        cell: usize,
        weights: &Weights,
        tolerance: f64,
        parts: &mut Vec<(u32, f64)>,
        monitor: &mut Monitor,
    ) -> f64 {
        let first = self.first_corner(cell) as u32;
        let set = &self.sets[cell];
        self.interpolation.interpolate(&set.table, &set.gains, weights, tolerance, monitor);
        parts.clear();
        parts.extend(self.interpolation.parts.iter().map(|&(column, weight)| (set.members[column as usize], weight)));
        parts.extend(self.interpolation.remainder.iter().map(|&(place, weight)| (first + place, weight)));
        dot(parts, &self.values)
    }

    /// The node of a belief, made if there is none.
    pub fn insert(&mut self, belief: Belief, tolerance: f64, monitor: &mut Monitor) -> usize {
        let mut parts = Vec::new();
        let mixed = self.mix(belief.cell, &belief.weights, tolerance, &mut parts, monitor);
        if self.interpolation.is_exact() {
            return parts[0].0 as usize;
        }
        let informed_value = self.informed.at(self.dynamics, belief.cell, &belief.weights, &mut self.bounds, monitor);
        let (node, set) = (self.nodes.len(), &mut self.sets[belief.cell]);
        set.table.push(belief.weights.iter().copied());
        set.members.push(node as u32);
        set.gains.resize(padded(set.members.len()), 0.0);
        let column = set.members.len() as u32 - 1;
        self.push(&belief, Some(column), mixed.min(informed_value));
        self.update_gain(node);

        // The value of an action is convex too, so the same mixture bounds it.
        self.open(node, monitor);
        let mut caps = vec![0.0; self.dynamics.actions];
        for &(part, weight) in &parts {
            self.action_values(part as usize, monitor);
            caps.iter_mut().zip(&self.bounds).for_each(|(cap, bound)| *cap += weight * bound);
        }
        self.nodes[node].actions.iter_mut().zip(caps).for_each(|(bound, cap)| bound.cap = bound.cap.min(cap));
        node
    }

    /// Sets `bounds` to the last known bound on each action.
    fn action_values(&mut self, node: usize, monitor: &mut Monitor) {
        let Node { belief, actions, .. } = &self.nodes[node];
        self.bounds.clear();
        self.bounds.extend(actions.iter().map(|bound| bound.cap.min(self.values[node])));
        if actions.is_empty() {
            self.informed.at(self.dynamics, belief.cell, &belief.weights, &mut self.bounds, monitor);
        }
    }

    /// Gives a node a bound for each action, if it has none yet.
    pub fn open(&mut self, node: usize, monitor: &mut Monitor) {
        if self.nodes[node].actions.is_empty() {
            self.action_values(node, monitor);
            self.nodes[node].actions = self.bounds.iter().copied().map(ActionBound::unlinked).collect();
        }
    }

    /// Bounds an action afresh from its `successors`, and shows `inspect` each mixture.
    pub fn relink(
        &mut self,
        (node, action): (usize, usize),
        successors: &Successors,
        tolerance: f64,
        monitor: &mut Monitor,
        mut inspect: impl FnMut(&Self, Mixture, &mut Monitor),
    ) {
        let discount = self.dynamics.discount;
        let (mut constant, mut linked, mut parts) = (successors.reward, Vec::new(), Vec::new());
        for (branch, cell, weights) in successors.possible() {
            if monitor.halted() {
                self.shares.fill(0.0);
                return;
            }
            let mixed = self.mix(cell, weights, tolerance, &mut parts, monitor);
            let exact = self.interpolation.is_exact();
            let informed_value =
                if exact { mixed } else { self.informed.at(self.dynamics, cell, weights, &mut self.bounds, monitor) };
            let (states, first) = (self.dynamics.states(cell), self.first_corner(cell));
            // A link to an exact bound would only waste space, unless the lower bound should be led along it.
            let (mut known, minor) = (0.0, MINOR_SHARE * mass(weights));
            parts.retain(|&(part, weight)| {
                let state = states.get((part as usize).wrapping_sub(first));
                let is_known = weight < minor && state.is_some_and(|&state| self.informed.is_exact(state));
                known += if is_known { weight * self.values[part as usize] } else { 0.0 };
                !is_known
            });
            monitor.spend(30 + 6 * weights.len());
            inspect(self, Mixture { branch, value: mixed.min(informed_value), parts: &parts, known, exact }, monitor);
            if informed_value < mixed - tolerance {
                constant += discount * informed_value;
                continue;
            }
            constant += discount * known;
            for &(part, weight) in &parts {
                if self.shares[part as usize] == 0.0 {
                    linked.push(part);
                }
                self.shares[part as usize] += weight;
            }
        }
        let link = |&node: &u32| Link { node, weight: discount * std::mem::take(&mut self.shares[node as usize]) };
        let links = linked.iter().map(link).collect();
        let old = &mut self.nodes[node].actions[action];
        let mut new = ActionBound { cap: old.cap, constant, links };
        let (before, after) = (old.linked_value(&self.values), new.linked_value(&self.values));
        new.cap = new.cap.min(before).min(after);
        if after <= before + ROUNDING * before.abs() { *old = new } else { old.cap = new.cap }
    }

    /// Relinks a node's actions until the best is up to date, and takes its value.
    pub fn back_up(&mut self, node: usize, successors: &mut Successors, tolerance: f64, monitor: &mut Monitor) {
        self.open(node, monitor);
        self.update_caps(node, monitor);
        let mut relinked = Vec::new();
        while let Some((action, _)) = self.best_exit(node).filter(|(action, _)| !relinked.contains(action)) {
            relinked.push(action);
            let belief = &self.nodes[node].belief;
            self.dynamics.advance(belief.cell, &belief.weights, action, successors, monitor);
            self.relink((node, action), successors, tolerance, monitor, |_, _, _| {});
        }
        self.update_value(node);
    }

    /// Takes a node's value from its best action.
    pub fn update_value(&mut self, node: usize) {
        let best = self.nodes[node].actions.iter().map(|bound| bound.cap).fold(f64::NEG_INFINITY, f64::max);
        self.values[node] = self.values[node].min(best);
        self.update_gain(node);
    }

    fn update_gain(&mut self, node: usize) {
        let Node { belief, column: Some(column), .. } = &self.nodes[node] else { return };
        let set = &mut self.sets[belief.cell];
        set.gains[*column as usize] =
            dot(&belief.weights, &self.values[set.first_corner.unwrap_or(0)..]) - self.values[node];
    }

    /// Brings the caps of a node's actions up to date.
    pub fn update_caps(&mut self, node: usize, monitor: &mut Monitor) {
        for bound in &mut self.nodes[node].actions {
            monitor.spend(5 + bound.links.len());
            bound.cap = bound.value(&self.values);
        }
    }

    /// Runs value iteration over all the nodes.
    pub fn propagate(&mut self, tolerance: f64, effort: u64, monitor: &mut Monitor) {
        let opened = self.in_order((0..self.nodes.len()).filter(|&node| !self.nodes[node].actions.is_empty()));
        let opened = opened.into_iter().map(|node| node as u32);
        let components = self.dynamics.undiscounted.then(|| self.idle_components(monitor)).flatten();
        self.components = components.unwrap_or_else(|| EndComponents::none(opened, self.dynamics.actions));
        let mut values = self.values.clone();
        let discount = if self.dynamics.horizon.is_some() { 1.0 } else { self.dynamics.discount };
        let errors =
            ValueIteration { discount, tolerance, effort }.converge(&mut values, monitor, |values, monitor| {
                self.components.sweep(values, |node, action, values| match self.nodes[node].actions.get(action) {
                    Some(bound) => {
                        monitor.spend(5 + bound.links.len() * 2 / 3);
                        bound.value(values)
                    }
                    None => values[node],
                });
            });
        // Without a discount nothing is extrapolated, and each sweep turns bounds into bounds.
        let margin = if discount < 1.0 { errors.above } else { 0.0 };
        self.values.iter_mut().zip(values).for_each(|(value, swept)| *value = value.min(swept + margin));
        self.bytes = 0;
        for node in 0..self.nodes.len() {
            self.update_caps(node, monitor);
            self.update_gain(node);
            let Node { belief, actions, column } = &self.nodes[node];
            let links: usize = actions.iter().map(|bound| 3 + bound.links.len()).sum();
            let height = column.map_or(0, |_| self.dynamics.states(belief.cell).len());
            self.bytes += 16 * (10 + belief.weights.len() + links) + 8 * height;
            monitor.spend(10 + belief.weights.len());
        }
    }

    fn idle_components(&self, monitor: &mut Monitor) -> Option<EndComponents> {
        let mut successors = Rows::default();
        for node in &self.nodes {
            for action in 0..self.dynamics.actions {
                let idle = node.actions.get(action).filter(|bound| bound.is_idle());
                successors.push(idle.iter().flat_map(|bound| &bound.links).map(|link| link.node));
            }
        }
        EndComponents::find(&successors, self.dynamics.actions, monitor)
    }

    /// The node's best action that does not merely stay in its end component, and its bound.
    pub fn best_exit(&self, node: usize) -> Option<(usize, f64)> {
        let bounds = self.nodes[node].actions.iter().map(|bound| bound.cap).enumerate();
        let exits = bounds.filter(|&(action, _)| !self.components.is_inside(node, action));
        exits.reduce(|best, other| if other.1 > best.1 { other } else { best })
    }
}
