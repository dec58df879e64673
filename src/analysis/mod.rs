//! Questions about a model.

mod aliasing;
mod best_actions;
mod consistency;
mod groups;
mod history;
mod memoryless;
mod perception;
mod q_learning;
mod report;
#[cfg(test)]
pub(crate) mod tests;
mod values;

pub(crate) use aliasing::{arrivals, look_alikes};
pub(crate) use consistency::Consistency;
pub(crate) use groups::{Group, Verdict, Witness, judged_groups};
pub(crate) use history::History;
pub(crate) use memoryless::ActionChances;
pub(crate) use perception::Perception;
pub(crate) use q_learning::{FixedPoint, HeldPolicy, ObservationValues};
pub(crate) use report::{Analysis, Options, analyze, analyze_seeing_rewards};
pub(crate) use values::{Depth, Values};
