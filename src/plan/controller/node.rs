//! One node of a controller.

use crate::plan::policy::edge;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ControllerNode {
    pub action: u32,
    /// `(observation, node)`, in order of observation. One that is missing cannot occur here, or no longer matters.
    pub edges: Vec<(u32, u32)>,
}

impl ControllerNode {
    pub fn next(&self, observation: u32) -> Option<u32> {
        edge(&self.edges, observation)
    }
}
