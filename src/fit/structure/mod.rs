//! Structure learning: chooses a model's states by splitting and merging them. `search` has the outline.

mod context;
mod correlation;
mod evidence;
mod merges;
mod perturbations;
mod screening;
mod search;
mod splits;
#[cfg(test)]
mod tests;

pub(crate) use search::{Fit, Search};
