//! What an agent can tell of what it has learned about its sensors.

use crate::interface::{Action, Reading};

pub(crate) enum Insight {
    /// A classification tree. The root comes first.
    Tree(Vec<TreeNode>),
}

pub(crate) enum TreeNode {
    Test {
        sensor: usize,
        branches: Vec<(Reading, usize)>,
    },
    /// The best action and its value, unless all are alike.
    Leaf(Option<(Action, f64)>),
}
