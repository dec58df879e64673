//! Recurrent-model: Whitehead & Lin (1992), figure 12c.
//!
//! A recurrent network learns to predict the next sensation and the reward, by least squares and back-propagation
//! through time. A second network gives `Q` from the sensation and the first one's context units.
//!
//! Departures. The model has a set of outputs for each action, and predicts a real reading's change. `shared` is the
//! second combination that section 5.1 leaves open.

use std::borrow::Cow;

use super::encoder::Encoder;
use super::learner::Learner;
use super::network::Shape;
use super::q_function::QFunction;
use super::{
    ACTIVATION, CAPACITY, CELL, INPUTS, LAMBDA, LEARNING_RATE, MOMENTUM, NETWORKS, OPTIMISER, REPLAYS, SCALE_REWARDS,
    SOFT_EXPLORE, TARGETS, UNITS, UNROLL, WINDOW, forward_cell, printed, recurrent, too_large, training,
};
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter, Paper};
use crate::agents::{Algorithm, Build, Requirements, Settings};
use crate::interface::Interface;
use crate::syntax::ast::Directive;

const PAPER: Paper = printed![
    ("cell", "elman", "Figure 13."),
    ("learning_rate", "0.03", "Ours."),
    ("model_learning_rate", "0.03", "Ours."),
];

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("recurrent_model"),
    summary: "a recurrent network that predicts what comes next, and a Q-network on its context",
    explanation: "Whitehead & Lin (1992). The model's targets are steady, but it also spends units on what does not matter, and \
        each change to it unsettles the Q-network. In an experiment, `freeze model` stops it learning.",
    hyperparameters: &[
        PAPER.setting(),
        CELL,
        Hyperparameter { meaning: "how many context units the model has", ..UNITS },
        Hyperparameter { name: "q_hidden", meaning: "how many hidden units the Q-network has", ..UNITS },
        Hyperparameter {
            name: "model_learning_rate",
            meaning: "the model's step size; a schedule that falls to 0 settles it",
            ..LEARNING_RATE
        },
        Hyperparameter {
            name: "shared",
            meaning: "if `true`, the Q-network's errors train the context units too",
            default: Choice::flag(false),
        },
        WINDOW,
        LEARNING_RATE,
        SOFT_EXPLORE,
        DISCOUNT,
        LAMBDA,
        REPLAYS,
        CAPACITY,
        UNROLL,
        OPTIMISER,
        MOMENTUM,
        ACTIVATION,
        NETWORKS,
        TARGETS,
        INPUTS,
        SCALE_REWARDS,
    ],
    directives: &[Directive::FreezeModel],
    requirements: Requirements {
        lacks: |interface, settings| {
            let [model, q] = layout(settings, interface).1;
            too_large(Some(model), q, settings)
        },
        ..Requirements::NONE
    },
    build: Build::Seeded(|settings, interface, stream| {
        let (encoder, shapes) = layout(settings, interface);
        let q_function = QFunction::modelled(shapes, settings.flag("shared"), training(settings), stream);
        Box::new(Learner::new(q_function, encoder, Some(settings.rate("model_learning_rate")), settings, interface))
    }),
};

fn layout(settings: &Settings, interface: &Interface) -> (Encoder, [Shape; 2]) {
    let (encoder, shape) = recurrent(settings, interface);
    let shapes = QFunction::shapes(shape, encoder.sensation, forward_cell(settings), settings.size("q_hidden"));
    (encoder, shapes)
}
