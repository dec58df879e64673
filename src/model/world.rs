//! A task as something to act in.

use crate::compile::Program;
use crate::diagnostic::Fallible;
use crate::interface::{Action, Observation, Observer, Reading};
use crate::random::Stream;

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub reward: f64,
    pub terminal: bool,
}

/// The true state, for a person to look at.
pub(crate) struct State {
    pub name: String,
    /// The register value of each variable, if the task has code.
    pub values: Vec<i64>,
}

impl State {
    pub(super) fn of(program: &Program, values: Vec<i64>) -> Self {
        Self { name: program.state_name(values.iter().copied()), values }
    }
}

/// Only a sampled world can fault: enumeration has ruled that out for the others.
pub(crate) trait World {
    /// Starts an episode, which may be over at once.
    fn reset(&mut self, stream: &mut Stream) -> Fallible<Step>;

    fn step(&mut self, action: Action, stream: &mut Stream) -> Fallible<Step>;

    /// Whether the last step was terminal only in that the world's own limit cut the episode off.
    #[inline(always)]
    fn is_cut_off(&self) -> bool {
        false
    }

    /// What each sensor shows now.
    fn readings(&self) -> &[Reading];

    /// A world remembers the ids that an observer gives, so it must always be shown the same one.
    fn observation<'a>(&'a mut self, observer: &'a mut Observer) -> Observation<'a>;

    fn state(&mut self) -> State;

    /// Where it stands, in numbers that mean something only to this release.
    fn bookmark(&mut self) -> Vec<i64>;

    /// `None` if the bookmark is not one of this task's.
    fn resume(&mut self, bookmark: &[i64]) -> Option<()>;

    /// `None` where the task does not say what success is.
    fn succeeded(&mut self, stream: &mut Stream) -> Fallible<Option<bool>>;
}
