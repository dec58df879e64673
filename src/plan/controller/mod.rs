//! A finite-state controller: a policy small enough to draw or write out.
//!
//! It is compiled from the alpha vectors and then compressed, as by Grześ, Poupart, Yang and Hoey (2015). We grow it
//! from the start, likeliest node first, so that any limit on its size can be met.

mod merging;
mod node;
mod obeying;
mod product;

use self::merging::merge;
pub(crate) use self::node::ControllerNode;
use self::obeying::obeying;
use self::product::Product;
use crate::model::Pomdp;
use crate::plan::belief::{NEGLIGIBLE, dot, sparse};
use crate::plan::bounds::lower::LowerBound;
use crate::plan::bounds::policy_iteration::VectorGraph;
use crate::plan::monitor::Monitor;
use crate::plan::policy::{Policy, PolicyGraph, edge};
use crate::plan::problem::Problem;

/// The work after which no larger graph is tried in the hope that it merges well.
const PATIENCE: u64 = 100_000_000;
/// Controllers whose values differ by less than this share are equally good.
const TIE: f64 = 1e-10;
/// A policy with no more nodes is always tried as it is.
const SMALL_POLICY: usize = 100;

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
        let monitor = &mut Monitor::new(Self::AMPLE_WORK, None);
        let states = pomdp.states.len();
        let seeds = (0..self.nodes.len() as u32).flat_map(|node| (0..states as u32).map(move |state| (node, state)));
        let matter: Vec<bool> = pomdp.terminal.iter().map(|terminal| !terminal).collect();
        let values = Product::explore(pomdp, (&matter, horizon), &self.nodes, seeds, monitor)?.values(monitor)?;
        Some(values.chunks(states.max(1)).map(<[f64]>::to_vec).collect())
    }

    /// The same behaviour, as a policy to play.
    pub fn policy(&self, action_count: usize) -> Policy {
        let mut graph = PolicyGraph::default();
        self.nodes.iter().for_each(|node| _ = graph.push(Some(node.action), node.edges.iter().copied()));
        Policy::new(graph, self.start.clone(), action_count)
    }

    /// The best of the policy itself and of graphs of vectors of growing size, and among equals the smallest.
    pub(super) fn extract(
        pomdp: &Pomdp,
        horizon: Option<u32>,
        policy: &Policy,
        lower: Option<LowerBound>,
        most_nodes: usize,
        work: u64,
    ) -> Option<Self> {
        let monitor = &mut Monitor::new(work, None);
        let problem = Problem::new(pomdp, horizon, monitor).ok().filter(|problem| problem.affords_start(monitor))?;
        let mut best: Option<Self> = None;
        let mut consider = |draft: Draft, monitor: &mut Monitor| {
            let Some(rival) = Self::finish(&problem, draft, most_nodes, monitor) else { return };
            let tie = TIE * rival.value.abs();
            let loses =
                |best: &Self| rival.value + if rival.nodes.len() < best.nodes.len() { tie } else { -tie } < best.value;
            if !best.as_ref().is_some_and(loses) {
                best = Some(rival);
            }
        };
        if let Some(mut lower) = lower.filter(|_| !policy.start.is_empty()) {
            let mut limit = 1;
            while !monitor.halted() && (limit <= most_nodes || monitor.work() < PATIENCE) {
                let graph = VectorGraph::compile(&mut lower, limit, NEGLIGIBLE, monitor);
                consider(closed(&graph, &lower, monitor), monitor);
                if graph.wired().count() < limit {
                    break;
                }
                limit = if limit < most_nodes { most_nodes.min(2 * limit) } else { 2 * limit };
            }
        }
        let graph = &policy.graph;
        let nodes = graph.actions.iter().zip(graph.edges.iter());
        let nodes = nodes.map(|(action, edges)| Some(ControllerNode { action: (*action)?, edges: edges.to_vec() }));
        if let Some(nodes) = (graph.actions.len() <= most_nodes.max(SMALL_POLICY)).then(|| nodes.collect()).flatten() {
            consider((policy.start.clone(), nodes), monitor);
        }
        best
    }

    /// Gives nothing if the result is too large, or has no finite value.
    fn finish(problem: &Problem, (start, nodes): Draft, most_nodes: usize, monitor: &mut Monitor) -> Option<Self> {
        let firsts = || {
            let outcomes = problem.continuing(&problem.pomdp.start);
            outcomes.flat_map(|first| {
                problem.emitted(first.emission).map(|(seen, p)| (seen, first.next, p * first.probability))
            })
        };
        let pair = |start: &[(u32, u32)], seen, state| (edge(start, seen).unwrap_or(0), state);
        let explore = |start: &[(u32, u32)], nodes: &[ControllerNode], monitor: &mut Monitor| {
            let seeds = firsts().map(|(seen, state, _)| pair(start, seen, state));
            Product::explore(problem.pomdp, (&problem.live, problem.horizon), nodes, seeds, monitor)
        };
        if nodes.is_empty() {
            return None;
        }
        let mut seen_first: Vec<u32> = firsts().map(|first| first.0).collect();
        seen_first.sort_unstable();
        seen_first.dedup();
        let chain = explore(&start, &nodes, monitor)?;
        let mut start: Vec<(u32, u32)> = seen_first.iter().map(|&seen| (seen, pair(&start, seen, 0).0)).collect();
        let nodes = obeying(trimmed(&nodes, &mut start, &chain), &mut start, problem.pomdp);
        let nodes = merge(nodes, &mut start, most_nodes, monitor)?;
        let chain = explore(&start, &nodes, monitor)?;
        let weights: Option<Vec<(u32, f64)>> = firsts()
            .map(|(seen, state, p)| Some((chain.pairs.get_index_of(&pair(&start, seen, state))? as u32, p)))
            .collect();
        let value = dot(&weights?, &chain.values(monitor)?);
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

/// The wired nodes of a graph. An edge to any other goes to the best wired node of the same cell, if there is one.
fn closed(graph: &VectorGraph, lower: &LowerBound, monitor: &mut Monitor) -> Draft {
    let mut stand_ins = vec![None; graph.nodes.len()];
    let mut by_cell = rustc_hash::FxHashMap::<usize, Vec<(u32, usize)>>::default();
    for (number, (place, node, _)) in (0..).zip(graph.wired()) {
        stand_ins[place] = Some(number);
        by_cell.entry(node.cell).or_default().push((number, node.column));
    }
    for (node, stand_in) in graph.nodes.iter().zip(&mut stand_ins).filter(|(node, _)| node.wiring.is_none()) {
        let weights: Vec<(u32, f64)> = sparse(&node.inflow).collect();
        let rivals = by_cell.get(&node.cell).map_or(&[][..], Vec::as_slice);
        monitor.spend(2 * rivals.len() * weights.len());
        let values = rivals.iter().map(|&(number, column)| (number, lower.vector(node.cell, column).dot(&weights)));
        *stand_in = values.max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0);
    }
    let edges = |observations: &mut dyn Iterator<Item = u32>, next: &[usize]| {
        observations.zip(next).filter_map(|(seen, &next)| Some((seen, stand_ins[next]?))).collect()
    };
    let nodes = graph.wired().map(|(_, node, (action, next))| {
        let mut observations = lower.dynamics.branches(node.cell, *action).map(|branch| branch.observation);
        ControllerNode { action: *action as u32, edges: edges(&mut observations, next) }
    });
    (edges(&mut lower.dynamics.starts.iter().map(|start| start.observation), &graph.start), nodes.collect())
}
