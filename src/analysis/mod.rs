//! Questions about a model.

mod best_actions;
mod groups;
mod history;
mod perception;
mod q_learning;
mod report;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use groups::{Group, Verdict, Witness, judged_groups};
pub(crate) use history::History;
pub(crate) use perception::Perception;
pub(crate) use q_learning::{FixedPoint, q_learning_fixed_point};
pub(crate) use report::{Analysis, Options, analyze};
pub(crate) use values::{Depth, Exactness, Values};
