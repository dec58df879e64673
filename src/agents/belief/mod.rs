//! The belief learner. `learner` has the outline; the rest is how it fits, plans and explores.

mod context;
mod correlation;
mod curiosity;
mod evidence;
mod gambles;
pub(super) mod learner;
mod merges;
mod policy;
mod screening;
mod search;
mod splits;
#[cfg(test)]
mod tests;
