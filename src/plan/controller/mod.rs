//! A finite-state controller: a policy small enough to draw or write out.

mod merging;
mod node;
mod product;

use self::merging::merge;
use self::node::ControllerNode;
use self::product::Product;
use crate::model::Pomdp;
use crate::plan::belief::{NEGLIGIBLE, dot, sparse};
use crate::plan::bounds::lower::Lower;
use crate::plan::bounds::sketch::Sketch;
use crate::plan::meter::Meter;
use crate::plan::policy::{Policy, edge};
use crate::plan::scope::Scope;

/// The work after which no larger graph is tried in the hope that it merges well.
const PATIENCE: u64 = 100_000_000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Controller {
    /// `(first observation, node)`, in order of observation.
    pub start: Vec<(u32, u32)>,
    pub nodes: Vec<ControllerNode>,
    /// The exact value from the start distribution, which may fall short of the planner's lower bound.
    pub value: f64,
}

/// A controller before it is trimmed, merged and valued: its start, then its nodes.
type Draft = (Vec<(u32, u32)>, Vec<ControllerNode>);

impl Controller {
    /// A budget of work for a controller that a user waits for: half a minute or so.
    pub const AMPLE_WORK: u64 = 20_000_000_000;

    /// The exact value of starting at each node in each state, if an observation without an edge stays at its node.
    /// Gives nothing if the values settle too slowly.
    pub fn node_values(&self, pomdp: &Pomdp, horizon: Option<u32>) -> Option<Vec<Vec<f64>>> {
        let meter = &mut Meter::new(Self::AMPLE_WORK, None);
        let states = pomdp.states.len();
        let seeds = (0..self.nodes.len() as u32).flat_map(|node| (0..states as u32).map(move |state| (node, state)));
        let matter: Vec<bool> = pomdp.terminal.iter().map(|terminal| !terminal).collect();
        let values = Product::explore(pomdp, (&matter, horizon), &self.nodes, seeds, meter)?.values(meter)?;
        Some(values.chunks(states.max(1)).map(<[f64]>::to_vec).collect())
    }

    /// The best of the policy itself and of sketches of growing size, and among equals the smallest.
    pub(super) fn extract(
        pomdp: &Pomdp,
        horizon: Option<u32>,
        policy: &Policy,
        lower: Option<Lower>,
        most_nodes: usize,
        work: u64,
    ) -> Option<Self> {
        let meter = &mut Meter::new(work, None);
        let scope = Scope::new(pomdp, horizon, meter).ok()?;
        let mut best: Option<Self> = None;
        let mut consider = |draft: Draft, meter: &mut Meter| {
            let Some(rival) = Self::finish(&scope, draft, most_nodes, meter) else { return };
            let tie = 1e-10 * rival.value.abs();
            let loses =
                |best: &Self| rival.value + if rival.nodes.len() < best.nodes.len() { tie } else { -tie } < best.value;
            if !best.as_ref().is_some_and(loses) {
                best = Some(rival);
            }
        };
        if let Some(mut lower) = lower.filter(|_| !policy.start.is_empty()) {
            let mut limit = 1;
            while !meter.halted() && (limit <= most_nodes || meter.work() < PATIENCE) {
                let sketch = Sketch::draw(&mut lower, limit, NEGLIGIBLE, meter);
                consider(closed(&sketch, &lower, meter), meter);
                if sketch.wired().count() < limit {
                    break;
                }
                limit = if limit < most_nodes { most_nodes.min(2 * limit) } else { 2 * limit };
            }
        }
        let plans = &policy.plans;
        let nodes = plans.actions.iter().zip(plans.edges.iter());
        let nodes = nodes.map(|(action, edges)| Some(ControllerNode { action: (*action)?, edges: edges.to_vec() }));
        if let Some(nodes) = (plans.actions.len() <= most_nodes.max(100)).then(|| nodes.collect()).flatten() {
            consider((policy.start.clone(), nodes), meter);
        }
        best
    }

    /// Gives nothing if the result is too large, or has no finite value.
    fn finish(scope: &Scope, (start, nodes): Draft, most_nodes: usize, meter: &mut Meter) -> Option<Self> {
        let firsts = || {
            let outcomes = scope.continuing(&scope.pomdp.start);
            outcomes.flat_map(|first| {
                scope.emitted(first.emission).map(|(seen, p)| (seen, first.next, p * first.probability))
            })
        };
        let pair = |start: &[(u32, u32)], seen, state| (edge(start, seen).unwrap_or(0), state);
        let explore = |start: &[(u32, u32)], nodes: &[ControllerNode], meter: &mut Meter| {
            let seeds = firsts().map(|(seen, state, _)| pair(start, seen, state));
            Product::explore(scope.pomdp, (&scope.live, scope.horizon), nodes, seeds, meter)
        };
        if nodes.is_empty() {
            return None;
        }
        let mut seen_first: Vec<u32> = firsts().map(|first| first.0).collect();
        seen_first.sort_unstable();
        seen_first.dedup();
        let chain = explore(&start, &nodes, meter)?;
        let mut start: Vec<(u32, u32)> = seen_first.iter().map(|&seen| (seen, pair(&start, seen, 0).0)).collect();
        let nodes = merge(trimmed(&nodes, &mut start, &chain), &mut start, most_nodes, meter)?;
        let chain = explore(&start, &nodes, meter)?;
        let weights: Option<Vec<(u32, f64)>> = firsts()
            .map(|(seen, state, p)| Some((chain.pairs.get_index_of(&pair(&start, seen, state))? as u32, p)))
            .collect();
        let value = dot(&weights?, &chain.values(meter)?);
        value.is_finite().then_some(Self { start, nodes, value })
    }
}

/// Only the nodes and edges that the chain takes, in the order it comes to them, and never no node at all.
fn trimmed(nodes: &[ControllerNode], start: &mut [(u32, u32)], chain: &Product) -> Vec<ControllerNode> {
    let mut numbers = vec![None; nodes.len()];
    let mut kept = Vec::new();
    for node in chain.pairs.iter().map(|pair| pair.0 as usize).chain(chain.pairs.is_empty().then_some(0)) {
        numbers[node].get_or_insert_with(|| {
            kept.push(ControllerNode { action: nodes[node].action, edges: Vec::new() });
            kept.len() as u32 - 1
        });
    }
    let number = |node: u32| numbers[node as usize].unwrap_or(0);
    for &(node, seen) in &chain.taken {
        let next = nodes[node as usize].next(seen).unwrap_or(node);
        kept[number(node) as usize].edges.push((seen, number(next)));
    }
    kept.iter_mut().for_each(|node| node.edges.sort_unstable());
    start.iter_mut().for_each(|edge| edge.1 = number(edge.1));
    kept
}

/// The wired nodes of a sketch. An edge to any other goes to the best wired node of the same cell, if there is one.
fn closed(sketch: &Sketch, lower: &Lower, meter: &mut Meter) -> Draft {
    let mut stand_ins = vec![None; sketch.nodes.len()];
    let mut by_cell = rustc_hash::FxHashMap::<usize, Vec<(u32, usize)>>::default();
    for (number, (place, node, _)) in (0..).zip(sketch.wired()) {
        stand_ins[place] = Some(number);
        by_cell.entry(node.cell).or_default().push((number, node.column));
    }
    for (node, stand_in) in sketch.nodes.iter().zip(&mut stand_ins).filter(|(node, _)| node.wiring.is_none()) {
        let weights: Vec<(u32, f64)> = sparse(&node.inflow).collect();
        let rivals = by_cell.get(&node.cell).map_or(&[][..], Vec::as_slice);
        meter.spend(2 * rivals.len() * weights.len());
        let values = rivals.iter().map(|&(number, column)| (number, lower.vector(node.cell, column).dot(&weights)));
        *stand_in = values.max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0);
    }
    let edges = |observations: &mut dyn Iterator<Item = u32>, next: &[usize]| {
        observations.zip(next).filter_map(|(seen, &next)| Some((seen, stand_ins[next]?))).collect()
    };
    let nodes = sketch.wired().map(|(_, node, (action, next))| {
        let mut observations = lower.dynamics.branches(node.cell, *action).map(|branch| branch.observation);
        ControllerNode { action: *action as u32, edges: edges(&mut observations, next) }
    });
    (edges(&mut lower.dynamics.starts.iter().map(|start| start.observation), &sketch.start), nodes.collect())
}
