//! Models, policies and results in the formats of other tools.

mod alpha;
mod policy_graph;

pub(crate) use alpha::{alpha, most_alpha_vectors};
pub(crate) use policy_graph::policy_graph;
