//! Values and policies of a finite model, given or learned.

mod belief;
mod blocks;
mod chain;
mod controller;
mod dynamics;
mod end_components;
mod fixed_point;
mod fully_observed;
mod initial;
mod lower;
mod merging;
mod meter;
mod packing;
mod policy;
mod refine;
mod scope;
mod search;
mod sketch;
mod solve;
mod sweeps;
mod table;
#[cfg(test)]
mod tests;
mod trials;
mod unplannable;
mod upper;
mod visible_rewards;
mod visits;

pub(crate) use controller::{Controller, ControllerNode};
pub(crate) use fully_observed::{FullyObserved, fully_observed};
pub(crate) use meter::Progress;
pub(crate) use policy::{Memory, Policy};
pub(crate) use solve::{Ending, Settings, Solution, solve};
pub(crate) use unplannable::Unplannable;
pub(crate) use visible_rewards::{VisibleRewards, visible_rewards};
