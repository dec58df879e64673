//! Makes a controller name the actions that it really takes, where guards forbid some.

use indexmap::IndexSet;

use super::node::ControllerNode;
use crate::model::Pomdp;

/// A node gets a copy for each action that stands in for its own, and `start` is renumbered to match.
/// The observation that leads to a node shows which that is.
pub(super) fn obeying(nodes: Vec<ControllerNode>, start: &mut [(u32, u32)], pomdp: &Pomdp) -> Vec<ControllerNode> {
    if !pomdp.has_guards() || start.is_empty() {
        return nodes;
    }
    let (states, mut copies, mut made) = (pomdp.states_showing(), IndexSet::new(), Vec::new());
    let redirect = |edges: &mut [(u32, u32)], copies: &mut IndexSet<(u32, usize)>| {
        for (seen, node) in edges {
            let action = nodes[*node as usize].action as usize;
            let taken = states[*seen as usize].map_or(action, |state| pomdp.taken(state, action));
            *node = copies.insert_full((*node, taken)).0 as u32;
        }
    };
    redirect(start, &mut copies);
    while let Some(&(node, action)) = copies.get_index(made.len()) {
        let mut edges = nodes[node as usize].edges.clone();
        redirect(&mut edges, &mut copies);
        made.push(ControllerNode { action: action as u32, edges });
    }
    made
}
