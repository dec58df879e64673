//! Recurrent PPO: Schulman and others (2017), with the generalised advantage estimate of Schulman and others (2016).
//!
//! Several copies of the world each give a stretch of steps. For some epochs, minibatches of whole stretches then lower
//!
//! ```text
//! − min(ρ A, clip(ρ, 1 − ε, 1 + ε) A) + value_weight (V − R)² − entropy H(π),   ρ = π(a) / π_old(a)
//! ```
//!
//! Departures from Huang and others (2022), "The 37 Implementation Details of PPO". An episode that is cut off is
//! bootstrapped. Values are not clipped. The critic's output is scaled in place of the rewards (van Hasselt and others,
//! 2016). Advantages that are all nearly alike are not magnified. docs/reference/ppo.md has the whole list.

mod layer;
mod learner;
mod network;
mod recurrent;
mod rollout;
#[cfg(test)]
mod tests;
mod update;

use std::borrow::Cow;

use super::encoder::{Encoder, HistoryInputs};
use super::{LEARNING_RATE, MOST_WEIGHTS, UNITS, WINDOW};
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter};
use crate::agents::{Algorithm, Build, Requirements, Settings};
use crate::interface::Interface;
use crate::lanes::WIDTH;
use network::Shape;
use recurrent::Cell;

/// Its advantages look further than the other learners' targets do. With 0.95 it let a cart drift off its track.
const DISCOUNT_UNDER_HORIZON: f64 = 0.98;

/// Of the steps of a rollout times the network's width. An update keeps about a hundred bytes for each.
const MOST_ACTIVATIONS: usize = 20_000_000;

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("ppo"),
    summary: "recurrent PPO, today's usual baseline",
    explanation: "Schulman and others (2017). It learns a policy and its value from several copies of the world at once, and \
        uses each step only a few times. So it needs many more steps than the other learners, and spends little time on each.",
    hyperparameters: &[
        Hyperparameter {
            name: "memory",
            meaning: "a recurrent cell (`lstm`, `gru`, or the linear `lru`), a `window` of steps, moving averages (`traces`), or `none`",
            default: Choice::Word("lstm", &["lstm", "gru", "lru", "window", "traces", "none"]),
        },
        Hyperparameter {
            meaning: "how many units each layer has, rounded up to a multiple of 16",
            default: Choice::Size(64, [1, 1024]),
            ..UNITS
        },
        Hyperparameter {
            meaning: "for `memory = window`: how many earlier steps are among its inputs",
            default: Choice::Size(5, [1, 1000]),
            ..WINDOW
        },
        Hyperparameter {
            name: "traces",
            meaning: "for `memory = traces`: how many moving averages it has, with time scales of 2, 4, 8 … steps",
            default: Choice::Size(5, [1, 16]),
        },
        Hyperparameter {
            name: "inputs",
            meaning: "`full` gives a memory the last action, the last reward and the time left; `observation` leaves them out",
            default: Choice::Word("full", &["full", "observation"]),
        },
        Hyperparameter {
            name: "critic",
            meaning: "whether the critic has a `separate` input layer and cell, or those are `shared` with the policy",
            default: Choice::Word("shared", &["shared", "separate"]),
        },
        Hyperparameter {
            name: "copies",
            meaning: "how many copies of the world it acts in at once",
            default: Choice::Size(16, [1, 4096]),
        },
        Hyperparameter {
            name: "rollout",
            meaning: "how many steps each copy takes between updates; no gradient spans more",
            default: Choice::Size(128, [1, 100_000]),
        },
        Hyperparameter {
            name: "epochs",
            meaning: "how many times an update goes through its steps",
            default: Choice::Count(4),
        },
        Hyperparameter {
            name: "minibatches",
            meaning: "how many groups of copies an epoch takes a gradient step on; at most one for each copy",
            default: Choice::Size(4, [1, 4096]),
        },
        Hyperparameter {
            default: Choice::Rate(Schedule::Exponential { from: 0.002, to: 0.00005, steps: 3e6 }, false),
            ..LEARNING_RATE
        },
        Hyperparameter {
            meaning: "the discount that it learns with; the default is 0.98 if the task has a `horizon` and a discount of 1",
            ..DISCOUNT
        },
        Hyperparameter {
            name: "lambda",
            meaning: "how far the estimate of an advantage looks ahead: 0 is one step",
            default: Choice::Fraction(0.95),
        },
        Hyperparameter {
            name: "clip",
            meaning: "an update gains nothing by changing an action's probability by more than this share",
            default: Choice::Fraction(0.2),
        },
        Hyperparameter {
            name: "entropy",
            meaning: "the weight of the bonus for a policy that stays random: a number or a schedule",
            default: Choice::Rate(Schedule::Constant(0.03), false),
        },
        Hyperparameter {
            name: "value_weight",
            meaning: "the weight of the critic's squared error",
            default: Choice::Positive(2.0),
        },
        Hyperparameter {
            name: "gradient_norm",
            meaning: "a longer gradient is shortened to this",
            default: Choice::Positive(0.5),
        },
        Hyperparameter {
            name: "scale_values",
            meaning: "if `true`, the critic works in units of the recent returns, so that the size of rewards does not matter",
            default: Choice::flag(true),
        },
        Hyperparameter {
            name: "evaluation",
            meaning: "whether evaluation takes the `likeliest` action, or a `sampled` one as training does",
            default: Choice::Word("likeliest", &["likeliest", "sampled"]),
        },
    ],
    directives: &[],
    requirements: Requirements { lacks: too_large, ..Requirements::NONE },
    build: Build::Seeded(|settings, interface, stream| Box::new(learner::Learner::new(settings, interface, stream))),
};

fn layout(settings: &Settings, interface: &Interface) -> (Encoder, Shape) {
    let memory = settings.word("memory");
    let size_of = |name| if memory == name { settings.size(name) } else { 0 };
    let last_action = memory != "none" && settings.word("inputs") == "full";
    let history = HistoryInputs { window: size_of("window"), last_action, traces: size_of("traces"), is_plain: false };
    let encoder = Encoder::new(interface, history);
    let shape = Shape {
        inputs: encoder.width(),
        panels: settings.size("hidden").div_ceil(WIDTH),
        actions: interface.actions.len(),
        cell: match memory {
            "gru" => Some(Cell::Gru),
            "lstm" => Some(Cell::Lstm),
            "lru" => Some(Cell::Lru),
            _ => None,
        },
        trunks: if settings.word("critic") == "shared" { 1 } else { 2 },
    };
    (encoder, shape)
}

fn too_large(interface: &Interface, settings: &Settings) -> Option<String> {
    let Shape { inputs, panels, actions, .. } = layout(settings, interface).1;
    let (units, steps) = (panels * WIDTH, settings.size("copies") * settings.size("rollout"));
    if (inputs + actions).saturating_mul(units) > MOST_WEIGHTS {
        return Some(format!("it would have over {MOST_WEIGHTS} weights, so make `window` or `hidden` smaller"));
    }
    (steps.saturating_mul(units + actions / 8) > MOST_ACTIVATIONS).then(|| {
        format!("an update on {steps} steps would need too much memory, so make `copies` or `rollout` smaller")
    })
}
