//! Cost-Sensitive Q-Learning: Tan (1991), as section 4.2 of Whitehead & Lin (1992) describes it.
//!
//! A tree of sensing tests classes each situation, and its leaves are the states of one-step Q-learning. A leaf whose
//! value exceeds its target, `Q(leaf, a) > r + γ U(next)`, is split by the cheapest test not yet on its path.
//!
//! Departures, which `paper = true` undoes. At a split we zero the values that rest on the leaf's, as well as its own,
//! since they would look like overestimates. `monitor`, `split` and `expect` are what sections 4.2, 4.4 and 6 only propose.

use std::borrow::Cow;

use super::controller::Controller;
use super::cycle::Cycle;
use super::expectation::Expectations;
use super::monitor::Monitor;
use super::tree::{Growth, MOST_SPLITS, NewLeaves, Split, Tree, lacks, relevance};
use super::{MONITOR, SIGNIFICANCE, WIDE_EXPLORE};
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter, Paper};
use crate::agents::{Agent, Algorithm, Build, Requirements, Settings};
use crate::interface::Interface;

const PAPER: Paper = Paper {
    sets: &[
        ("monitor", "overestimation", "It uses the same test as Lion."),
        ("split", "cheapest", "A leaf is split by the cheapest test that remains."),
        ("expect", "false", "Section 6 only proposes it."),
        ("new_leaves", "zero", "Values start at 0, and the text has no step that changes those of other leaves."),
        ("most_splits", "1000000", "The tree grows until it is Markov."),
    ],
    leaves_open: &[
        "The learning rate, and how it explores.",
        "Which of two equally cheap tests comes first. We take the one that the task declares first.",
    ],
};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("cs_ql"),
    summary: "Cost-Sensitive Q-Learning: grows a tree of priced tests, and pays only for those on its path",
    explanation: "Tan (1991). It needs discrete sensors that together identify the state, as far as reward depends on it.\n\
        The statistical monitor and `split = power_for_cost` need statistics, so with either it reads and pays for every sensor \
        while it trains. In evaluation it always pays only for its path. `dot --view learned` draws the tree.",
    hyperparameters: &[
        PAPER.setting(),
        MONITOR,
        Hyperparameter {
            name: "split",
            meaning: "which test splits a leaf: the `cheapest`, or by `power_for_cost` the one that explains most for its price",
            default: Choice::Word("cheapest", &["cheapest", "power_for_cost"]),
        },
        Hyperparameter {
            name: "expect",
            meaning: "if `true`, it does not sense at all where its last state and action have always led to one state",
            default: Choice::flag(false),
        },
        Hyperparameter {
            name: "new_leaves",
            meaning: "after a split they start at `zero`, or `inherit` their parent's values; `auto` inherits with the statistical monitor, and otherwise also zeroes every value that rested on the parent's",
            default: Choice::Word("auto", &["auto", "zero", "inherit"]),
        },
        Hyperparameter {
            name: "learning_rate",
            meaning: "a number or a schedule; `visits(p)` starts at 1, as a deterministic task wants, and then averages out chance",
            default: Choice::Rate(Schedule::Visits { power: 0.5 }, true),
        },
        WIDE_EXPLORE,
        DISCOUNT,
        SIGNIFICANCE,
        MOST_SPLITS,
    ],
    directives: &[],
    requirements: Requirements {
        lacks,
        rising_values: |settings| settings.word("monitor") == "overestimation",
        ..Requirements::NONE
    },
    build: Build::Learner(build),
};

fn build(settings: &Settings, interface: &Interface) -> Box<dyn Agent> {
    let statistical = settings.word("monitor") == "statistical";
    let split = if settings.word("split") == "cheapest" { Split::Cheapest } else { Split::PowerForCost };
    let gathers = statistical || split == Split::PowerForCost;
    let monitor = match statistical {
        true => Monitor::Statistical(relevance(settings, interface)),
        false => Monitor::Overestimation(gathers.then(|| relevance(settings, interface))),
    };
    let growth = Growth {
        split,
        gathers,
        new_leaves: match settings.word("new_leaves") {
            "zero" => NewLeaves::Zero,
            "auto" if !statistical => NewLeaves::Retract,
            _ => NewLeaves::Inherit,
        },
        expectations: settings.flag("expect").then(Expectations::default),
    };
    let controller =
        Controller::new((0..interface.actions.len()).collect(), settings.rate("learning_rate"), settings, interface);
    Box::new(Cycle::new(Tree::new(growth, settings, interface), controller, Some(monitor)))
}
