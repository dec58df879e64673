//! The memory architectures of Whitehead & Lin (1992), section 5.
//!
//! Lin's training is not in the report. Ours replays whole recent episodes with TD(λ), as he is remembered to have, but
//! has one network for all actions, rectified units where nothing feeds back, and Adam in place of momentum.
//! Inputs and rewards are scaled automatically.

mod encoder;
mod learner;
mod network;
mod q_function;
pub(super) mod recurrent_model;
pub(super) mod recurrent_q;
mod replay;
#[cfg(test)]
mod tests;
pub(super) mod window_q;
mod window_table;

use super::Settings;
use super::explore::Explore;
use super::schedule::Schedule;
use super::settings::{Choice, EXPLORE, Hyperparameter};
use crate::interface::Interface;
use encoder::{Encoder, HistoryInputs};
use network::{Cell, Shape};

/// With its gradient and Adam's two means, a weight takes 16 bytes, so this is half a gigabyte for each run.
const MOST_WEIGHTS: usize = 32_000_000;

const UNITS: Hyperparameter =
    Hyperparameter { name: "hidden", meaning: "how many hidden units it has", default: Choice::Size(32, [1, 1024]) };
const CELL: Hyperparameter = Hyperparameter {
    name: "cell",
    meaning: "`elman`, as in the paper, or `gru`",
    default: Choice::Word("elman", &["elman", "gru"]),
};
const WINDOW: Hyperparameter = Hyperparameter {
    name: "window",
    meaning: "how many earlier sensations and actions are among its inputs",
    default: Choice::Size(0, [0, 1000]),
};
const LEARNING_RATE: Hyperparameter = Hyperparameter {
    name: "learning_rate",
    meaning: "Adam's step size: a number or a schedule",
    default: Choice::Rate(Schedule::Constant(0.001), false),
};
const LAMBDA: Hyperparameter = Hyperparameter {
    name: "lambda",
    meaning: "how far TD(λ) looks ahead: 0 is one step",
    default: Choice::Fraction(0.7),
};
const REPLAYS: Hyperparameter = Hyperparameter {
    name: "replays",
    meaning: "updates after each episode: one from it, and the rest from earlier ones",
    default: Choice::Count(48),
};
const CAPACITY: Hyperparameter =
    Hyperparameter { name: "capacity", meaning: "how many episodes it keeps to replay", default: Choice::Count(60) };
const UNROLL: Hyperparameter = Hyperparameter {
    name: "unroll",
    meaning: "a longer episode is learned from in pieces of this many steps, each counted as an episode",
    default: Choice::Count(100),
};
const SOFT_EXPLORE: Hyperparameter = Hyperparameter {
    meaning: "`boltzmann(temperature)`, `epsilon(rate)` or `greedy`; a temperature is a share of the largest reward seen",
    default: Choice::Explore(Explore::Boltzmann(Schedule::Exponential { from: 0.2, to: 0.02, steps: 8000.0 })),
    ..EXPLORE
};

fn too_large(shapes: &[Shape]) -> Option<String> {
    let weights = shapes.iter().fold(0usize, |all, shape| all.saturating_add(shape.weights()));
    (weights > MOST_WEIGHTS).then(|| {
        format!("it would have {weights} weights, and may have {MOST_WEIGHTS}, so make `window` or `hidden` smaller")
    })
}

/// The inputs and the shape of a recurrent network with an output for each action.
fn recurrent(settings: &Settings, interface: &Interface) -> (Encoder, Shape) {
    let encoder =
        Encoder::new(interface, HistoryInputs { window: settings.size("window"), last_action: true, traces: 0 });
    let cell = if settings.word("cell") == "gru" { Cell::Gru } else { Cell::Elman };
    let shape =
        Shape { cell, inputs: encoder.width(), units: settings.size("hidden"), outputs: interface.actions.len() };
    (encoder, shape)
}
