//! The G-algorithm: Chapman & Kaelbling (1991), as section 4.3 of Whitehead & Lin (1992) describes it.
//!
//! A tree over the input bits classes each situation, and its leaves are the states of one-step Q-learning. For each
//! leaf, action and bit, t-tests compare the immediate reward `r`, and the discounted reward `r + γ U(next)`, with the
//! bit on and off. A leaf is split on its most significant bit.
//!
//! Departures. Values are learned and bits tested at the same time, not in turns. A sensor with more values has each set
//! against the rest. New leaves start from their parent's values. The threshold allows for the number of sensors.

use std::borrow::Cow;

use super::controller::Controller;
use super::cycle::Cycle;
use super::monitor::Monitor;
use super::tree::{Growth, MOST_SPLITS, Split, Tree, lacks, relevance};
use super::{SIGNIFICANCE, WIDE_EXPLORE};
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter};
use crate::agents::{Algorithm, Build, Requirements};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("g_algorithm"),
    summary: "grows a tree over the few input bits that predict reward, and ignores the rest",
    explanation: "Chapman & Kaelbling (1991). It needs discrete sensors, and copes with chance and with hundreds of irrelevant ones. \
        It misses sensors that matter only together, as in a parity. `dot --view learned` draws the tree.",
    hyperparameters: &[
        Hyperparameter {
            name: "learning_rate",
            meaning: "a number or a schedule",
            default: Choice::Rate(Schedule::Visits { power: 0.5 }, true),
        },
        WIDE_EXPLORE,
        DISCOUNT,
        SIGNIFICANCE,
        MOST_SPLITS,
    ],
    directives: &[],
    requirements: Requirements { lacks, ..Requirements::NONE },
    build: Build::Learner(|settings, interface| {
        let growth = Growth { split: Split::MostPowerful, gathers: true, inherits: true, expectations: None };
        let controller = Controller::new(
            (0..interface.actions.len()).collect(),
            settings.rate("learning_rate"),
            settings,
            interface,
        );
        Box::new(Cycle::new(
            Tree::new(growth, settings, interface),
            controller,
            Some(Monitor::Statistical(relevance(settings, interface))),
        ))
    }),
};
