//! A task as a world to sample and, if finite, as a transition graph.

mod pomdp;

pub(crate) use pomdp::{Outcome, Pomdp};
