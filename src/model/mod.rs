//! A task as a world to sample and, if finite, as a transition graph.

pub(crate) mod import;
mod pomdp;

pub(crate) use pomdp::{Outcome, Pomdp};
