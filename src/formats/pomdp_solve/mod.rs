//! The two files in which Cassandra's pomdp-solve keeps a policy. Both number things as a `.POMDP` file does.

pub(super) mod alpha;
pub(super) mod policy_graph;

pub(crate) use alpha::most_alpha_vectors;

use super::pomdp::AsWritten;
use crate::plan::{Controller, ControllerNode};

/// The texts of the `.alpha` and the `.pg` file, for the model as it is written.
/// Gives nothing if the values settle too slowly.
pub(crate) fn write(controller: &Controller, model: &AsWritten, horizon: Option<u32>) -> Option<[String; 2]> {
    let renumbered = |edges: &[(u32, u32)]| {
        let columns =
            edges.iter().filter_map(|(seen, next)| Some((model.observations.binary_search(seen).ok()? as u32, *next)));
        columns.collect()
    };
    let nodes =
        controller.nodes.iter().map(|node| ControllerNode { action: node.action, edges: renumbered(&node.edges) });
    let opening = model.has_opening.then(|| ControllerNode { action: 0, edges: renumbered(&controller.start) });
    let controller = Controller { start: Vec::new(), nodes: nodes.chain(opening).collect(), value: controller.value };
    let horizon = horizon.map(|steps| steps.saturating_add(model.has_opening.into()));
    Some([alpha::write(&controller, &model.pomdp, horizon)?, policy_graph::write(&controller, &model.pomdp)])
}
