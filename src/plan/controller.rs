//! A finite-state controller: a policy small enough to draw or write out.

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Controller {
    /// `(first observation, node)`, in order of observation.
    pub start: Vec<(u32, u32)>,
    pub nodes: Vec<ControllerNode>,
    /// The exact value from the start distribution, which may fall short of the planner's lower bound.
    pub value: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ControllerNode {
    pub action: u32,
    /// `(observation, node)`, in order of observation. One that is missing cannot occur here, or no longer matters.
    pub edges: Vec<(u32, u32)>,
}
