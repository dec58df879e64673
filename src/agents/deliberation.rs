//! What an agent weighed when it chose an action.

use crate::interface::{Action, Marginals, ObservationId};

pub(crate) enum Deliberation {
    /// NSM's, with one vote for each allowed action.
    Votes(Vec<Vote>),
    /// The inputs that Lion gathered before an overt action, in the order in which they came.
    Buffer(Vec<Buffered>),
}

/// What an agent takes the hidden state to be.
pub(crate) enum AgentBelief {
    /// The one that the task's model and the history give.
    Exact,
    /// With some states drawn from it, in which only the variables of `slots` are filled in.
    Sampled { marginals: Marginals, slots: Vec<usize>, states: Vec<Vec<i64>> },
    /// The probability of each state of a model that it has learned.
    Learned(Vec<(usize, f64)>),
}

pub(crate) struct Vote {
    pub action: Action,
    pub value: f64,
    /// Nearest first.
    pub neighbours: Vec<Neighbour>,
}

pub(crate) struct Neighbour {
    /// Its place in the chain.
    pub record: usize,
    /// The length of its match with the present.
    pub nearness: f64,
    pub value: f64,
    /// The last few moments before it took the action, latest first. A graded match keeps none.
    pub history: Vec<Arrival>,
}

#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    /// The action that led here, and its reward. The start of an episode has none.
    pub after: Option<(Action, f64)>,
    pub observation: ObservationId,
}

pub(crate) struct Buffered {
    pub input: ObservationId,
    /// Its best overt action and that action's value, unless all are alike.
    pub best: Option<(Action, f64)>,
    pub is_lion: bool,
    pub is_suppressed: bool,
}
