//! The discounted occupancy of the upper bound's greedy policy: how often it comes to each node.

use super::action_bound::Link;
use super::upper::UpperBound;
use crate::plan::belief::Weights;
use crate::plan::monitor::Monitor;

/// The counts only rank nodes, so they may be rough.
const MOST_SWEEPS: usize = 40;
const SMALLEST_PUSH: f64 = 0.02;

/// Pushes discounted probability from the start and from `unlinked` along each node's best action.
/// An end component counts as one node.
pub(super) fn occupancy(upper: &UpperBound, unlinked: &Weights, monitor: &mut Monitor) -> Vec<f64> {
    let nodes = upper.nodes.len();
    let mut leaders: Vec<usize> = (0..nodes).collect();
    let mut exits: Vec<&[Link]> = vec![&[]; nodes];
    for group in upper.components.groups.iter() {
        monitor.spend(40 * group.len());
        let exit = |&node: &u32| upper.best_exit(node as usize).map(|(action, bound)| (node as usize, action, bound));
        if let Some((leader, action, _)) = group.iter().filter_map(exit).max_by(|a, b| a.2.total_cmp(&b.2)) {
            group.iter().for_each(|&node| leaders[node as usize] = leader);
            exits[leader] = &upper.nodes[leader].actions[action].links;
        }
    }
    let (mut visits, mut pending) = (vec![0.0; nodes], vec![0.0; nodes]);
    upper.start.iter().chain(unlinked).for_each(|&(node, probability)| pending[leaders[node as usize]] += probability);
    let order = upper.in_order(0..nodes);
    for _ in 0..MOST_SWEEPS {
        let mut moved = false;
        for &node in &order {
            if pending[node] > SMALLEST_PUSH * visits[node] {
                let flow = std::mem::take(&mut pending[node]);
                visits[node] += flow;
                exits[node].iter().for_each(|link| pending[leaders[link.node as usize]] += flow * link.weight);
                monitor.spend(5 + 2 * exits[node].len());
                moved = true;
            }
        }
        monitor.spend(nodes);
        if !moved || monitor.halted() {
            break;
        }
    }
    leaders.iter().map(|&leader| visits[leader] + pending[leader]).collect()
}
