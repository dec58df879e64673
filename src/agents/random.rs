//! The floor of every comparison: each action is as likely as any other.

use std::borrow::Cow;

use super::{Actor, Agent, Algorithm, Build, Decision, Requirements, random_actor};
use crate::interface::{Ending, Interface, Observation};
use crate::random::Stream;
use crate::stored::{Restored, Stored};

pub(super) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("random"),
    summary: "takes any action, and learns nothing",
    explanation: "Every allowed action is equally likely at every step. It reads no sensor, so it pays for none.",
    hyperparameters: &[],
    directives: &[],
    requirements: Requirements::NONE,
    build: Build::Learner(|_, interface| match (interface.has_guards, interface.actions.len()) {
        (true, actions) => Box::new(Random::<true> { actions }),
        (false, actions) => Box::new(Random::<false> { actions }),
    }),
};

/// Its step is so short that looking for a mask would show, in a task that has none.
struct Random<const GUARDED: bool> {
    actions: usize,
}

impl<const GUARDED: bool> Actor for Random<GUARDED> {
    fn begin(&mut self, seen: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        Ok(seen.allowed().draw(self.actions, stream))
    }

    fn step(&mut self, _: f64, _: Ending, seen: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        Ok(if GUARDED { seen.allowed().draw(self.actions, stream) } else { stream.below(self.actions) })
    }
}

impl<const GUARDED: bool> Agent for Random<GUARDED> {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(random_actor(self.actions))
    }

    fn store(&self, _: &mut Stored) {}

    fn restore(&mut self, _: &Stored, _: &Interface) -> Restored {
        Ok(())
    }
}
