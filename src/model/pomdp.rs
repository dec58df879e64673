//! A finite model with numbered states, actions and observations: what planning and analysis work on.

use crate::interface::Word;
use crate::rows::Rows;

/// The name of what an agent sees before its first action, in a file that shows it nothing.
pub(crate) const NO_OBSERVATION: &str = "(nothing)";
/// The name of the one observation of a task whose sensors say nothing.
pub(super) const NO_SENSORS: &str = "nothing";

#[derive(Clone, Debug)]
pub(crate) struct Pomdp {
    pub discount: f64,
    pub states: Vec<Word>,
    pub actions: Vec<Word>,
    pub observations: Vec<Word>,
    /// For each state, whether reaching it ends the episode. Such a state has no outcomes.
    pub terminal: Vec<bool>,
    /// The first state and the first observation. Their rewards are 0.
    /// Where there is no first observation, all share an emission that is sure of one observation.
    pub start: Vec<Outcome>,
    /// One row for each state and action; see [`Pomdp::outcomes`]. A row may name one next state twice.
    pub transitions: Rows<Outcome>,
    /// Distributions over observations, as `(observation, probability)`, which outcomes share.
    pub emissions: Rows<(u32, f64)>,
}

/// One way that a step may go. A reward that depends on the observation takes one outcome for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Outcome {
    pub next: u32,
    /// A row of [`Pomdp::emissions`].
    pub emission: u32,
    pub probability: f64,
    pub reward: f64,
}

impl Pomdp {
    /// Whether an emission stands for no observation at all, so that it makes no states look alike.
    pub fn shows_nothing(&self, emission: u32) -> bool {
        matches!(self.emissions[emission as usize], [(seen, _)] if *self.observations[seen as usize] == *NO_OBSERVATION)
    }

    #[inline]
    pub fn outcomes(&self, state: usize, action: usize) -> &[Outcome] {
        &self.transitions[state * self.actions.len() + action]
    }
}
