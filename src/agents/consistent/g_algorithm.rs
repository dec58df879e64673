//! The G-algorithm: Chapman & Kaelbling (1991), as section 4.3 of Whitehead & Lin (1992) describes it.
//!
//! A tree over the input bits classes each situation, and its leaves are the states of one-step Q-learning. For each
//! leaf, action and bit, t-tests compare the immediate reward `r`, and the discounted reward `r + γ U(next)`, with the
//! bit on and off. A leaf is split on its most significant bit.
//!
//! Departures, which `paper = true` undoes: each action is tested apart, and with the more cautious of two t-tests.
//! A sensor with more than two values has each set against the rest.

use std::borrow::Cow;

use super::controller::Controller;
use super::cycle::Cycle;
use super::monitor::Monitor;
use super::tree::{Growth, MOST_SPLITS, NewLeaves, Split, Tree, lacks, relevance};
use super::{SIGNIFICANCE, WIDE_EXPLORE};
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter, Paper};
use crate::agents::{Algorithm, Build, Requirements};

const PAPER: Paper = Paper {
    sets: &[
        (
            "tests",
            "by_leaf",
            "Section 4.3 divides all the situations of a leaf into two blocks, whatever action was taken.",
        ),
        ("t_test", "student", "It names Student's test."),
        ("most_splits", "1000000", "It sets no limit."),
    ],
    leaves_open: &[
        "The threshold, and how many samples suffice. We ask for 20 a side, and share `significance` among the sensors.",
        "Whether the rewards are immediate or future. We test both.",
        "What new leaves are worth. They start from their parent's values.",
        "The learning rate, and how it explores.",
    ],
};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("g_algorithm"),
    summary: "grows a tree over the few input bits that predict reward, and ignores the rest",
    explanation: "Chapman & Kaelbling (1991). It needs discrete sensors, and copes with chance and with hundreds of irrelevant ones. \
        It misses sensors that matter only together, as in a parity. `dot --view learned` draws the tree.",
    hyperparameters: &[
        PAPER.setting(),
        Hyperparameter {
            name: "learning_rate",
            meaning: "a number or a schedule",
            default: Choice::Rate(Schedule::Visits { power: 0.5 }, true),
        },
        Hyperparameter {
            name: "tests",
            meaning: "a leaf's rewards are tested `by_action`, or all together, `by_leaf`",
            default: Choice::Word("by_action", &["by_action", "by_leaf"]),
        },
        Hyperparameter {
            name: "t_test",
            meaning: "`student`, or `cautious`, which takes Welch's standard error where that is the larger",
            default: Choice::Word("cautious", &["cautious", "student"]),
        },
        WIDE_EXPLORE,
        DISCOUNT,
        SIGNIFICANCE,
        MOST_SPLITS,
    ],
    directives: &[],
    requirements: Requirements { lacks, ..Requirements::NONE },
    build: Build::Learner(|settings, interface| {
        let growth =
            Growth { split: Split::MostPowerful, gathers: true, new_leaves: NewLeaves::Inherit, expectations: None };
        let controller = Controller::new(
            (0..interface.actions.len()).collect(),
            settings.rate("learning_rate"),
            settings,
            interface,
        );
        let mut relevance = relevance(settings, interface);
        relevance.pools_actions = settings.word("tests") == "by_leaf";
        relevance.is_cautious = settings.word("t_test") == "cautious";
        Box::new(Cycle::new(Tree::new(growth, settings, interface), controller, Some(Monitor::Statistical(relevance))))
    }),
};
