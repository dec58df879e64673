//! The memory architectures of Whitehead & Lin (1992), section 5.
//!
//! Section 5.2 names back-propagation and temporal differences, and leaves the rest to Lin's report. We replay whole recent
//! episodes with TD(λ), as he is remembered to have. Departures, which `paper = true` undoes: one network for all actions,
//! rectified or tanh units, Adam in place of momentum, scaled rewards, corrected targets, and a few more inputs.

mod encoder;
mod learner;
mod network;
pub(super) mod ppo;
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
use q_function::Training;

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
    meaning: "the optimiser's step size: a number or a schedule",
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
    meaning: "`boltzmann(temperature)`, `epsilon(rate)` or `greedy`; a temperature is in the units of the rewards, after any scaling",
    default: Choice::Explore(Explore::Boltzmann(Schedule::Exponential { from: 0.2, to: 0.02, steps: 8000.0 })),
    ..EXPLORE
};
const OPTIMISER: Hyperparameter = Hyperparameter {
    name: "optimiser",
    meaning: "`adam`, or plain gradient descent with `momentum`",
    default: Choice::Word("adam", &["adam", "momentum"]),
};
const MOMENTUM: Hyperparameter = Hyperparameter {
    name: "momentum",
    meaning: "for `optimiser = momentum`: the share of each change of a weight that is repeated in the next",
    default: Choice::Fraction(0.9),
};
const ACTIVATION: Hyperparameter = Hyperparameter {
    name: "activation",
    meaning: "`auto` has tanh units where they feed back and rectifiers elsewhere; `sigmoid` units run from −0.5 to 0.5; a GRU keeps its own",
    default: Choice::Word("auto", &["auto", "sigmoid"]),
};
const NETWORKS: Hyperparameter = Hyperparameter {
    name: "networks",
    meaning: "`one` Q-network with an output for each action, or one network `per_action`",
    default: Choice::Word("one", &["one", "per_action"]),
};
const TARGETS: Hyperparameter = Hyperparameter {
    name: "targets",
    meaning: "`plain` TD(λ) returns, or ones that are `corrected` for the actions that were not greedy",
    default: Choice::Word("corrected", &["corrected", "plain"]),
};
const INPUTS: Hyperparameter = Hyperparameter {
    name: "inputs",
    meaning: "`plain` gives only sensations and actions; `full` adds rewards and the time left, and gives an earlier real reading as its change",
    default: Choice::Word("full", &["full", "plain"]),
};
const SCALE_REWARDS: Hyperparameter = Hyperparameter {
    name: "scale_rewards",
    meaning: "if `true`, rewards are divided by the largest seen so far",
    default: Choice::flag(true),
};

/// The rows of `paper = true` that the three architectures share, and then an architecture's own.
macro_rules! printed {
    ($($own:expr),* $(,)?) => {
        Paper {
            sets: &[
                ("optimiser", "momentum", "Section 5.2 names plain back-propagation. Momentum is Lin's usual method, unconfirmed."),
                ("activation", "sigmoid", "The units of the time."),
                ("networks", "per_action", "Lin's usual method, unconfirmed."),
                ("targets", "plain", "Section 5.2 names Sutton's temporal differences."),
                ("inputs", "plain", "Section 5.1 names only sensations and actions."),
                ("scale_rewards", "false", "The text scales nothing."),
                ("lambda", "0.8", "Lin's usual value, unconfirmed."),
                $($own),*
            ],
            leaves_open: &[
                "Sizes, rates, replay and exploration. The rates above were chosen on the cups with seeds from 1000.",
                "When the weights change. We change them once for each episode that is replayed, by the mean gradient of its steps.",
                "The output units. Ours are linear, so that rewards need no scaling.",
                "The units of a real input. We standardise it.",
            ],
        }
    };
}
use printed;

fn history(window: usize, last_action: bool, traces: usize, settings: &Settings) -> HistoryInputs {
    HistoryInputs { window, last_action, traces, is_plain: settings.word(INPUTS.name) == "plain" }
}

/// The cell of a network without feedback.
fn forward_cell(settings: &Settings) -> Cell {
    if settings.word(ACTIVATION.name) == "sigmoid" { Cell::Sigmoid } else { Cell::Plain }
}

fn training(settings: &Settings) -> Training {
    let momentum = (settings.word(OPTIMISER.name) == "momentum").then(|| settings.real(MOMENTUM.name) as f32);
    Training { momentum, per_action: settings.word(NETWORKS.name) == "per_action" }
}

/// `q` has an output for each action.
fn too_large(model: Option<Shape>, q: Shape, settings: &Settings) -> Option<String> {
    let shapes = model.into_iter().chain(training(settings).shapes(q));
    let weights = shapes.fold(0usize, |all, shape| all.saturating_add(shape.weights()));
    (weights > MOST_WEIGHTS).then(|| {
        format!("it would have {weights} weights, and may have {MOST_WEIGHTS}, so make `window` or `hidden` smaller")
    })
}

/// The inputs and the shape of a recurrent network with an output for each action.
fn recurrent(settings: &Settings, interface: &Interface) -> (Encoder, Shape) {
    let encoder = Encoder::new(interface, history(settings.size("window"), true, 0, settings));
    let cell = match (settings.word(CELL.name), forward_cell(settings)) {
        ("gru", _) => Cell::Gru,
        (_, Cell::Sigmoid) => Cell::SigmoidElman,
        _ => Cell::Elman,
    };
    let shape =
        Shape { cell, inputs: encoder.width(), units: settings.size("hidden"), outputs: interface.actions.len() };
    (encoder, shape)
}
