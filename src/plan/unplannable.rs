//! Why a model cannot be planned.

use std::fmt;

use crate::diagnostic::Diagnostic;
use crate::interface::Word;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Unplannable {
    /// At discount 1, this action is part of a loop that gains on the whole, so an agent that sees the state can
    /// earn without bound. Unless it is `certain`, one that does not may fail to.
    EndlessReward {
        state: Word,
        action: Word,
        certain: bool,
    },
    /// At discount 1, every policy may run up costs for ever, so the value is minus infinity.
    EndlessCost,
    /// At discount 1, a loop through this state pays and costs in equal measure, and no way out of it is as good.
    NoLimit {
        state: Word,
    },
    /// A fault of the planner's own.
    CrossedBounds {
        lower: f64,
        upper: f64,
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

impl Unplannable {
    /// Lets a caller that has other ways to go on pass over a refusal, but never over a fault.
    pub(super) fn unless_fault(self) -> Result<Self, Self> {
        if matches!(self, Self::CrossedBounds { .. }) { Err(self) } else { Ok(self) }
    }
}

impl fmt::Display for Unplannable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EndlessReward { state, action, certain: true } => {
                write!(
                    f,
                    "at discount 1 the value is unbounded: `{action}` pays in state `{state}`, and can do so for ever"
                )
            }
            Self::EndlessReward { state, action, certain: false } => write!(
                f,
                "at discount 1 the value may be unbounded: `{action}` pays in state `{state}`, \
                and an agent that sees the state can gain by it for ever"
            ),
            Self::EndlessCost => {
                f.write_str("at discount 1 the value is minus infinity: every policy may run up costs for ever")
            }
            Self::NoLimit { state } => {
                write!(f, "at discount 1 the return has no limit: it can rise and fall for ever from state `{state}`")
            }
            Self::CrossedBounds { lower, upper } => {
                write!(f, "internal error: the planner's lower bound, {lower}, is above its upper bound, {upper}")
            }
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
            Unplannable::EndlessReward { .. } | Unplannable::EndlessCost | Unplannable::NoLimit { .. } => {
                error("unbounded-value").help(ask_for_horizon)
            }
            Unplannable::CrossedBounds { .. } => {
                error("internal").help("this is a fault in hidden-state, and not in the task; please report it")
            }
            Unplannable::TooSlow => error("unplannable").help(ask_for_horizon),
            Unplannable::HorizonTooLong { .. } => error("unplannable").help("give a shorter horizon, or none"),
            Unplannable::OutOfRange | Unplannable::NoActions => error("unplannable"),
        }
    }
}
