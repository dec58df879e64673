//! Wires the alpha vectors in use into a graph with loops, and evaluates it.
//!
//! A backup looks one step further than the last, which is slow at a high discount. A loop looks for ever. This is the
//! evaluation step of policy iteration over controllers (Hansen, 1998), in its point-based form (Ji, Parr, Li, Liao and
//! Carin, 2007). Those keep one controller throughout. We compile a new one from the vectors each time.

use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::dynamics::Successors;
use super::lower::LowerBound;
use crate::plan::belief::{Belief, Weights, dot, mass, sparse};
use crate::plan::monitor::Monitor;
use crate::plan::value_iteration::ValueIteration;

/// Inflows only rank nodes, so they are kept from underflow and overflow.
const LEAST_INFLOW: f64 = 1e-200;
const MOST_INFLOW: f64 = 1e6;
/// A smaller relative gain is rounding.
const LEAST_GAIN: f64 = 1e-14;

/// Vectors that the start leads to, each followed by the best vectors for the beliefs that reach it.
#[derive(Default)]
pub(in crate::plan) struct VectorGraph {
    pub nodes: Vec<VectorNode>,
    /// A node for each first observation.
    pub start: Vec<usize>,
    numbers: FxHashMap<(usize, usize), usize>,
    /// Nodes yet to be wired, the likeliest first. Positive floats sort as their bits do.
    frontier: BinaryHeap<(u64, usize)>,
}

pub(in crate::plan) struct VectorNode {
    pub cell: usize,
    pub column: usize,
    /// The discounted probability of being at this node in each state, roughly.
    pub inflow: Vec<f64>,
    /// The action, and a node for each branch. Missing where the limit on size was reached first.
    pub wiring: Option<(usize, Vec<usize>)>,
}

impl VectorGraph {
    /// Wires at most `limit` nodes.
    pub fn compile(lower: &mut LowerBound, limit: usize, cutoff: f64, monitor: &mut Monitor) -> Self {
        // A node wired for the first belief to reach it may serve later ones badly, so learn them all and start again.
        let rough = Self::recompile(&Self::default(), lower, limit, cutoff, monitor);
        Self::recompile(&rough, lower, limit, cutoff, monitor)
    }

    fn recompile(earlier: &Self, lower: &mut LowerBound, limit: usize, cutoff: f64, monitor: &mut Monitor) -> Self {
        let dynamics = lower.dynamics.clone();
        let mut graph = Self::default();
        for start in &dynamics.starts {
            let node = graph.reach(lower, start.block as usize, &start.weights, 1.0, monitor);
            graph.start.push(node);
        }
        let mut successors = Successors::default();
        let mut wired = 0;
        while let Some((_, node)) = graph.frontier.pop().filter(|_| wired < limit && !monitor.halted()) {
            let VectorNode { cell, column, ref inflow, wiring: None } = graph.nodes[node] else { continue };
            let Some(action) = lower.action(cell, column) else { continue };
            let mut inflow = inflow.clone();
            if let Some(&twin) = earlier.numbers.get(&(cell, column)) {
                inflow.iter_mut().zip(&earlier.nodes[twin].inflow).for_each(|(now, then)| *now = now.max(*then));
            }
            let weights: Vec<(u32, f64)> = sparse(&inflow).collect();
            let belief = Belief::trimmed(cell, &weights, cutoff);
            dynamics.advance(cell, &belief.weights, action, &mut successors, monitor);
            let scale = (dynamics.discount * mass(&weights)).clamp(LEAST_INFLOW, MOST_INFLOW);
            let next = (successors.branches.iter().enumerate())
                .map(|(number, branch)| graph.reach(lower, branch.cell, successors.weights(number), scale, monitor))
                .collect();
            graph.nodes[node].wiring = Some((action, next));
            wired += 1;
        }
        graph
    }

    /// The node of the best vector at some weights, which flow into it.
    fn reach(
        &mut self,
        lower: &mut LowerBound,
        cell: usize,
        weights: &Weights,
        scale: f64,
        monitor: &mut Monitor,
    ) -> usize {
        let (column, _) = lower.best(cell, weights, monitor);
        let size = lower.dynamics.states(cell).len();
        let number = *self.numbers.entry((cell, column)).or_insert_with(|| {
            self.nodes.push(VectorNode { cell, column, inflow: vec![0.0; size], wiring: None });
            self.nodes.len() - 1
        });
        let node = &mut self.nodes[number];
        weights.iter().for_each(|&(place, weight)| node.inflow[place as usize] += scale * weight);
        monitor.spend(50 + 2 * weights.len() + size);
        if node.wiring.is_none() && !weights.is_empty() {
            self.frontier.push((node.inflow.iter().sum::<f64>().to_bits(), number));
        }
        number
    }

    /// The wired nodes: number, node and wiring.
    pub fn wired(&self) -> impl DoubleEndedIterator<Item = (usize, &VectorNode, &(usize, Vec<usize>))> {
        self.nodes.iter().enumerate().filter_map(|(number, node)| Some((number, node, node.wiring.as_ref()?)))
    }

    /// Evaluates the graph, and adds the vectors that improve the bound. The discount must be below 1.
    pub fn evaluate(self, lower: &mut LowerBound, tolerance: f64, effort: u64, monitor: &mut Monitor) {
        let dynamics = lower.dynamics.clone();
        let mut values = Vec::new();
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for node in &self.nodes {
            values.extend(lower.vector(node.cell, node.column).entries());
            ranges.push(values.len() - node.inflow.len()..values.len());
        }
        let wired = || self.wired().map(|(number, node, wiring)| (node, wiring, &ranges[number]));
        let (mut fresh, mut firsts) = (Vec::new(), Vec::new());
        let iteration = ValueIteration { discount: dynamics.discount, tolerance, effort };
        let errors = iteration.converge(&mut values, monitor, |values, monitor| {
            for (node, (action, next), range) in wired().rev() {
                firsts.clear();
                firsts.extend(next.iter().map(|&next| ranges[next].start));
                dynamics.action_values(
                    node.cell,
                    *action,
                    |branch, place| values[firsts[branch] + place],
                    &mut fresh,
                    monitor,
                );
                values[range.clone()].copy_from_slice(&fresh);
            }
        });

        let mut new_numbers = lower.graph.actions.len() as u32..;
        let numbers: Vec<u32> = (self.nodes.iter())
            .map(|node| {
                node.wiring.as_ref().and_then(|_| new_numbers.next()).unwrap_or(lower.node(node.cell, node.column))
            })
            .collect();
        let mut improved = Vec::new();
        for (node, (action, next), range) in wired() {
            let edges = dynamics.branches(node.cell, *action).zip(next);
            let number =
                lower.add_node(*action, edges.map(|(branch, &next)| (branch.observation, numbers[next])).collect());
            values[range.clone()].iter_mut().for_each(|value| *value -= errors.below);
            let weights: Vec<(u32, f64)> = sparse(&node.inflow).collect();
            let before = lower.vector(node.cell, node.column).dot(&weights);
            if dot(&weights, &values[range.clone()]) > before + LEAST_GAIN * before.abs() {
                improved.push((node.cell, range, number));
            }
        }
        for (cell, range, number) in improved {
            lower.add_vector(cell, &values[range.clone()], number, monitor);
        }
    }
}
