//! Values and policies of a finite model, given or learned.
//!
//! `solve` bounds the optimal value with `bounds`, and `controller` makes its policy small. `simple` values the policies
//! that the optimum is compared with. The other files serve all three.

mod belief;
mod bounds;
mod controller;
mod end_components;
mod fixed_point;
mod fully_observed;
mod meter;
mod policy;
mod scope;
mod simple;
mod solve;
#[cfg(test)]
pub(crate) mod tests;
mod unplannable;
mod visible_rewards;

// Plain tables with no way back to a task, so a learner may fill them in and plan.
pub(crate) use crate::model::{Outcome, Pomdp};
pub(crate) use controller::Controller;
pub(crate) use fully_observed::{FullyObserved, fully_observed};
pub(crate) use meter::Progress;
pub(crate) use policy::{Memory, Plans, Policy};
pub(crate) use simple::delay::payoff_delay;
pub(crate) use simple::effort::allowance_for;
pub(crate) use simple::evaluate::{iterated_action_values, long_run, random_value};
pub(crate) use simple::memoryless::{Memoryless, best_memoryless};
pub(crate) use simple::window::{Optimal, WindowValue, best_windows};
pub(crate) use solve::{Ending, Settings, Solution, solve};
pub(crate) use unplannable::Unplannable;
pub(crate) use visible_rewards::{Pairings, visible_rewards};
