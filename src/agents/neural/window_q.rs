//! Window-Q: Whitehead & Lin (1992), figure 12a.
//!
//! A network without feedback gives `Q` from the present sensation and the last `N` sensations and actions.
//!
//! Departures. The window also holds rewards. An earlier real reading is given as its change to the next, which says
//! the same but makes a velocity easy to read. A table, or memory traces (Eberhard and others, 2025), are settings.

use std::borrow::Cow;

use super::encoder::Encoder;
use super::learner::Learner;
use super::network::Shape;
use super::q_function::QFunction;
use super::window_table::WindowTable;
use super::{
    ACTIVATION, CAPACITY, INPUTS, LAMBDA, LEARNING_RATE, MOMENTUM, NETWORKS, OPTIMISER, REPLAYS, SCALE_REWARDS,
    SOFT_EXPLORE, TARGETS, UNITS, UNROLL, WINDOW, forward_cell, history, printed, too_large, training,
};
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter, Paper};
use crate::agents::{Algorithm, Build, Requirements, Settings};
use crate::interface::Interface;

const PAPER: Paper = printed![("window", "5", "As in the cups. The pole used 1."), ("learning_rate", "0.1", "Ours.")];

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("window_q"),
    summary: "a Q-network over the last few sensations and actions",
    explanation: "Whitehead & Lin (1992). It can remember nothing older than its window. `window = 0` is the network without memory.",
    hyperparameters: &[
        PAPER.setting(),
        Hyperparameter { default: Choice::Size(5, [0, 1000]), ..WINDOW },
        Hyperparameter {
            name: "traces",
            meaning: "how many moving averages of its input it has, with time scales of 2, 4, 8 … steps; they replace the window unless that is given too",
            default: Choice::Size(0, [0, 16]),
        },
        Hyperparameter {
            name: "tabular",
            meaning: "if `true`, one-step Q-learning with a table row for each window, and the defaults of `q_learning`",
            default: Choice::flag(false),
        },
        Hyperparameter { default: Choice::Size(64, [1, 1024]), ..UNITS },
        LEARNING_RATE,
        SOFT_EXPLORE,
        DISCOUNT,
        Hyperparameter { default: Choice::Fraction(0.4), ..LAMBDA },
        REPLAYS,
        Hyperparameter { default: Choice::Count(200), ..CAPACITY },
        UNROLL,
        OPTIMISER,
        MOMENTUM,
        ACTIVATION,
        NETWORKS,
        TARGETS,
        INPUTS,
        SCALE_REWARDS,
    ],
    directives: &[],
    requirements: Requirements {
        lacks: |interface, settings| {
            too_large(None, layout(settings, interface).1, settings).filter(|_| settings.word("tabular") == "false")
        },
        ..Requirements::NONE
    },
    build: Build::Seeded(|settings, interface, stream| {
        if settings.flag("tabular") {
            return Box::new(WindowTable::new(settings, interface));
        }
        let (encoder, shape) = layout(settings, interface);
        Box::new(Learner::new(QFunction::direct(shape, training(settings), stream), encoder, None, settings, interface))
    }),
};

fn layout(settings: &Settings, interface: &Interface) -> (Encoder, Shape) {
    let traces = settings.size("traces");
    let window = if traces > 0 && !settings.is_given("window") { 0 } else { settings.size("window") };
    let encoder = Encoder::new(interface, history(window, traces > 0, traces, settings));
    let shape = Shape {
        cell: forward_cell(settings),
        inputs: encoder.width(),
        units: settings.size("hidden"),
        outputs: interface.actions.len(),
    };
    (encoder, shape)
}
