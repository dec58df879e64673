//! Learners that keep one value for each observation and action, and so have no memory.

pub(super) mod q_learning;
pub(super) mod sarsa_lambda;

use super::schedule::Schedule;
use super::settings::{Choice, Hyperparameter};
use super::value_table::ValueTable;

const LEARNING_RATE: Hyperparameter = Hyperparameter {
    name: "learning_rate",
    meaning: "a number, `linear(from, to, steps)`, `exponential(from, to, steps)`, or `visits(p)` for 1/n^p at a value's nth update",
    default: Choice::Rate(Schedule::Constant(0.1), true),
};

const INITIAL_VALUE: Hyperparameter =
    Hyperparameter { name: "initial_value", meaning: "what every action value starts at", default: Choice::Real(0.0) };
