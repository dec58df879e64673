//! Models and results as text for people and for other programs.

pub(crate) mod analysis;
mod layout;
pub(crate) mod pomdp;
mod spelling;
pub(crate) mod task;
#[cfg(test)]
mod written_tests;

mod alpha;
mod policy_graph;

pub(crate) use alpha::{alpha, most_alpha_vectors};
pub(crate) use policy_graph::policy_graph;
