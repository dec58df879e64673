//! Values and policies of a finite model, given or learned.
//!
//! `solve` bounds the optimal value with `bounds`, and `controller` makes its policy small. `finite_history` values the
//! random, memoryless and windowed policies that the optimum is compared with. The other files serve all three.

mod belief;
mod bounds;
mod controller;
mod end_components;
mod finite_history;
mod fully_observed;
mod monitor;
mod policy;
mod problem;
mod solve;
#[cfg(test)]
pub(crate) mod tests;
mod unplannable;
mod value_iteration;
mod visible_rewards;

// Plain tables with no way back to a task, so a learner may fill them in and plan.
pub(crate) use crate::model::{Outcome, Pomdp};
pub(crate) use controller::Controller;
pub(crate) use finite_history::budget::allowance_for;
pub(crate) use finite_history::delay::payoff_delay;
pub(crate) use finite_history::evaluate::{evaluate_memoryless, policy_iteration_values, random_value};
pub(crate) use finite_history::memoryless::{Memoryless, best_memoryless};
pub(crate) use finite_history::window::{OptimalityThresholds, WindowValue, best_windows};
pub(crate) use fully_observed::{FullyObserved, fully_observed};
pub(crate) use monitor::Progress;
pub(crate) use policy::{Memory, Policy, PolicyGraph};
pub(crate) use solve::{Ending, Settings, Solution, solve};
pub(crate) use unplannable::Unplannable;
pub(crate) use visible_rewards::{RewardObservations, visible_rewards};
