//! What an agent can tell of what it has learned about its sensors, or about the states behind them.

use super::explore::best_value;
use crate::interface::{Action, ObservationId, Reading};
use crate::plan::Pomdp;

pub(crate) enum LearnedStructure {
    /// A classification tree. The root comes first.
    Tree(Vec<TreeNode>),
    Attention(Attention),
    /// What it takes the world to be. The last state is the ending, and each state has the emission of its own number.
    Model(Box<Pomdp>),
}

pub(crate) struct Attention {
    /// For each perceptual action, its share of the inputs that have lately chosen the overt actions.
    pub looks: Vec<(Action, f64)>,
    /// Every input met in training, and whether it is suppressed.
    pub inputs: Vec<(ObservationId, bool)>,
}

pub(crate) enum TreeNode {
    Test {
        sensor: usize,
        branches: Vec<(Reading, usize)>,
    },
    /// An answer is a reading, an observation's id, an action or the bits of a reward. It is `None` where the episode
    /// had not begun.
    HistoryTest {
        question: Question,
        branches: Vec<(Option<Reading>, usize)>,
    },
    /// The best action and its value, unless all are alike.
    Leaf(Option<(Action, f64)>),
}

impl TreeNode {
    /// `values` has one for each action.
    pub(super) fn leaf(values: &[f64]) -> Self {
        Self::Leaf(sole_best(values))
    }
}

/// The first of the highest values and its place, unless all are alike.
pub(super) fn sole_best(values: &[f64]) -> Option<(usize, f64)> {
    let best = best_value(values);
    let place = values.iter().position(|value| *value == best).filter(|_| values.iter().any(|value| *value < best));
    place.map(|place| (place, best))
}

/// Asks about the moment so many steps ago.
#[derive(Clone, Copy)]
pub(crate) struct Question {
    pub subject: Subject,
    pub lag: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Percept,
    Sensor(usize),
    /// The one that led to that moment.
    Action,
    /// What that action paid.
    Reward,
}
