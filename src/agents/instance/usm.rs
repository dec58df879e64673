//! Utile Suffix Memory: McCallum (1995), the successor that section 6 of his 1994 paper names.
//!
//! The tree asks for the percept, the action before it, the percept before that, and so on, and goes deeper only where
//! that helps to predict reward. `suffix` has the rule and our departures. One more: the tree starts as a lone root,
//! and not with a leaf for each percept.

use std::borrow::Cow;

use super::suffix::hyperparameters::{
    CAPACITY, EXPLORE, MOST_NODES, SIGNIFICANCE, STATISTIC, TOLERANCE, fringe, most_lag,
};
use super::suffix::{Questions, SuffixLearner};
use crate::agents::settings::DISCOUNT;
use crate::agents::{Algorithm, Build, Requirements};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("usm"),
    summary: "Utile Suffix Memory: remembers as far back as helps to predict reward, and plans",
    explanation: "McCallum (1995). It tells noise from structure by statistical tests, so it needs more steps than `nsm` and ends \
        nearer the optimum. It takes each observation whole: with irrelevant sensors, use `u_tree`. `dot --view learned` draws the tree.",
    hyperparameters: &[
        fringe(24),
        most_lag(50),
        SIGNIFICANCE,
        TOLERANCE,
        STATISTIC,
        CAPACITY,
        MOST_NODES,
        EXPLORE,
        DISCOUNT,
    ],
    directives: &[],
    requirements: Requirements::REPEATS,
    build: Build::Learner(|settings, interface| Box::new(SuffixLearner::new(Questions::Suffix, settings, interface))),
};
