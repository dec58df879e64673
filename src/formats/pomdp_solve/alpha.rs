//! pomdp-solve's `.alpha` file: for each node of a controller, its action and its value in every state.

use std::fmt::Write;

use crate::model::Pomdp;
use crate::plan::Controller;

/// Stands for -∞, which readers of the format do not accept.
const HOPELESS: f64 = -1e30;

/// A limit on a controller's size that keeps the work of [`alpha`] to seconds.
pub(crate) fn most_alpha_vectors(pomdp: &Pomdp) -> usize {
    let outcomes: usize = pomdp.transitions.iter().map(|row| 1 + row.len()).sum();
    (4_000_000 * pomdp.actions.len() / outcomes.max(1)).clamp(10, 2000)
}

/// The vectors come in the order of the controller's nodes, as in its `.pg` file.
/// Gives nothing if their values settle too slowly.
pub(crate) fn alpha(controller: &Controller, pomdp: &Pomdp, horizon: Option<u32>) -> Option<String> {
    let mut text = String::new();
    for (node, values) in controller.nodes.iter().zip(controller.node_values(pomdp, horizon)?) {
        let values: Vec<String> = values.iter().map(|value| format!("{:?}", value.max(HOPELESS) + 0.0)).collect();
        let _ = write!(text, "{}\n{}\n\n", node.action, values.join(" "));
    }
    Some(text)
}
