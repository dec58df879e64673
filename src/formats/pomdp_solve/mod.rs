//! The two files in which Cassandra's pomdp-solve keeps a policy.

mod alpha;
mod policy_graph;

pub(crate) use alpha::{alpha, most_alpha_vectors};
pub(crate) use policy_graph::policy_graph;
