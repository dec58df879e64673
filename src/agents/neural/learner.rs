//! What the three architectures share: acting, keeping episodes, and replaying them.

use super::brain::{Brain, Errors, Lesson, Pass};
use super::encoder::Encoder;
use super::network::lanes::Lanes;
use super::replay::{Piece, Replay};
use crate::agents::explore::Explore;
use crate::agents::schedule::Schedule;
use crate::agents::{Actor, Agent, Settings};
use crate::interface::{Action, Ending, Interface, Observation};
use crate::random::Stream;
use crate::stored::{Restored, Stored, require};
use crate::syntax::ast::Directive;

/// Values this many times what any return could be have run away.
const RUNAWAY: f32 = 100.0;
/// The prediction error is a mean over about the last 50 episodes.
const SURPRISE_KEPT: f64 = 0.98;

/// The short-term memory of an agent that acts by a brain.
#[derive(Clone)]
struct Mind {
    encoder: Encoder,
    pass: Pass,
    /// How many steps a pass may grow to.
    longest: usize,
    steps: usize,
    context: Vec<Lanes>,
    values: Vec<f64>,
    action: Action,
    /// The largest size of reward so far. Dividing by it lets one set of defaults suit any task.
    scale: f64,
}

impl Mind {
    fn perceive(&mut self, brain: &Brain, observation: &mut Observation<'_>, reward: Option<f64>) {
        self.encoder.take_in(observation.features(), reward.map(|reward| (self.action, (reward / self.scale) as f32)));
        match reward {
            Some(_) => self.steps += 1,
            None => {
                self.steps = 0;
                brain.begin(&mut self.pass, &[]);
            }
        }
        self.think(brain);
    }

    fn think(&mut self, brain: &Brain) {
        self.values.clear();
        self.values.extend(brain.advance(&mut self.pass, &self.encoder.inputs).iter().map(|value| f64::from(*value)));
    }

    /// Starts a new pass at the present inputs, keeping only the context.
    fn carry_over(&mut self, brain: &Brain) {
        self.steps = 0;
        brain.begin(&mut self.pass, &self.context);
        self.think(brain);
    }
}

pub(super) struct Learner {
    brain: Brain,
    mind: Mind,
    piece: Piece,
    replay: Replay,
    rehearsal: Pass,
    replays: u64,
    lesson: Lesson,
    learning_rate: Schedule,
    /// `None` without a model.
    model_rate: Option<Schedule>,
    /// The model's squared errors on episodes that it had not yet learned from, and their steps. Both fade.
    surprise: (f64, f64),
    explore: Explore,
    steps: u64,
    diverged_at: Option<u64>,
}

impl Learner {
    pub fn new(
        brain: Brain,
        encoder: Encoder,
        model_rate: Option<Schedule>,
        settings: &Settings,
        interface: &Interface,
    ) -> Self {
        let (discount, lambda) = (settings.discount(interface) as f32, settings.real("lambda") as f32);
        let (pass, context, values) = Default::default();
        Self {
            brain,
            mind: Mind {
                encoder,
                pass,
                longest: settings.count("unroll") as usize,
                steps: 0,
                context,
                values,
                action: 0,
                scale: f64::MIN_POSITIVE,
            },
            piece: Piece::default(),
            replay: Replay::new(settings.count("capacity") as usize),
            rehearsal: Pass::default(),
            replays: settings.count("replays"),
            lesson: Lesson { discount, lambda, scale: 1.0, rate: 0.0, model_rate: 0.0 },
            learning_rate: settings.rate("learning_rate"),
            model_rate,
            surprise: (0.0, 0.0),
            explore: settings.explore("explore"),
            steps: 0,
            diverged_at: None,
        }
    }

    fn act(&mut self, stream: &mut Stream) -> Action {
        let largest = f64::from(RUNAWAY / (1.0 - self.lesson.discount).max(1e-4));
        if !self.mind.values.iter().all(|value| value.abs() <= largest) {
            self.diverged_at.get_or_insert(self.steps);
            self.mind.values.fill(0.0);
        }
        self.mind.action = self.explore.choose(&self.mind.values, None, self.steps, stream);
        self.mind.action
    }

    fn train(&mut self, stream: &mut Stream) {
        let rate = |schedule: &Schedule| schedule.at(self.steps, || 1) as f32;
        let lesson = Lesson {
            scale: self.mind.scale,
            rate: rate(&self.learning_rate),
            model_rate: self.model_rate.as_ref().map_or(0.0, rate),
            ..self.lesson
        };
        self.replay.keep(&mut self.piece);
        // The weights have not moved since it acted, so that pass serves for the first update.
        let Errors { value, prediction } = self.brain.learn(&mut self.mind.pass, self.replay.newest(), &lesson);
        if !(value + prediction.unwrap_or(0.0)).is_finite() {
            self.diverged_at.get_or_insert(self.steps);
        }
        if let Some(error) = prediction {
            let ((errors, steps), length) = (self.surprise, self.replay.newest().steps.len() as f64);
            self.surprise = (SURPRISE_KEPT * errors + f64::from(error), SURPRISE_KEPT * steps + length);
        }
        for _ in 1..self.replays {
            let piece = self.replay.any(stream);
            self.brain.replay(&mut self.rehearsal, piece);
            self.brain.learn(&mut self.rehearsal, piece, &lesson);
        }
    }
}

impl Actor for Learner {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        self.mind.perceive(&self.brain, observation, None);
        self.piece.restart(&[], &self.mind.encoder.inputs);
        self.act(stream)
    }

    fn step(&mut self, reward: f64, ending: Ending, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        let (mind, piece) = (&mut self.mind, &mut self.piece);
        (self.steps, mind.scale) = (self.steps + 1, mind.scale.max(reward.abs()));
        mind.perceive(&self.brain, observation, Some(reward));
        piece.steps.push((mind.action, reward));
        piece.inputs.push(mind.encoder.inputs.iter().copied());
        if self.model_rate.is_some() {
            piece.outcomes.push(mind.encoder.outcome.iter().copied());
        }
        piece.is_terminal = ending == Ending::Terminal;
        if ending != Ending::Continues {
            self.train(stream);
            return 0;
        }
        if mind.steps == mind.longest {
            self.brain.context(&mind.pass).clone_into(&mut mind.context);
            self.train(stream);
            self.mind.carry_over(&self.brain);
            self.piece.restart(&self.mind.context, &self.mind.encoder.inputs);
        }
        self.act(stream)
    }
}

impl Agent for Learner {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        let mut mind = self.mind.clone();
        mind.encoder.calibrates = false;
        Box::new(Frozen { brain: &self.brain, mind })
    }

    fn store(&self, stored: &mut Stored) {
        stored.put("largest_reward", [self.mind.scale]);
        self.mind.encoder.store(stored);
        self.brain.store(stored);
    }

    fn restore(&mut self, stored: &Stored, _: &Interface) -> Restored {
        self.mind.scale = stored.one("largest_reward")?;
        require("largest_reward", self.mind.scale > 0.0)?;
        self.mind.encoder.restore(stored)?;
        self.brain.restore(stored)
    }

    fn obey(&mut self, directive: Directive) {
        if directive == Directive::FreezeModel {
            self.model_rate = self.model_rate.map(|_| Schedule::Constant(0.0));
        }
    }

    fn prediction_error(&self) -> Option<f64> {
        let (errors, steps) = self.surprise;
        (steps > 0.0).then(|| errors / steps)
    }

    fn diverged_at(&self) -> Option<u64> {
        self.diverged_at
    }
}

struct Frozen<'a> {
    brain: &'a Brain,
    mind: Mind,
}

impl Frozen<'_> {
    fn act(&mut self, observation: &mut Observation<'_>, reward: Option<f64>, stream: &mut Stream) -> Action {
        let Self { brain, mind } = self;
        mind.perceive(brain, observation, reward.map(|reward| reward.clamp(-mind.scale, mind.scale)));
        if mind.steps == mind.longest {
            brain.context(&mind.pass).clone_into(&mut mind.context);
            mind.carry_over(brain);
        }
        mind.action = Explore::Greedy.choose(&mind.values, None, 0, stream);
        mind.action
    }
}

impl Actor for Frozen<'_> {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        self.act(observation, None, stream)
    }

    fn step(&mut self, reward: f64, ending: Ending, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        if ending == Ending::Continues { self.act(observation, Some(reward), stream) } else { 0 }
    }
}
