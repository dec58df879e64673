//! Episodes taken a step at a time, for a person to follow.

use super::cut_off::{most_steps, too_long};
use super::episodes::Limits;
use crate::agents::{Actor, Decision};
use crate::diagnostic::Fallible;
use crate::interface::{Action, Allowed, Ending, Observer, Reading};
use crate::model::{AnyWorld, Evidence, Filter, Model, State, Step, World};
use crate::random::{Purpose, Stream};

pub(crate) struct Session<'m> {
    model: &'m Model,
    world: AnyWorld<'m>,
    observer: &'m mut Observer,
    world_stream: Stream,
    actor_stream: Stream,
    /// Only where it has been asked for.
    pub filter: Option<Filter<'m>>,
    pub ending: Ending,
    pub steps: u64,
    perceptual_steps: u64,
    reward: f64,
    /// The return so far, and the weight of the next reward in it.
    pub total: f64,
    weight: f64,
}

impl<'m> Session<'m> {
    pub fn new(model: &'m Model, observer: &'m mut Observer, seed: u64) -> Self {
        observer.frozen = true;
        let [world_stream, actor_stream] =
            [Purpose::EvaluationWorld, Purpose::EvaluationPolicy].map(|purpose| Stream::new(seed, purpose));
        let (filter, steps, perceptual_steps, reward, total, weight) = Default::default();
        let (world, ending) = (model.world(), Ending::Terminal);
        Self {
            model,
            world,
            observer,
            world_stream,
            actor_stream,
            filter,
            ending,
            steps,
            perceptual_steps,
            reward,
            total,
            weight,
        }
    }

    pub fn begin(&mut self) -> Fallible<()> {
        (self.steps, self.perceptual_steps, self.total, self.weight) = (0, 0, 0.0, 1.0);
        let step = self.world.reset(&mut self.world_stream)?;
        self.arrive(None, step);
        Ok(())
    }

    /// Gives the reward. The episode must not have ended.
    pub fn act(&mut self, action: Action) -> Fallible<f64> {
        let (step, interface) = (self.world.step(action, &mut self.world_stream)?, &self.model.interface);
        self.steps += 1;
        self.perceptual_steps += u64::from(interface.actions[action].perceptual);
        (self.total, self.weight) = (self.total + self.weight * step.reward, self.weight * interface.discount);
        self.arrive(Some(action), step);
        let is_overlong = self.steps == most_steps(self.model) && self.ending == Ending::Continues;
        let endless = is_overlong.then(|| too_long(self.model, &self.model.outline.name.span)).flatten();
        endless.map_or(Ok(step.reward), |error| Err(Box::new(error)))
    }

    /// What an actor would do now. It must be consulted at every step of the episode.
    pub fn consult(&mut self, actor: &mut dyn Actor) -> Decision {
        let observation = &mut self.world.observation(self.observer);
        match self.steps {
            0 => actor.begin(observation, &mut self.actor_stream),
            _ => actor.step(self.reward, self.ending, observation, &mut self.actor_stream),
        }
    }

    /// What the agent sees now, in words.
    pub fn seen(&self) -> String {
        self.model.interface.describe_own(self.readings())
    }

    /// How the episode has ended, if it has.
    pub fn ending_in_words(&self) -> Option<&'static str> {
        match self.ending {
            Ending::Continues => None,
            Ending::Terminal => Some("the episode ends"),
            Ending::Truncated => Some("the episode is cut off"),
        }
    }

    /// What each sensor shows now.
    pub fn readings(&self) -> &[Reading] {
        self.world.readings()
    }

    pub fn allowed(&self) -> Allowed<'_> {
        self.model.interface.allowed(self.readings())
    }

    pub fn state(&mut self) -> State {
        self.world.state()
    }

    /// Each observation that the agent met in training, in words, by its number.
    pub fn observations(&self) -> Vec<String> {
        self.observer.seen().map(|readings| self.model.interface.describe(readings.into_iter().enumerate())).collect()
    }

    fn arrive(&mut self, action: Option<Action>, step: Step) {
        self.reward = step.reward;
        self.ending = Limits::of(self.model).ending_in(&self.world, step.terminal, self.steps, self.perceptual_steps);
        if let Some(filter) = &mut self.filter {
            filter.update(&Evidence::whole(action, step, self.world.observation(self.observer).features()));
        }
    }
}
