//! Why a model cannot be planned.

use std::fmt;

use crate::diagnostic::Diagnostic;
use crate::interface::Word;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Unplannable {
    /// At discount 1, this action pays and can be taken again and again.
    EndlessReward {
        state: Word,
        action: Word,
    },
    /// At discount 1, no ending can be reached from this state, and its rewards never cease.
    NoEnding {
        state: Word,
    },
    /// The tables for each step would not fit in memory.
    HorizonTooLong {
        most: u32,
    },
    /// Values would overflow, or a reward or the discount is not a usable number.
    OutOfRange,
    NoActions,
    /// Value iteration did not settle within its allowance of work.
    TooSlow,
}

impl fmt::Display for Unplannable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNBOUNDED: &str = "at discount 1 the value may be unbounded";
        match self {
            Self::EndlessReward { state, action } => {
                write!(f, "{UNBOUNDED}: `{action}` pays in state `{state}`, and can do so for ever")
            }
            Self::NoEnding { state } => write!(f, "{UNBOUNDED}: no episode ends from state `{state}`"),
            Self::HorizonTooLong { most } => write!(f, "this model can be planned for at most {most} steps"),
            Self::OutOfRange => f.write_str("the rewards or the discount are out of range for planning"),
            Self::NoActions => f.write_str("there are no actions to plan with"),
            Self::TooSlow => f.write_str("the values converge too slowly at this discount"),
        }
    }
}

impl From<Unplannable> for Diagnostic {
    fn from(cause: Unplannable) -> Self {
        let error = |code| Diagnostic::error(code, cause.to_string());
        let ask_for_horizon = "give a horizon with `--horizon`, or a lower discount";
        match cause {
            Unplannable::EndlessReward { .. } | Unplannable::NoEnding { .. } => {
                error("unbounded-value").help(ask_for_horizon)
            }
            Unplannable::TooSlow => error("unplannable").help(ask_for_horizon),
            Unplannable::HorizonTooLong { .. } => error("unplannable").help("give a shorter horizon, or none"),
            Unplannable::OutOfRange | Unplannable::NoActions => error("unplannable"),
        }
    }
}
