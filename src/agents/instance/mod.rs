//! Learners that keep their raw experience, and tell situations apart by what led to them.

pub(super) mod nsm;
mod suffix;
pub(super) mod u_tree;
pub(super) mod usm;
mod window;
