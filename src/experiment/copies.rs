//! The worlds that one run trains in: one, or a copy for each episode that its agent plays at once.

use super::episodes::{Count, Episodes, Recorder};
use crate::agents::{Actor, VectorActor};
use crate::diagnostic::Fallible;
use crate::interface::{Action, Observer};
use crate::model::{Model, World};
use crate::random::{Purpose, Stream};

/// Like each of its worlds, it can stop after any step and go on later as if it had not.
pub(super) struct Copies<W> {
    worlds: Vec<Episodes<W>>,
    actions: Vec<Action>,
    /// A round begins an episode wherever one is due, and then takes a step in each world. This counts through both.
    turn: usize,
    stream: Stream,
    pub done: Count,
}

impl<W: World> Copies<W> {
    pub fn new(count: usize, world: impl Fn() -> W, model: &Model, seed: u64) -> Self {
        let streams =
            |copy| [Purpose::TrainingWorld, Purpose::Learner].map(|purpose| Stream::numbered(seed, purpose, copy));
        let worlds = (0..count as u64).map(|copy| Episodes::new(world(), model, streams(copy))).collect();
        let stream = Stream::new(seed, Purpose::Learner);
        Self { worlds, actions: vec![0; count], turn: 0, stream, done: Count::default() }
    }

    pub fn perceptual_steps(&self) -> u64 {
        self.worlds.iter().map(|world| world.perceptual_steps).sum()
    }

    pub fn are_several(&self) -> bool {
        self.worlds.len() > 1
    }

    /// In the one world.
    pub fn run(
        &mut self,
        actor: &mut (impl Actor + ?Sized),
        observer: &mut Observer,
        recorder: &mut impl Recorder,
        stop: Count,
    ) -> Fallible<()> {
        self.worlds[0].run(actor, observer, recorder, stop).map(|()| self.done = self.worlds[0].done)
    }

    pub fn run_all(
        &mut self,
        actor: &mut dyn VectorActor,
        observer: &mut Observer,
        recorder: &mut impl Recorder,
        stop: Count,
    ) -> Fallible<()> {
        while !self.done.reaches(stop) {
            let (count, copy) = (self.worlds.len(), self.turn % self.worlds.len());
            let world = &mut self.worlds[copy];
            let before = world.done;
            recorder.swap_episode(copy);
            if self.turn >= count {
                let outcome = world.take(self.actions[copy], observer, recorder)?;
                actor.arrive_in(copy, outcome, &mut world.observation(observer), &mut self.stream);
            } else if !world.is_under_way() && world.begin(recorder)? {
                actor.begin_in(copy, &mut world.observation(observer));
            }
            recorder.swap_episode(copy);
            self.done.steps += world.done.steps - before.steps;
            self.done.episodes += world.done.episodes - before.episodes;
            if self.turn >= count || world.is_under_way() {
                self.turn = (self.turn + 1) % (2 * count);
                if self.turn == count {
                    actor.choose(&mut self.actions, &mut self.stream);
                }
            }
        }
        Ok(())
    }
}
