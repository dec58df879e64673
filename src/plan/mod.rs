//! Values and policies of a finite model, given or learned.

mod belief;
mod blocks;
mod chain;
mod controller;
mod delay;
mod dynamics;
mod effort;
mod end_components;
mod evaluate;
mod fixed_point;
mod fully_observed;
mod initial;
mod lower;
mod markov;
mod memoryless;
mod merging;
mod meter;
mod packing;
mod policy;
mod policy_search;
mod refine;
mod scope;
mod search;
mod sketch;
mod solve;
mod sweeps;
mod table;
#[cfg(test)]
pub(crate) mod tests;
mod trials;
mod unfolding;
mod unplannable;
mod upper;
mod visible_rewards;
mod visits;
mod window;

// Plain tables with no way back to a task, so a learner may fill them in and plan.
pub(crate) use crate::model::{Outcome, Pomdp};
pub(crate) use controller::Controller;
pub(crate) use delay::payoff_delay;
pub(crate) use effort::allowance_for;
pub(crate) use evaluate::{iterated_action_values, long_run, random_value};
pub(crate) use fully_observed::{FullyObserved, fully_observed};
pub(crate) use memoryless::{Memoryless, best_memoryless};
pub(crate) use meter::Progress;
pub(crate) use policy::{Memory, Plans, Policy};
pub(crate) use solve::{Ending, Settings, Solution, solve};
pub(crate) use unplannable::Unplannable;
pub(crate) use visible_rewards::{Pairings, visible_rewards};
pub(crate) use window::{Optimal, WindowValue, best_windows};
