//! Learners that split the states of a hidden Markov model: McCallum's two rivals to Nearest Sequence Memory.
//!
//! The agent keeps a belief `b` over the model's states, and a value for each state and action:
//!
//! ```text
//! Q(b, a) = Σ b_i q(i, a);   q(i, a) ← q(i, a) + β b_i (r + γ max_a' Q(b', a') − q(i, a))
//! ```
//!
//! After each batch of steps, Baum-Welch refits the model. Then a test, which is all that tells the two algorithms apart,
//! splits some of its states.
//!
//! Departures:
//! - The model predicts rewards as well as percepts, and starts with a state for each common percept.
//! - It is fitted to the last `capacity` steps, and not to the last batch alone. Batches grow with experience, which
//!   keeps the mean cost of a step low.
//! - After each refit, those steps are replayed to bring the values in line with the new model.
//! - States that fall out of use are dropped.

mod learner;
pub(super) mod pda;
mod split_model;
pub(super) mod udm;

use super::explore::Explore;
use super::schedule::Schedule;
use super::settings::{self, Choice, Hyperparameter};

const BATCH: Hyperparameter = Hyperparameter {
    name: "batch",
    meaning: "the steps between refits of the model; later, an eighth of all the steps so far",
    default: Choice::Count(100),
};

const CAPACITY: Hyperparameter = Hyperparameter {
    name: "capacity",
    meaning: "how many of the latest steps the model is fitted to",
    default: Choice::Size(4000, [10, 1_000_000]),
};

const MOST_STATES: Hyperparameter = Hyperparameter {
    name: "most_states",
    meaning: "the model stops growing at this size",
    default: Choice::Size(40, [1, 1000]),
};

const SIGNIFICANCE: Hyperparameter = Hyperparameter {
    name: "significance",
    meaning: "the level of the test that splits a state",
    default: Choice::Fraction(0.05),
};

const LEARNING_RATE: Hyperparameter = Hyperparameter {
    name: "learning_rate",
    meaning: "a number, `linear(from, to, steps)` or `exponential(from, to, steps)`",
    default: Choice::Rate(Schedule::Exponential { from: 0.3, to: 0.03, steps: 20_000.0 }, false),
};

const REPLAY: Hyperparameter = Hyperparameter {
    name: "replay",
    meaning: "whether it learns its values again from the steps that it keeps, after each refit",
    default: Choice::flag(true),
};

const EXPLORE: Hyperparameter =
    Hyperparameter { default: Choice::Explore(Explore::Epsilon(Schedule::Constant(0.3))), ..settings::EXPLORE };

/// The chance that a standard normal draw is above `z`.
fn upper_tail(z: f64) -> f64 {
    libm::erfc(z / std::f64::consts::SQRT_2) / 2.0
}
