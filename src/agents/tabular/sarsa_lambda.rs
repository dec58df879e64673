//! Sarsa(λ): Rummery & Niranjan (1994). Loch & Singh (1998) showed that it finds good memoryless policies under aliasing.
//!
//! After taking `a` in `x`, receiving `r`, seeing `y` and choosing `b`:
//!
//! ```text
//! δ = r + γ Q(y, b) − Q(x, a);   e(x, a) ← 1, or e(x, a) + 1 when accumulating
//! Q ← Q + α δ e;   e ← γ λ e
//! ```
//!
//! Departures. A trace that has faded below a thousandth is dropped, which bounds the cost of a step.

use std::borrow::Cow;

use super::{INITIAL_VALUE, LEARNING_RATE, ValueTable};
use crate::agents::explore::{Explore, greedy};
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, EXPLORE, Hyperparameter};
use crate::agents::{Actor, Agent, Algorithm, Build, Decision, Reactive, Requirements};
use crate::interface::{Action, Ending, Interface, Observation, ObservationId};
use crate::random::Stream;
use crate::stored::{Restored, Stored};

const FAINTEST_TRACE: f64 = 1e-3;

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("sarsa_lambda"),
    summary: "Sarsa with eligibility traces on observations, without memory",
    explanation: "Traces carry reward past aliased observations, so it often finds the best memoryless policy where \
        Q-learning does not (Loch & Singh, 1998). It cannot solve a task that needs memory.",
    hyperparameters: &[
        LEARNING_RATE,
        EXPLORE,
        DISCOUNT,
        INITIAL_VALUE,
        Hyperparameter {
            name: "lambda",
            meaning: "how slowly traces fade: 0 is one-step Sarsa",
            default: Choice::Fraction(0.9),
        },
        Hyperparameter {
            name: "traces",
            meaning: "`replacing` or `accumulating`",
            default: Choice::Word("replacing", &["replacing", "accumulating"]),
        },
    ],
    directives: &[],
    requirements: Requirements::REPEATS,
    build: Build::Learner(|settings, interface| {
        Box::new(SarsaLambda {
            table: ValueTable::new(interface.actions.len(), settings.real("initial_value")),
            learning_rate: settings.rate("learning_rate"),
            explore: settings.explore("explore"),
            discount: settings.discount(interface),
            lambda: settings.real("lambda"),
            accumulating: settings.word("traces") == "accumulating",
            traces: Vec::new(),
            steps: 0,
            cell: 0,
        })
    }),
};

struct SarsaLambda {
    table: ValueTable,
    learning_rate: Schedule,
    explore: Explore,
    discount: f64,
    lambda: f64,
    accumulating: bool,
    traces: Vec<Trace>,
    steps: u64,
    /// The value of the action being taken.
    cell: usize,
}

struct Trace {
    cell: usize,
    strength: f64,
    /// The learning rate as of the value's last visit.
    rate: f64,
}

impl SarsaLambda {
    fn act(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        let id = observation.id();
        let row = self.table.admit(id);
        let action = self.explore.choose(self.table.row(id), observation.allowed(), None, self.steps, stream);
        self.cell = row + action;
        action
    }

    fn learn(&mut self, cell: usize, target: f64) {
        let error = target - self.table.values[cell];
        let earlier = self.traces.iter().position(|trace| trace.cell == cell).map(|at| self.traces.swap_remove(at));
        let strength = 1.0 + earlier.filter(|_| self.accumulating).map_or(0.0, |trace| trace.strength);
        self.traces.push(Trace { cell, strength, rate: self.table.rate(cell, &self.learning_rate, self.steps) });
        self.traces.retain_mut(|trace| {
            self.table.values[trace.cell] += trace.rate * error * trace.strength;
            trace.strength *= self.discount * self.lambda;
            trace.strength >= FAINTEST_TRACE
        });
        self.steps += 1;
    }
}

impl Actor for SarsaLambda {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.traces.clear();
        Ok(self.act(observation, stream))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let taken = self.cell;
        if ending == Ending::Terminal {
            self.learn(taken, reward);
            return Ok(0);
        }
        let action = self.act(observation, stream);
        self.learn(taken, reward + self.discount * self.table.values[self.cell]);
        Ok(action)
    }
}

impl Agent for SarsaLambda {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Reactive(|observation: &mut Observation<'_>, stream: &mut Stream| {
            greedy(self.table.row(observation.id()), observation.allowed(), stream)
        }))
    }

    fn store(&self, stored: &mut Stored) {
        self.table.store("values", stored);
    }

    fn restore(&mut self, stored: &Stored, _: &Interface) -> Restored {
        self.table.restore("values", stored)
    }

    fn action_values(&self, observation: ObservationId) -> Option<&[f64]> {
        Some(self.table.row(observation))
    }
}
