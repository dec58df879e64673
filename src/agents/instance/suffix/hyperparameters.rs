//! The settings that Utile Suffix Memory and U-Tree share.

use crate::agents::explore::Explore;
use crate::agents::schedule::Schedule;
use crate::agents::settings::{self, Choice, Hyperparameter};

pub(in crate::agents::instance) const SIGNIFICANCE: Hyperparameter = Hyperparameter {
    name: "significance",
    meaning: "the chance that one round of tests on a leaf finds a distinction where there is none",
    default: Choice::Fraction(0.01),
};
pub(in crate::agents::instance) const TOLERANCE: Hyperparameter = Hyperparameter {
    name: "tolerance",
    meaning: "the least difference in value that is worth a split, in standard deviations of all the instances' values",
    default: Choice::Fraction(0.05),
};
pub(in crate::agents::instance) const STATISTIC: Hyperparameter = Hyperparameter {
    name: "statistic",
    meaning: "`berk_jones`, which is quicker to notice rare rewards, or the paper's `kolmogorov_smirnov`",
    default: Choice::Word("berk_jones", &["berk_jones", "kolmogorov_smirnov"]),
};
pub(in crate::agents::instance) const CAPACITY: Hyperparameter = Hyperparameter {
    name: "capacity",
    meaning: "how many steps it keeps; the oldest go first",
    default: Choice::Size(50_000, [1, 100_000_000]),
};
pub(in crate::agents::instance) const MOST_NODES: Hyperparameter = Hyperparameter {
    name: "most_nodes",
    meaning: "the tree stops growing at this size",
    default: Choice::Size(2000, [1, 1_000_000]),
};
pub(in crate::agents::instance) const EXPLORE: Hyperparameter = Hyperparameter {
    default: Choice::Explore(Explore::Epsilon(Schedule::Linear { from: 0.5, to: 0.15, steps: 10_000.0 })),
    ..settings::EXPLORE
};

pub(in crate::agents::instance) const fn fringe(depth: usize) -> Hyperparameter {
    Hyperparameter {
        name: "fringe",
        meaning: "how many questions deep it looks below a leaf",
        default: Choice::Size(depth, [1, 100]),
    }
}

pub(in crate::agents::instance) const fn most_lag(steps: usize) -> Hyperparameter {
    Hyperparameter {
        name: "most_lag",
        meaning: "how many steps back a question may reach",
        default: Choice::Size(steps, [0, 1000]),
    }
}
