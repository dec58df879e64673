//! The Lion algorithm: Whitehead & Ballard, as section 4.1 of Whitehead & Lin (1992) describes it.
//!
//! Before each overt action it takes a few perceptual ones (see `perceptual_policy`), and buffers the inputs that they
//! bring. The buffered input with the highest value for the chosen action `a` is the lion. With `V` the best value in the
//! next buffer:
//!
//! ```text
//! Q(x, a) ← Q(x, a) + α [r + γ V − Q(lion, a)]   for every buffered x
//! Q(x, a) ← 0                                    if Q(x, a) > r + γ V
//! ```
//!
//! Departures, which `paper = true` undoes. Each input learns from its own error, and one that overestimates loses all
//! its values, which is steadier (docs/reproductions/README.md compares them). The values of looks have a shared
//! part. With learning off, it stops looking early. `monitor = statistical` is what section 4.4 only proposes.
//!
//! Exploration adds looks and never replaces one, since a missed look lowers `V`, and so suppresses good inputs.

use std::borrow::Cow;

use super::controller::{Controller, Error};
use super::cycle::{Cycle, Perception, Stage};
use super::monitor::{Inconsistency, Monitor};
use super::perceptual_policy::{Look, PerceptualPolicy};
use super::relevance::Relevance;
use super::{Experience, MONITOR, SIGNIFICANCE, State};
use crate::agents::learned_structure::sole_best;
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, EXPLORE, Hyperparameter, Paper};
use crate::agents::{
    Agent, Algorithm, Attention, Buffered, Build, Deliberation, LearnedStructure, Requirements, Settings,
};
use crate::interface::{Action, Interface, Observation, Reading};
use crate::random::Stream;
use crate::stored::{Restored, Stored};

/// The statistical monitor leaves out a sensor with more values than this, as it keeps a tally for each.
const MOST_VALUES: Reading = 64;
/// The report of where it looks covers about this many of the last decisions.
const RECENT_DECISIONS: f64 = 2000.0;

const PAPER: Paper = Paper {
    sets: &[
        ("error", "signed", "Section 4.1.3 updates every buffered input by the lion's error, whatever its sign."),
        ("suppress", "value", "An input that tests as aliased has that one value reset to 0."),
        (
            "look_values",
            "own",
            "There is one value for each input and look, learned by one-step Q-learning, and the best look is taken.",
        ),
        ("stop", "never", "Every overt action follows a whole perceptual stage."),
        ("monitor", "overestimation", "Section 4.4 only proposes a statistical test."),
    ],
    leaves_open: &[
        "How many looks a stage has, the learning rate, and how either stage explores.",
        "Whether an input is tested before or after its update. We test the error that the update uses.",
        "How a look's value takes the overt utility into account. We back up the greater of that and the best look's value.",
    ],
};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("lion"),
    summary: "the Lion algorithm: learns where to look, and suppresses the inputs that are aliased",
    explanation: "Whitehead & Lin (1992), section 4.1. It needs `perceive` actions, and in each state some way of looking \
        that shows all that reward depends on. It discounts only overt steps, and does not weigh what a look costs.\n\
        The statistical monitor asks whether what the other looks \
        showed predicts an input's rewards, and passes over the input while it does. It ignores `error` and `suppress`.",
    hyperparameters: &[
        PAPER.setting(),
        MONITOR,
        Hyperparameter {
            name: "looks",
            meaning: "perceptual actions before each overt one",
            default: Choice::Count(4),
        },
        Hyperparameter {
            name: "curiosity",
            meaning: "the chance, in training, of yet another look, taken at random",
            default: Choice::Fraction(0.5),
        },
        Hyperparameter {
            name: "look_values",
            meaning: "the value of a look has a part that is `shared` by all inputs, or each input has only its `own`",
            default: Choice::Word("shared", &["shared", "own"]),
        },
        Hyperparameter {
            name: "stop",
            meaning: "in evaluation it stops looking once an input is `trusted`; once no look is `worthwhile`, given the step that it costs; or `never`",
            default: Choice::Word("trusted", &["trusted", "worthwhile", "never"]),
        },
        Hyperparameter {
            name: "trust",
            meaning: "it trusts an input that has chosen this many actions since it was last suppressed",
            default: Choice::Count(30),
        },
        Hyperparameter {
            name: "error",
            meaning: "what the other buffered inputs learn from: their `own` error; the lion's, `signed`; or the lion's unless it is negative, `shared`",
            default: Choice::Word("own", &["own", "shared", "signed"]),
        },
        Hyperparameter {
            name: "suppress",
            meaning: "what an overestimate resets: every value of the `input`, or only that `value`",
            default: Choice::Word("input", &["input", "value"]),
        },
        Hyperparameter {
            name: "learning_rate",
            meaning: "a number or a schedule; a low one keeps an input that is often suppressed far below the lion",
            default: Choice::Rate(Schedule::Constant(0.2), true),
        },
        EXPLORE,
        DISCOUNT,
        SIGNIFICANCE,
    ],
    directives: &[],
    requirements: Requirements {
        lacks,
        rising_values: |settings| settings.word("monitor") == "overestimation",
        ..Requirements::REPEATS
    },
    build: Build::Learner(build),
};

fn actions(interface: &Interface, perceptual: bool) -> Vec<Action> {
    (0..interface.actions.len()).filter(|action| interface.actions[*action].perceptual == perceptual).collect()
}

fn lacks(interface: &Interface, _: &Settings) -> Option<String> {
    [(true, "it needs `perceive` actions to look with"), (false, "it needs an overt action")]
        .into_iter()
        .find(|(perceptual, _)| actions(interface, *perceptual).is_empty())
        .map(|(_, lack)| lack.to_owned())
}

fn build(settings: &Settings, interface: &Interface) -> Box<dyn Agent> {
    let (looks, overt) = (actions(interface, true), actions(interface, false));
    let statistical = settings.word("monitor") == "statistical";
    let greatest = |sensor: usize| interface.sensors[sensor].values.bounds().1;
    let tested: Vec<usize> =
        (0..interface.sensors.len()).filter(|sensor| statistical && greatest(*sensor) < MOST_VALUES).collect();
    let monitor = if statistical {
        let values = (0..=looks.len()).flat_map(|_| tested.iter().map(|sensor| greatest(*sensor) as usize + 2));
        Monitor::Statistical(Relevance::new(values, overt.len(), settings.real("significance")))
    } else {
        Monitor::Overestimation(None)
    };
    let mut controller = Controller::new(overt, settings.rate("learning_rate"), settings, interface);
    controller.error = match settings.word("error") {
        "shared" if !statistical => Error::Shared,
        "signed" if !statistical => Error::Signed,
        _ => Error::Own,
    };
    let lion = Lion {
        perceptual_policy: PerceptualPolicy::new(looks.len(), settings.word("look_values") == "own"),
        shares: vec![0.0; looks.len()],
        looks,
        planned_looks: settings.count("looks") as usize,
        curiosity: settings.real("curiosity"),
        trust: settings.count("trust"),
        stop: match settings.word("stop") {
            "trusted" => Stop::Trusted,
            "worthwhile" => Stop::Worthwhile,
            _ => Stop::Never,
        },
        suppression: match settings.word("suppress") {
            _ if statistical => Suppression::PassOver,
            "input" => Suppression::ResetInput,
            _ => Suppression::ResetValue,
        },
        tested,
        records: Vec::new(),
        last_look: None,
        last_choice: 0,
    };
    Box::new(Cycle::new(lion, controller, Some(monitor)))
}

#[derive(Clone)]
struct Lion {
    perceptual_policy: PerceptualPolicy,
    looks: Vec<Action>,
    planned_looks: usize,
    curiosity: f64,
    trust: u64,
    stop: Stop,
    suppression: Suppression,
    /// The sensors whose readings are evidence for a statistical monitor.
    tested: Vec<usize>,
    /// One for each input met in training.
    records: Vec<Record>,
    /// The look that left attention where it is.
    last_look: Option<Look>,
    last_choice: usize,
    /// For each look, the share of recent lions that it brought into view.
    shares: Vec<f64>,
}

/// When a frozen agent ends a stage early.
#[derive(Clone, Copy)]
enum Stop {
    Trusted,
    Worthwhile,
    Never,
}

#[derive(Clone, Copy, PartialEq)]
enum Suppression {
    ResetValue,
    ResetInput,
    /// Statistical alarms are too rare to hold a value down, and 0 is not low where rewards may be negative.
    PassOver,
}

#[derive(Clone, Copy, Default)]
struct Record {
    /// How many stages have buffered the input: in all, and by its last suppression.
    stages: u64,
    stages_at_suppression: u64,
    /// How often it has been the lion since then.
    choices: u64,
    brought_by: Option<Look>,
}

impl Record {
    /// A suppression lapses once the input has been seen as often again, so a false one does no lasting harm.
    fn is_suppressed(&self) -> bool {
        self.stages < 2 * self.stages_at_suppression
    }
}

impl Lion {
    fn record(&self, input: State) -> Record {
        self.records.get(input as usize).copied().unwrap_or_default()
    }

    fn begin_stage(&mut self, stage: &mut Stage) {
        self.perceptual_policy.begin_stage();
        self.last_look = stage.after.and(self.last_look);
        stage.evidence.clear();
        stage.evidence.resize((self.looks.len() + 1) * self.tested.len(), 0);
    }

    fn buffer(&mut self, input: State, stage: &mut Stage) {
        stage.buffer.push(input);
        if stage.learning {
            self.records.resize(self.records.len().max(input as usize + 1), Record::default());
            let record = &mut self.records[input as usize];
            (record.stages, record.brought_by) = (record.stages + 1, self.last_look);
        }
    }

    /// The evidence has a row for the first input and one for each look. In it, 0 stands for a look not taken.
    fn note_evidence(&self, readings: &[Reading], stage: &mut Stage) {
        let row = self.last_look.filter(|_| self.perceptual_policy.looks_taken() > 0).map_or(0, |look| look + 1);
        for (piece, sensor) in stage.evidence[row * self.tested.len()..].iter_mut().zip(&self.tested) {
            *piece = readings[*sensor] + 1;
        }
    }

    fn passes_over(&self, input: State) -> bool {
        self.suppression == Suppression::PassOver && self.record(input).is_suppressed()
    }

    fn has_seen_enough(&mut self, input: State, stage: &Stage, controller: &Controller) -> bool {
        let (best, utility) = controller.best(&stage.buffer);
        !self.passes_over(best)
            && match self.stop {
                Stop::Trusted => self.record(best).choices >= self.trust,
                Stop::Worthwhile => controller.discount * self.perceptual_policy.best_value(input) <= utility,
                Stop::Never => false,
            }
    }

    fn next_look(&mut self, input: State, stage: &Stage, controller: &Controller, stream: &mut Stream) -> Option<Look> {
        if !stage.learning && controller.can_act() && self.has_seen_enough(input, stage, controller) {
            return None;
        }
        let taken = self.perceptual_policy.looks_taken();
        let planned = if taken < self.planned_looks { self.perceptual_policy.exploit(input, stream) } else { None };
        let may_explore = stage.learning && taken / 2 < self.planned_looks.max(self.looks.len());
        planned.or_else(|| {
            let looks_on = !controller.can_act() || may_explore && stream.coin(self.curiosity);
            looks_on.then(|| self.perceptual_policy.explore(input, stream))?
        })
    }
}

impl Perception for Lion {
    fn perceive(
        &mut self,
        stage: &mut Stage,
        controller: &mut Controller,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Option<Action> {
        let input = observation.id();
        observation.allowed().restrict(&self.looks, &mut self.perceptual_policy.mask);
        if stage.buffer.is_empty() {
            self.begin_stage(stage);
        }
        let is_new = !stage.buffer.contains(&input);
        if is_new {
            self.buffer(input, stage);
        }
        if stage.learning {
            self.note_evidence(observation.features(), stage);
            let utility = if self.passes_over(input) { 0.0 } else { controller.utility(input) };
            self.perceptual_policy.learn(input, utility, is_new);
        }
        if let Some(look) = self.next_look(input, stage, controller, stream) {
            self.last_look = Some(look);
            return Some(self.looks[look]);
        }
        if !stage.buffer.iter().all(|input| self.passes_over(*input)) {
            stage.passed_over.extend(stage.buffer.extract_if(.., |input| self.passes_over(*input)));
        }
        None
    }

    fn chose(&mut self, lion: State, choice: usize) {
        let record = &mut self.records[lion as usize];
        record.choices += 1;
        self.last_choice = choice;
        for (look, share) in self.shares.iter_mut().enumerate().filter(|_| record.brought_by.is_some()) {
            *share += (f64::from(record.brought_by == Some(look)) - *share) / RECENT_DECISIONS;
        }
    }

    fn revise(&mut self, inconsistency: &Inconsistency, controller: &mut Controller) {
        let record = &mut self.records[inconsistency.state as usize];
        (record.stages_at_suppression, record.choices) = (record.stages, 0);
        match self.suppression {
            Suppression::ResetValue => controller.values_mut(inconsistency.state)[self.last_choice] = 0.0,
            Suppression::ResetInput => controller.values_mut(inconsistency.state).fill(0.0),
            Suppression::PassOver => {}
        }
    }

    fn deliberation(&self, step: &Experience, controller: &Controller) -> Option<Deliberation> {
        let buffered = |&input: &State| Buffered {
            input,
            best: sole_best(controller.values(input)).map(|(choice, value)| (controller.action(choice), value)),
            is_lion: input == step.lion,
            is_suppressed: self.record(input).is_suppressed(),
        };
        Some(Deliberation::Buffer(step.buffer.iter().map(buffered).collect()))
    }

    /// Of each input: whether it is trusted, and whether it is suppressed.
    fn store(&self, stored: &mut Stored) {
        self.perceptual_policy.store(stored);
        let flags = |record: &Record| [record.choices >= self.trust, record.is_suppressed()].map(u8::from);
        stored.put_rows("inputs", self.records.iter().map(flags));
    }

    fn restore(&mut self, stored: &Stored) -> Restored {
        let record = |[trusted, suppressed]: [usize; 2]| Record {
            choices: self.trust * trusted as u64,
            stages_at_suppression: suppressed as u64,
            ..Record::default()
        };
        self.records = stored.positions("inputs", [2, 2])?.into_iter().map(record).collect();
        self.perceptual_policy.restore(stored)
    }

    fn learned_structure(&self, _: &Controller) -> LearnedStructure {
        let total = self.shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let inputs = (0..).zip(&self.records).filter(|(_, record)| record.stages > 0);
        LearnedStructure::Attention(Attention {
            looks: self.looks.iter().zip(&self.shares).map(|(look, share)| (*look, share / total)).collect(),
            inputs: inputs.map(|(input, record)| (input, record.is_suppressed())).collect(),
        })
    }
}
