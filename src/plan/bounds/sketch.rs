//! Wires the alpha vectors in use into a graph with loops, and evaluates it.
//!
//! A backup looks one step further than the last, which is slow at a high discount.
//! A loop looks for ever, so this is the evaluation step of policy iteration.

use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::dynamics::Successors;
use super::lower::Lower;
use crate::plan::belief::{Belief, Weights, dot, mass, sparse};
use crate::plan::fixed_point::Iteration;
use crate::plan::meter::Meter;

/// Vectors that the start leads to, each followed by the best vectors for the beliefs that reach it.
#[derive(Default)]
pub(in crate::plan) struct Sketch {
    pub nodes: Vec<SketchNode>,
    /// A node for each first observation.
    pub start: Vec<usize>,
    numbers: FxHashMap<(usize, usize), usize>,
    /// Nodes yet to be wired, the likeliest first. Positive floats sort as their bits do.
    frontier: BinaryHeap<(u64, usize)>,
}

pub(in crate::plan) struct SketchNode {
    pub cell: usize,
    pub column: usize,
    /// The discounted probability of being at this node in each state, roughly.
    pub inflow: Vec<f64>,
    /// The action, and a node for each branch. Missing where the limit on size was reached first.
    pub wiring: Option<(usize, Vec<usize>)>,
}

impl Sketch {
    /// Wires at most `limit` nodes.
    pub fn draw(lower: &mut Lower, limit: usize, cutoff: f64, meter: &mut Meter) -> Self {
        // A node wired for the first belief to reach it may serve later ones badly, so learn them all and start again.
        let rough = Self::redraw(&Self::default(), lower, limit, cutoff, meter);
        Self::redraw(&rough, lower, limit, cutoff, meter)
    }

    fn redraw(earlier: &Self, lower: &mut Lower, limit: usize, cutoff: f64, meter: &mut Meter) -> Self {
        let dynamics = lower.dynamics.clone();
        let mut sketch = Self::default();
        for start in &dynamics.starts {
            let node = sketch.reach(lower, start.block as usize, &start.weights, 1.0, meter);
            sketch.start.push(node);
        }
        let mut successors = Successors::default();
        let mut wired = 0;
        while let Some((_, node)) = sketch.frontier.pop().filter(|_| wired < limit && !meter.halted()) {
            let SketchNode { cell, column, ref inflow, wiring: None } = sketch.nodes[node] else { continue };
            let Some(action) = lower.action(cell, column) else { continue };
            let mut inflow = inflow.clone();
            if let Some(&twin) = earlier.numbers.get(&(cell, column)) {
                inflow.iter_mut().zip(&earlier.nodes[twin].inflow).for_each(|(now, then)| *now = now.max(*then));
            }
            let weights: Vec<(u32, f64)> = sparse(&inflow).collect();
            let belief = Belief::trimmed(cell, &weights, cutoff);
            dynamics.advance(cell, &belief.weights, action, &mut successors, meter);
            let scale = (dynamics.discount * mass(&weights)).clamp(1e-200, 1e6);
            let next = (successors.branches.iter().enumerate())
                .map(|(number, branch)| sketch.reach(lower, branch.cell, successors.weights(number), scale, meter))
                .collect();
            sketch.nodes[node].wiring = Some((action, next));
            wired += 1;
        }
        sketch
    }

    /// The node of the best vector at some weights, which flow into it.
    fn reach(&mut self, lower: &mut Lower, cell: usize, weights: &Weights, scale: f64, meter: &mut Meter) -> usize {
        let (column, _) = lower.best(cell, weights, meter);
        let size = lower.dynamics.states(cell).len();
        let number = *self.numbers.entry((cell, column)).or_insert_with(|| {
            self.nodes.push(SketchNode { cell, column, inflow: vec![0.0; size], wiring: None });
            self.nodes.len() - 1
        });
        let node = &mut self.nodes[number];
        weights.iter().for_each(|&(place, weight)| node.inflow[place as usize] += scale * weight);
        meter.spend(50 + 2 * weights.len() + size);
        if node.wiring.is_none() && !weights.is_empty() {
            self.frontier.push((node.inflow.iter().sum::<f64>().to_bits(), number));
        }
        number
    }

    /// The wired nodes: number, node and wiring.
    pub fn wired(&self) -> impl DoubleEndedIterator<Item = (usize, &SketchNode, &(usize, Vec<usize>))> {
        self.nodes.iter().enumerate().filter_map(|(number, node)| Some((number, node, node.wiring.as_ref()?)))
    }

    /// Evaluates the graph, and adds the vectors that improve the bound. The discount must be below 1.
    pub fn adopt(self, lower: &mut Lower, tolerance: f64, effort: u64, meter: &mut Meter) {
        let dynamics = lower.dynamics.clone();
        let mut values = Vec::new();
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for node in &self.nodes {
            values.extend(lower.vector(node.cell, node.column).entries());
            ranges.push(values.len() - node.inflow.len()..values.len());
        }
        let wired = || self.wired().map(|(number, node, wiring)| (node, wiring, &ranges[number]));
        let (mut fresh, mut firsts) = (Vec::new(), Vec::new());
        let iteration = Iteration { discount: dynamics.discount, tolerance, effort };
        let margins = iteration.settle(&mut values, meter, |values, meter| {
            for (node, (action, next), range) in wired().rev() {
                firsts.clear();
                firsts.extend(next.iter().map(|&next| ranges[next].start));
                dynamics.action_values(
                    node.cell,
                    *action,
                    |branch, place| values[firsts[branch] + place],
                    &mut fresh,
                    meter,
                );
                values[range.clone()].copy_from_slice(&fresh);
            }
        });

        let mut new_plans = lower.plans.actions.len() as u32..;
        let plans: Vec<u32> = (self.nodes.iter())
            .map(|node| {
                node.wiring.as_ref().and_then(|_| new_plans.next()).unwrap_or(lower.plan(node.cell, node.column))
            })
            .collect();
        let mut improved = Vec::new();
        for (node, (action, next), range) in wired() {
            let edges = dynamics.branches(node.cell, *action).zip(next);
            let plan =
                lower.add_plan(*action, edges.map(|(branch, &next)| (branch.observation, plans[next])).collect());
            values[range.clone()].iter_mut().for_each(|value| *value -= margins.below);
            let weights: Vec<(u32, f64)> = sparse(&node.inflow).collect();
            let before = lower.vector(node.cell, node.column).dot(&weights);
            if dot(&weights, &values[range.clone()]) > before + 1e-14 * before.abs() {
                improved.push((node.cell, range, plan));
            }
        }
        for (cell, range, plan) in improved {
            lower.add_vector(cell, &values[range.clone()], plan, meter);
        }
    }
}
