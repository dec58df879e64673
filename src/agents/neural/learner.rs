//! What the three architectures share: acting, keeping episodes, and replaying them.

use super::encoder::Encoder;
use super::q_function::{Errors, Pass, QFunction, Update};
use super::replay::{ReplayBuffer, Segment};
use crate::agents::explore::Explore;
use crate::agents::schedule::Schedule;
use crate::agents::{Actor, Agent, Decision, Settings, Stateful};
use crate::interface::{Action, Allowed, Ending, Interface, Observation};
use crate::lanes::Lanes;
use crate::random::Stream;
use crate::stored::{Restored, Stored, require};
use crate::syntax::ast::Directive;

/// Values this many times what any return could be have run away.
const DIVERGENCE_FACTOR: f32 = 100.0;
/// The prediction error is a mean over about the last 50 episodes.
const ERROR_DECAY: f64 = 0.98;

/// The short-term memory of an agent that acts by a Q-function.
#[derive(Clone)]
struct ShortTermMemory {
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
    scales_rewards: bool,
}

impl ShortTermMemory {
    fn reward_unit(&self) -> f64 {
        if self.scales_rewards { self.scale } else { 1.0 }
    }

    fn perceive(&mut self, q_function: &QFunction, observation: &mut Observation<'_>, reward: Option<f64>) {
        self.encoder
            .encode(observation.features(), reward.map(|reward| (self.action, (reward / self.reward_unit()) as f32)));
        match reward {
            Some(_) => self.steps += 1,
            None => {
                self.steps = 0;
                q_function.begin(&mut self.pass, &[]);
            }
        }
        self.evaluate(q_function);
    }

    fn evaluate(&mut self, q_function: &QFunction) {
        self.values.clear();
        self.values
            .extend(q_function.advance(&mut self.pass, &self.encoder.inputs).iter().map(|value| f64::from(*value)));
    }

    /// Starts a new pass at the present inputs, keeping only the context.
    fn carry_over(&mut self, q_function: &QFunction) {
        self.steps = 0;
        q_function.begin(&mut self.pass, &self.context);
        self.evaluate(q_function);
    }
}

pub(super) struct Learner {
    q_function: QFunction,
    memory: ShortTermMemory,
    segment: Segment,
    replay: ReplayBuffer,
    replay_pass: Pass,
    replays: u64,
    update: Update,
    learning_rate: Schedule,
    /// `None` without a model.
    model_rate: Option<Schedule>,
    /// The model's squared errors on episodes that it had not yet learned from, and their steps. Both fade.
    prediction_errors: (f64, f64),
    explore: Explore,
    steps: u64,
    diverged_at: Option<u64>,
}

impl Learner {
    pub fn new(
        q_function: QFunction,
        encoder: Encoder,
        model_rate: Option<Schedule>,
        settings: &Settings,
        interface: &Interface,
    ) -> Self {
        let (discount, lambda) = (settings.discount(interface) as f32, settings.real("lambda") as f32);
        let (pass, context, values) = Default::default();
        Self {
            q_function,
            memory: ShortTermMemory {
                encoder,
                pass,
                longest: settings.count("unroll") as usize,
                steps: 0,
                context,
                values,
                action: 0,
                scale: f64::MIN_POSITIVE,
                scales_rewards: settings.flag("scale_rewards"),
            },
            segment: Segment::default(),
            replay: ReplayBuffer::new(settings.count("capacity") as usize),
            replay_pass: Pass::default(),
            replays: settings.count("replays"),
            update: Update {
                discount,
                lambda,
                corrects: settings.word("targets") == "corrected",
                scale: 1.0,
                largest_return: f32::INFINITY,
                rate: 0.0,
                model_rate: 0.0,
            },
            learning_rate: settings.rate("learning_rate"),
            model_rate,
            prediction_errors: (0.0, 0.0),
            explore: settings.explore("explore"),
            steps: 0,
            diverged_at: None,
        }
    }

    fn act(&mut self, allowed: Allowed<'_>, stream: &mut Stream) -> Action {
        let largest = f64::from(DIVERGENCE_FACTOR / (1.0 - self.update.discount).max(1e-4))
            * (self.memory.scale / self.memory.reward_unit()).max(1.0);
        if !self.memory.values.iter().all(|value| value.abs() <= largest) {
            self.diverged_at.get_or_insert(self.steps);
            self.memory.values.fill(0.0);
        }
        self.memory.action = self.explore.choose(&self.memory.values, allowed, None, self.steps, stream);
        self.memory.action
    }

    fn train(&mut self, stream: &mut Stream) {
        let rate = |schedule: &Schedule| schedule.at(self.steps, || 1) as f32;
        let update = Update {
            scale: self.memory.reward_unit(),
            largest_return: (self.memory.scale / self.memory.reward_unit()).max(1.0) as f32
                / (1.0 - self.update.discount),
            rate: rate(&self.learning_rate),
            model_rate: self.model_rate.as_ref().map_or(0.0, rate),
            ..self.update
        };
        self.replay.keep(&mut self.segment);
        // The weights have not moved since it acted, so that pass serves for the first update.
        let Errors { value, prediction } = self.q_function.learn(&mut self.memory.pass, self.replay.newest(), &update);
        if !(value + prediction.unwrap_or(0.0)).is_finite() {
            self.diverged_at.get_or_insert(self.steps);
        }
        if let Some(error) = prediction {
            let ((errors, steps), length) = (self.prediction_errors, self.replay.newest().steps.len() as f64);
            self.prediction_errors = (ERROR_DECAY * errors + f64::from(error), ERROR_DECAY * steps + length);
        }
        for _ in 1..self.replays {
            let segment = self.replay.any(stream);
            self.q_function.replay(&mut self.replay_pass, segment);
            if !self.q_function.learn(&mut self.replay_pass, segment, &update).value.is_finite() {
                self.diverged_at.get_or_insert(self.steps);
            }
        }
    }
}

impl Actor for Learner {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.memory.perceive(&self.q_function, observation, None);
        self.segment.restart(&[], &self.memory.encoder.inputs, observation.allowed());
        Ok(self.act(observation.allowed(), stream))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let (memory, segment) = (&mut self.memory, &mut self.segment);
        (self.steps, memory.scale) = (self.steps + 1, memory.scale.max(reward.abs()));
        memory.perceive(&self.q_function, observation, Some(reward));
        segment.steps.push((memory.action, reward));
        segment.arrive(&memory.encoder.inputs, observation.allowed());
        if self.model_rate.is_some() {
            segment.outcomes.push(memory.encoder.outcome.iter().copied());
        }
        segment.is_terminal = ending == Ending::Terminal;
        if ending != Ending::Continues {
            self.train(stream);
            return Ok(0);
        }
        if memory.steps == memory.longest {
            self.q_function.keep_context(&memory.pass, &mut memory.context);
            self.train(stream);
            self.memory.carry_over(&self.q_function);
            self.segment.restart(&self.memory.context, &self.memory.encoder.inputs, observation.allowed());
        }
        Ok(self.act(observation.allowed(), stream))
    }
}

impl Agent for Learner {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        let mut memory = self.memory.clone();
        memory.encoder.calibrates = false;
        Box::new(Frozen { q_function: &self.q_function, memory })
    }

    fn store(&self, stored: &mut Stored) {
        stored.put("largest_reward", [self.memory.scale]);
        self.memory.encoder.store(stored);
        self.q_function.store(stored);
    }

    fn restore(&mut self, stored: &Stored, _: &Interface) -> Restored {
        self.memory.scale = stored.one("largest_reward")?;
        require("largest_reward", self.memory.scale > 0.0)?;
        self.memory.encoder.restore(stored)?;
        self.q_function.restore(stored)
    }

    fn apply(&mut self, directive: Directive) {
        if directive == Directive::FreezeModel {
            self.model_rate = self.model_rate.map(|_| Schedule::Constant(0.0));
        }
    }

    fn prediction_error(&self) -> Option<f64> {
        let (errors, steps) = self.prediction_errors;
        (steps > 0.0).then(|| errors / steps)
    }

    fn has_limited_targets(&self) -> bool {
        self.q_function.limits_targets
    }

    fn diverged_at(&self) -> Option<u64> {
        self.diverged_at
    }
}

struct Frozen<'a> {
    q_function: &'a QFunction,
    memory: ShortTermMemory,
}

impl Stateful for Frozen<'_> {
    fn last_action(&mut self) -> &mut Action {
        &mut self.memory.action
    }

    fn decide(
        &mut self,
        last_step: Option<(Action, f64)>,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let Self { q_function, memory } = self;
        memory.perceive(
            q_function,
            observation,
            last_step.map(|(_, reward)| reward.clamp(-memory.scale, memory.scale)),
        );
        if memory.steps == memory.longest {
            q_function.keep_context(&memory.pass, &mut memory.context);
            memory.carry_over(q_function);
        }
        Ok(Explore::Greedy.choose(&memory.values, observation.allowed(), None, 0, stream))
    }
}
