//! U-Tree: McCallum (1996).
//!
//! As in Utile Suffix Memory, but a question names one sensor, or the action, and one lag. So the tree chooses what to
//! attend to as well as what to remember. `suffix` has the rule and our departures. Further ones:
//! - Questions about the nearer past are preferred.
//! - Now and then the tree is grown afresh from the root, by the values that the old one gave the instances.
//! - Of `n` questions, each is followed into the next level of the fringe with only the newest `1/n` of the instances.

use std::borrow::Cow;

use super::suffix::hyperparameters::{
    CAPACITY, EXPLORE, MOST_NODES, SIGNIFICANCE, STATISTIC, TOLERANCE, fringe, most_lag,
};
use super::suffix::{MOST_ANSWERS, Questions, SuffixLearner};
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter};
use crate::agents::{Algorithm, Build, Requirements, too_many_values};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("u_tree"),
    summary: "U-Tree: picks the sensors and the past steps that predict reward, and plans",
    explanation: "McCallum (1996). It needs discrete sensors, and ignores those that do not matter. It cannot recall what lies \
        more than `most_lag` steps back. A step costs time in proportion to `most_lag` times the number of sensors. \
        `dot --view learned` draws the tree.",
    hyperparameters: &[
        fringe(2),
        most_lag(12),
        Hyperparameter { default: Choice::Fraction(0.05), ..SIGNIFICANCE },
        TOLERANCE,
        STATISTIC,
        CAPACITY,
        MOST_NODES,
        EXPLORE,
        DISCOUNT,
    ],
    directives: &[],
    requirements: Requirements { lacks: |interface, _| too_many_values(interface, MOST_ANSWERS), ..Requirements::NONE },
    build: Build::Learner(|settings, interface| {
        Box::new(SuffixLearner::new(Questions::Features(interface.sensors.len()), settings, interface))
    }),
};
