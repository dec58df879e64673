//! Maximal end components (de Alfaro, 1997): sets of nodes in which a policy can stay for ever.
//!
//! At discount 1 such a set would keep any upper bound that it was given, each node vouching for the next.
//! Treating the set as one node, worth its best exit or 0 for staying, removes the false fixed points, as in interval
//! iteration (Haddad and Monmege, 2014).

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::monitor::Monitor;
use crate::rows::Rows;

pub(super) struct EndComponents {
    /// A partition of the nodes. One in no component is a group of its own.
    pub groups: Rows<u32>,
    actions: usize,
    /// For each node and action, whether it surely stays in the node's component.
    inside: Vec<bool>,
}

impl EndComponents {
    /// Every node alone, which is right under a discount.
    pub fn none(nodes: impl Iterator<Item = u32>, actions: usize) -> Self {
        Self { groups: nodes.map(|node| [node]).collect(), actions, inside: Vec::new() }
    }

    /// `successors` has a row for each node and action, left empty where the action may not be used to stay.
    /// Gives nothing if the monitor halts.
    pub fn find(successors: &Rows<u32>, actions: usize, monitor: &mut Monitor) -> Option<Self> {
        let nodes = successors.len() / actions;
        let mut inside: Vec<bool> = successors.iter().map(|row| !row.is_empty()).collect();
        let mut group_of = vec![0; nodes];
        loop {
            let mut graph = DiGraph::<(), ()>::new();
            (0..nodes).for_each(|_| _ = graph.add_node(()));
            for (choice, row) in successors.iter().enumerate().filter(|(choice, _)| inside[*choice]) {
                monitor.spend(30 * row.len());
                for &next in row {
                    graph.add_edge(NodeIndex::new(choice / actions), next.into(), ());
                }
            }
            let groups = kosaraju_scc(&graph);
            monitor.spend(60 * nodes);
            for (number, group) in groups.iter().enumerate() {
                group.iter().for_each(|node| group_of[node.index()] = number);
            }
            let mut stable = true;
            for (choice, row) in successors.iter().enumerate() {
                if inside[choice] && row.iter().any(|&next| group_of[next as usize] != group_of[choice / actions]) {
                    (inside[choice], stable) = (false, false);
                }
            }
            if stable {
                let groups = groups.iter().map(|group| group.iter().map(|node| node.index() as u32)).collect();
                return Some(Self { groups, actions, inside });
            }
            if monitor.halted() {
                return None;
            }
        }
    }

    #[inline]
    pub fn is_inside(&self, node: usize, action: usize) -> bool {
        self.inside.get(node * self.actions + action).is_some_and(|&inside| inside)
    }

    /// The actions that surely stay in a node's component.
    pub fn staying(&self, node: usize) -> impl Iterator<Item = usize> {
        (0..self.actions).filter(move |&action| self.is_inside(node, action))
    }

    /// Gives each group the value of its best action, last group first.
    #[inline]
    pub fn sweep(&self, values: &mut [f64], mut action_value: impl FnMut(usize, usize, &[f64]) -> f64) {
        for group in (0..self.groups.len()).rev() {
            let mut best = f64::NEG_INFINITY;
            for node in self.groups[group].iter().map(|&node| node as usize) {
                for action in 0..self.actions {
                    let value = if self.is_inside(node, action) { 0.0 } else { action_value(node, action, values) };
                    best = if value > best { value } else { best };
                }
            }
            self.groups[group].iter().for_each(|&node| values[node as usize] = best);
        }
    }
}
