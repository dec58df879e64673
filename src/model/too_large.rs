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
    External,
}

impl TooLarge {
    /// The limit that a flag can raise.
    pub fn quota(self) -> Option<Quota> {
        match self {
            Self::Continuous | Self::ForPlanning | Self::External => None,
            Self::States => Some(Quota::States),
            Self::Transitions => Some(Quota::Edges),
            Self::Observations => Some(Quota::Observations),
        }
    }

    /// The commands that need no exact form.
    pub fn instead(self) -> &'static str {
        match self {
            Self::External => "`run` trains agents in it as it is",
            _ => {
                "as it is, `analyze` estimates its values, and `advise --history` and `run --agent online_planner` plan in it"
            }
        }
    }

    pub fn remedy(self) -> String {
        let smaller = "if it has a size, ask for a small one, as in `--task 'Name(size = 3)'`";
        match (self, self.quota()) {
            (Self::Continuous, _) => {
                "it can still be run; for more, write a variant whose variables are integers".into()
            }
            (_, None) => smaller.to_owned(),
            (_, Some(quota)) => format!("{smaller}\n{}", quota.remedy()),
        }
    }
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Continuous => "it has continuous values",
            Self::External => "it is a Gymnasium environment",
            Self::States => "it has too many states to list",
            Self::Transitions => "it has too many transitions to list",
            Self::ForPlanning => "it has too many states to plan for",
            Self::Observations => "it has too many observations to list",
        })
    }
}
