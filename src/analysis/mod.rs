//! Questions about a model.

mod aliasing;
mod best_actions;
mod groups;
mod history;
mod perception;
mod q_learning;
mod report;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use aliasing::{arrivals, look_alikes};
pub(crate) use groups::{Group, Verdict, Witness, judged_groups};
pub(crate) use history::History;
pub(crate) use perception::Perception;
pub(crate) use q_learning::FixedPoint;
pub(crate) use report::{Analysis, Options, analyze};
pub(crate) use values::{Depth, Values};
