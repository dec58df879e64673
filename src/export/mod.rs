//! Models and results as text for people and for other programs.

pub(crate) mod analysis;
mod layout;
pub(crate) mod pomdp;
mod spelling;
pub(crate) mod task;
#[cfg(test)]
mod written_tests;
