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
//! Departures. That rule is `error = shared, suppress = value`. By default each input learns from its own error, and one
//! that overestimates loses all its values, which is steadier (docs/reproductions/blocks-world.md compares them).
//! Exploration adds looks and never replaces one, since a missed look lowers `V`, and so suppresses good inputs. With
//! learning off, it stops looking at an input that it trusts. `monitor = statistical` is what section 4.4 only proposes.

use std::borrow::Cow;

use super::controller::Controller;
use super::cycle::{Cycle, Perception, Stage};
use super::monitor::{Inconsistency, Monitor};
use super::perceptual_policy::{Look, PerceptualPolicy};
use super::relevance::Relevance;
use super::{MONITOR, SIGNIFICANCE, State};
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, EXPLORE, Hyperparameter};
use crate::agents::{Agent, Algorithm, Attention, Build, LearnedStructure, Requirements, Settings};
use crate::interface::{Action, Interface, Observation, Reading};
use crate::random::Stream;
use crate::stored::{Restored, Stored};

/// The statistical monitor leaves out a sensor with more values than this, as it keeps a tally for each.
const MOST_VALUES: Reading = 64;
/// The report of where it looks covers about this many of the last decisions.
const RECENT_DECISIONS: f64 = 2000.0;

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("lion"),
    summary: "the Lion algorithm: learns where to look, and suppresses the inputs that are aliased",
    explanation: "Whitehead & Lin (1992), section 4.1. It needs `perceive` actions, and in each state some way of looking \
        that shows all that reward depends on. It discounts only overt steps, and does not weigh what a look costs.\n\
        The paper's rule is `error = shared, suppress = value`. The statistical monitor asks whether what the other looks \
        showed predicts an input's rewards, and passes over the input while it does. It ignores `error` and `suppress`.",
    hyperparameters: &[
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
            name: "trust",
            meaning: "in evaluation it stops looking at an input that has chosen this many actions since it was last suppressed",
            default: Choice::Count(30),
        },
        Hyperparameter {
            name: "error",
            meaning: "what the other buffered inputs learn from: their `own` error, or the lion's, `shared`",
            default: Choice::Word("own", &["own", "shared"]),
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
    controller.shares_error = !statistical && settings.word("error") == "shared";
    let lion = Lion {
        perceptual_policy: PerceptualPolicy::new(looks.len()),
        shares: vec![0.0; looks.len()],
        looks,
        planned_looks: settings.count("looks") as usize,
        curiosity: settings.real("curiosity"),
        trust: settings.count("trust"),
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

    fn next_look(&mut self, input: State, stage: &Stage, controller: &Controller, stream: &mut Stream) -> Option<Look> {
        if !stage.learning {
            let (best, _) = controller.best(&stage.buffer);
            if self.record(best).choices >= self.trust && !self.passes_over(best) {
                return None;
            }
        }
        let taken = self.perceptual_policy.looks_taken();
        let planned = if taken < self.planned_looks { self.perceptual_policy.exploit(input, stream) } else { None };
        let may_explore = stage.learning && taken / 2 < self.planned_looks.max(self.looks.len());
        planned.or_else(|| {
            (may_explore && stream.coin(self.curiosity)).then(|| self.perceptual_policy.explore(input, stream))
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
        if stage.buffer.is_empty() {
            self.begin_stage(stage);
        }
        let is_new = !stage.buffer.contains(&input);
        if is_new {
            self.buffer(input, stage);
        }
        if stage.learning {
            self.note_evidence(observation.features(), stage);
            self.perceptual_policy
                .learn(input, if is_new && !self.passes_over(input) { controller.utility(input) } else { 0.0 });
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
