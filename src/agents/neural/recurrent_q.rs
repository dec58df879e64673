//! Recurrent-Q: Whitehead & Lin (1992), figures 12b and 13.
//!
//! An Elman network gives `Q`, and its context units learn from the TD error alone, by back-propagation through time.
//!
//! Departures. The last reward is an input, as well as the last action. `cell = gru` is today's usual baseline, and
//! `window` is the first combination that section 5.1 leaves open.

use std::borrow::Cow;

use super::learner::Learner;
use super::q_function::QFunction;
use super::{
    ACTIVATION, CAPACITY, CELL, INPUTS, LAMBDA, LEARNING_RATE, MOMENTUM, NETWORKS, OPTIMISER, REPLAYS, SCALE_REWARDS,
    SOFT_EXPLORE, TARGETS, UNITS, UNROLL, WINDOW, printed, recurrent, too_large, training,
};
use crate::agents::settings::{DISCOUNT, Paper};
use crate::agents::{Algorithm, Build, Requirements};

const PAPER: Paper = printed![("cell", "elman", "Figure 13."), ("learning_rate", "0.2", "Ours.")];

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("recurrent_q"),
    summary: "a recurrent Q-network, which learns what to remember from reward alone",
    explanation: "Whitehead & Lin (1992). It keeps only what helps to predict values. An Elman network forgets within about ten \
        steps, so use `cell = gru` for longer memories.",
    hyperparameters: &[
        PAPER.setting(),
        CELL,
        UNITS,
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
    directives: &[],
    requirements: Requirements {
        lacks: |interface, settings| too_large(None, recurrent(settings, interface).1, settings),
        ..Requirements::NONE
    },
    build: Build::Seeded(|settings, interface, stream| {
        let (encoder, shape) = recurrent(settings, interface);
        Box::new(Learner::new(QFunction::direct(shape, training(settings), stream), encoder, None, settings, interface))
    }),
};
