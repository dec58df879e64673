//! Learners that keep one value for each observation and action, and so have no memory.

pub(super) mod q_learning;
pub(super) mod sarsa_lambda;

use super::schedule::Schedule;
use super::settings::{Choice, Knob};
use crate::interface::ObservationId;

const LEARNING_RATE: Knob = Knob {
    name: "learning_rate",
    meaning: "a number, `linear(from, to, steps)`, `exponential(from, to, steps)`, or `visits(p)` for 1/n^p at a value's nth update",
    default: Choice::Rate(Schedule::Constant(0.1), true),
};

const INITIAL_VALUE: Knob =
    Knob { name: "initial_value", meaning: "what every action value starts at", default: Choice::Real(0.0) };

/// Grows by a row whenever a new observation is met.
#[derive(Clone)]
struct ValueTable {
    actions: usize,
    values: Vec<f64>,
    visits: Vec<u64>,
    /// The row of an observation that has not been met.
    initial: Vec<f64>,
}

impl ValueTable {
    fn new(actions: usize, initial: f64) -> Self {
        Self { actions, values: Vec::new(), visits: Vec::new(), initial: vec![initial; actions] }
    }

    /// Where an observation's row begins in `values`.
    #[inline(always)]
    fn admit(&mut self, observation: ObservationId) -> usize {
        let first = observation as usize * self.actions;
        if first >= self.values.len() {
            self.grow(first + self.actions);
        }
        first
    }

    #[cold]
    fn grow(&mut self, length: usize) {
        self.values.resize(length, self.initial[0]);
        self.visits.resize(length, 0);
    }

    #[inline(always)]
    fn row(&self, observation: ObservationId) -> &[f64] {
        let first = observation as usize * self.actions;
        self.values.get(first..first + self.actions).unwrap_or(&self.initial)
    }

    /// The learning rate for an update of one value.
    #[inline(always)]
    fn rate(&mut self, cell: usize, schedule: &Schedule, step: u64) -> f64 {
        schedule.at(step, || {
            self.visits[cell] += 1;
            self.visits[cell]
        })
    }
}
