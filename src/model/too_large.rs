//! Why a task has no exact form.

use std::fmt;

use crate::capacity::Quota;

/// Why a task is sampled, or has no table of observations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TooLarge {
    Continuous,
    States,
    Transitions,
    Observations,
    ForPlanning,
}

impl TooLarge {
    pub fn remedy(self) -> String {
        let smaller = "if it has a size, ask for a small one, as in `--task 'Name(size = 3)'`";
        let quota = match self {
            Self::Continuous => {
                return "it can still be run; for more, write a variant whose variables are integers".to_owned();
            }
            Self::ForPlanning => return smaller.to_owned(),
            Self::States => Quota::States,
            Self::Transitions => Quota::Edges,
            Self::Observations => Quota::Observations,
        };
        format!("{smaller}\n{}", quota.remedy())
    }
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Continuous => "it has continuous values",
            Self::States => "it has too many states to list",
            Self::Transitions => "it has too many transitions to list",
            Self::ForPlanning => "it has too many states to plan for",
            Self::Observations => "it has too many observations to list",
        })
    }
}
