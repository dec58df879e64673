//! Values and policies of a finite model, given or learned.

mod chain;
mod controller;
mod delay;
mod effort;
mod end_components;
mod evaluate;
mod fixed_point;
mod fully_observed;
mod initial;
mod memoryless;
mod meter;
mod policy;
mod policy_search;
mod scope;
mod solve;
mod unfolding;
mod unplannable;
mod visible_rewards;
mod window;

pub(crate) use controller::{Controller, ControllerNode};
pub(crate) use delay::payoff_delay;
pub(crate) use evaluate::{long_run, random_value};
pub(crate) use fully_observed::{FullyObserved, fully_observed};
pub(crate) use memoryless::{Memoryless, best_memoryless};
pub(crate) use meter::Progress;
pub(crate) use policy::{Memory, Policy};
pub(crate) use solve::{Ending, Settings, Solution, solve};
pub(crate) use unplannable::Unplannable;
pub(crate) use visible_rewards::{VisibleRewards, visible_rewards};
pub(crate) use window::{Optimal, WindowValue, best_windows};
