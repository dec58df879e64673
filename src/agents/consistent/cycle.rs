//! The two-stage control cycle: perceive until the situation is classed, then act on the world.

use super::controller::Controller;
use super::monitor::{Inconsistency, Monitor};
use super::{Experience, State};
use crate::agents::{Actor, Agent, Decision, Deliberation, LearnedStructure};
use crate::interface::{Action, Ending, Interface, Observation, Reading};
use crate::random::Stream;
use crate::stored::{Restored, Stored};

/// The perception module: it decides what to sense, and what internal states that stands for.
pub(super) trait Perception: Clone + Send + Sync {
    /// Adds to the stage what an observation stands for. Gives a perceptual action to look further, or `None` to end the stage.
    fn perceive(
        &mut self,
        stage: &mut Stage,
        controller: &mut Controller,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Option<Action>;

    /// Is told, while learning, which state chose the overt action, and its choice.
    fn chose(&mut self, _lion: State, _choice: usize) {}

    /// Changes the representation, so that a state which the monitor found inconsistent misleads no more.
    fn revise(&mut self, inconsistency: &Inconsistency, controller: &mut Controller);

    /// Brings a finished stage up to date after a revision.
    fn refresh(&mut self, _: &mut Stage, _: &mut Controller, _: &mut Observation<'_>) {}

    fn learned_structure(&self, controller: &Controller) -> LearnedStructure;

    fn deliberation(&self, _: &Experience, _: &Controller) -> Option<Deliberation> {
        None
    }

    fn store(&self, stored: &mut Stored);

    fn restore(&mut self, stored: &Stored) -> Restored;
}

/// The perceptual stage under way.
#[derive(Clone, Default)]
pub(super) struct Stage {
    pub learning: bool,
    /// The state that chose this episode's last overt action, and that choice.
    pub after: Option<(State, usize)>,
    pub buffer: Vec<State>,
    /// States that have no say in the choice, but still learn from it.
    pub passed_over: Vec<State>,
    pub evidence: Vec<Reading>,
}

#[derive(Clone)]
pub(super) struct Cycle<P> {
    perception: P,
    controller: Controller,
    /// A frozen agent has none.
    monitor: Option<Monitor>,
    stage: Stage,
    /// The last overt step, which is complete once the next stage is.
    last: Experience,
    inconsistencies: Vec<Inconsistency>,
    /// Whether the action just chosen is overt.
    chose_overtly: bool,
}

impl<P: Perception> Cycle<P> {
    pub fn new(perception: P, controller: Controller, monitor: Option<Monitor>) -> Self {
        let stage = Stage { learning: monitor.is_some(), ..Stage::default() };
        Self {
            perception,
            controller,
            monitor,
            stage,
            last: Experience::default(),
            inconsistencies: Vec::new(),
            chose_overtly: false,
        }
    }

    fn proceed(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        self.controller.allow(observation.allowed());
        let look = self.perception.perceive(&mut self.stage, &mut self.controller, observation, stream);
        self.chose_overtly = look.is_none();
        if let Some(look) = look {
            return look;
        }
        if self.learn(Some(self.controller.best(&self.stage.buffer))) {
            self.perception.refresh(&mut self.stage, &mut self.controller, observation);
        }
        let Self { stage, last, controller, perception, .. } = self;
        (last.lion, last.choice) = controller.choose(&stage.buffer, stage.learning, stream);
        (last.reward, stage.after) = (0.0, Some((last.lion, last.choice)));
        if stage.learning {
            perception.chose(last.lion, last.choice);
        }
        stage.buffer.append(&mut stage.passed_over);
        std::mem::swap(&mut last.buffer, &mut stage.buffer);
        std::mem::swap(&mut last.evidence, &mut stage.evidence);
        stage.buffer.clear();
        controller.action(last.choice)
    }

    /// Completes the last overt step, given the best state that followed it and its utility. Says if anything was revised.
    fn learn(&mut self, next: Option<(State, f64)>) -> bool {
        let (Some(monitor), Some(_)) = (&mut self.monitor, self.stage.after) else { return false };
        self.last.next = next.map(|(state, _)| state);
        self.last.target = self.last.reward + self.controller.discount * next.map_or(0.0, |(_, utility)| utility);
        self.inconsistencies.clear();
        monitor.examine(&self.last, &self.controller, &mut self.inconsistencies);
        self.controller.learn(&self.last);
        self.inconsistencies
            .iter()
            .for_each(|inconsistency| self.perception.revise(inconsistency, &mut self.controller));
        !self.inconsistencies.is_empty()
    }
}

impl<P: Perception> Actor for Cycle<P> {
    fn take_instead(&mut self, action: Action) -> bool {
        // A look is part of a routine, so only an overt choice gives way, and only to another.
        let choice = self.controller.choice(action).filter(|_| self.chose_overtly);
        if let Some(choice) = choice {
            (self.last.choice, self.stage.after) = (choice, Some((self.last.lion, choice)));
        }
        choice.is_some()
    }

    fn deliberation(&self) -> Option<Deliberation> {
        self.chose_overtly.then(|| self.perception.deliberation(&self.last, &self.controller))?
    }

    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.stage.after = None;
        self.stage.buffer.clear();
        Ok(self.proceed(observation, stream))
    }

    /// The world stands still while the agent looks, so only overt steps are discounted.
    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        self.last.reward += reward;
        match ending {
            Ending::Terminal => _ = self.learn(None),
            Ending::Truncated if !self.stage.learning => {}
            // If the limit cuts a stage short, the step before it teaches nothing: a time-out is no ending.
            Ending::Continues | Ending::Truncated => return Ok(self.proceed(observation, stream)),
        }
        Ok(0)
    }
}

impl<P: Perception> Agent for Cycle<P> {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Self::new(self.perception.clone(), self.controller.clone(), None))
    }

    fn store(&self, stored: &mut Stored) {
        self.controller.table.store("values", stored);
        self.perception.store(stored);
    }

    fn restore(&mut self, stored: &Stored, _: &Interface) -> Restored {
        self.controller.table.restore("values", stored)?;
        self.perception.restore(stored)
    }

    fn learned_structure(&self) -> Option<LearnedStructure> {
        Some(self.perception.learned_structure(&self.controller))
    }
}
