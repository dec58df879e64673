//! Questions about a model.

mod aliasing;

pub(crate) use aliasing::{arrivals, look_alikes};
