//! Merges the nodes of a controller that no sequence of observations can tell apart.
//!
//! A missing edge agrees with any other, so a corridor of any length folds into one node.
//! Finding the fewest nodes is then NP-hard, and this is greedy.

use super::node::ControllerNode;
use crate::plan::monitor::Monitor;

/// Nodes under merging. A node that is its own leader stands for all that follow it.
struct Merger {
    nodes: Vec<ControllerNode>,
    leaders: Vec<u32>,
}

/// Merges as many nodes as the monitor allows, and renumbers `start` to match. Every node must be reachable.
/// Gives nothing if more than `most_nodes` are left.
pub(super) fn merge(
    nodes: Vec<ControllerNode>,
    start: &mut [(u32, u32)],
    most_nodes: usize,
    monitor: &mut Monitor,
) -> Option<Vec<ControllerNode>> {
    let count = nodes.len() as u32;
    let mut merger = Merger { nodes, leaders: (0..count).collect() };
    let mut distinct: Vec<u32> = Vec::new();
    for node in 0..count {
        if merger.leader(node) == node
            && (monitor.halted() || !distinct.iter().any(|&other| merger.try_merge(other, node, monitor)))
        {
            distinct.push(node);
            if distinct.len() > most_nodes {
                return None;
            }
        }
    }
    distinct.retain(|&node| merger.leader(node) == node);
    let number = |node: u32| distinct.partition_point(|&other| other < merger.leader(node)) as u32;
    start.iter_mut().for_each(|edge| edge.1 = number(edge.1));
    let renumbered = |&node: &u32| {
        let ControllerNode { action, edges } = &merger.nodes[node as usize];
        ControllerNode { action: *action, edges: edges.iter().map(|&(seen, next)| (seen, number(next))).collect() }
    };
    Some(distinct.iter().map(renumbered).collect())
}

impl Merger {
    fn leader(&self, mut node: u32) -> u32 {
        while self.leaders[node as usize] != node {
            node = self.leaders[node as usize];
        }
        node
    }

    /// Merges two nodes and all that must then merge too, or else changes nothing.
    fn try_merge(&mut self, one: u32, other: u32, monitor: &mut Monitor) -> bool {
        monitor.spend(3);
        if self.nodes[one as usize].action != self.nodes[other as usize].action {
            return false;
        }
        let mut pending = vec![(one, other)];
        let mut undo = Vec::new();
        while let Some((one, other)) = pending.pop() {
            let (one, other) = (self.leader(one), self.leader(other));
            let (kept, gone) = (one.min(other) as usize, one.max(other) as usize);
            if self.nodes[kept].action != self.nodes[gone].action {
                for (kept, gone, edges) in undo.into_iter().rev() {
                    self.leaders[gone] = gone as u32;
                    let kept: &mut ControllerNode = &mut self.nodes[kept];
                    kept.edges = edges;
                }
                return false;
            }
            if kept != gone {
                let mut edges = [&self.nodes[kept].edges[..], &self.nodes[gone].edges[..]].concat();
                monitor.spend(100 + 30 * edges.len());
                edges.sort_by_key(|edge| edge.0);
                pending
                    .extend(edges.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| (pair[0].1, pair[1].1)));
                edges.dedup_by_key(|edge| edge.0);
                self.leaders[gone] = kept as u32;
                undo.push((kept, gone, std::mem::replace(&mut self.nodes[kept].edges, edges)));
            }
        }
        true
    }
}
