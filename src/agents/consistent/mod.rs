//! The Consistent Representation method: Whitehead & Lin (1992), section 4.4 and figure 11.
//!
//! ```text
//!  sensors ──▶ perception ── internal states ──▶ controller ──▶ overt action
//!               │      ▲                            │
//!   perceptual ◀┘      └ inconsistency ─ monitor ◀──┴── reward
//! ```
//!
//! `cycle` alternates a perceptual stage with an overt one. Each algorithm is a perception module and a monitor.

mod controller;
pub(super) mod cs_ql;
mod cycle;
mod expectation;
pub(super) mod g_algorithm;
pub(super) mod lion;
mod monitor;
mod perceptual_policy;
mod relevance;
#[cfg(test)]
mod tests;
mod tree;

use super::explore::Explore;
use super::schedule::Schedule;
use super::settings::{Choice, EXPLORE, Hyperparameter};
use crate::interface::Reading;

/// A situation as the perception module classes it.
type State = u32;

/// One overt step, as the controller learns from it and the monitor judges it.
#[derive(Clone, Default)]
struct Experience {
    /// All that stood for the situation, and among them the one whose values chose the action.
    buffer: Vec<State>,
    lion: State,
    /// A position among the controller's actions.
    choice: usize,
    /// What else was sensed there, for a statistical monitor to test.
    evidence: Vec<Reading>,
    reward: f64,
    /// The reward, plus the discounted utility of `next`, which is `None` at a true ending.
    target: f64,
    next: Option<State>,
}

const MONITOR: Hyperparameter = Hyperparameter {
    name: "monitor",
    meaning: "how it detects aliasing: `overestimation`, which needs a deterministic task without negative rewards, or `statistical`",
    default: Choice::Word("overestimation", &["overestimation", "statistical"]),
};

const SIGNIFICANCE: Hyperparameter = Hyperparameter {
    name: "significance",
    meaning: "for statistical tests: the chance that one round of them, over all the sensors, raises a false alarm",
    default: Choice::Fraction(0.0001),
};

/// Aliasing shows only when every action is tried in every situation, so these explore more than other learners.
const WIDE_EXPLORE: Hyperparameter =
    Hyperparameter { default: Choice::Explore(Explore::Epsilon(Schedule::Constant(0.3))), ..EXPLORE };
