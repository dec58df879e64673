//! Values and policies of a finite model, given or learned.

mod controller;
mod end_components;
mod fixed_point;
mod fully_observed;
mod initial;
mod meter;
mod policy;
mod scope;
mod solve;
mod unplannable;
mod visible_rewards;

pub(crate) use controller::{Controller, ControllerNode};
pub(crate) use fully_observed::{FullyObserved, fully_observed};
pub(crate) use meter::Progress;
pub(crate) use policy::{Memory, Policy};
pub(crate) use solve::{Ending, Settings, Solution, solve};
pub(crate) use unplannable::Unplannable;
pub(crate) use visible_rewards::{VisibleRewards, visible_rewards};
