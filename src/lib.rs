//! A language and runtime for reinforcement-learning tasks with hidden state.

mod analysis;
mod diagnostic;
mod export;
mod interface;
mod model;
mod plan;
mod random;
mod rows;
pub mod scratch;
mod stats;
mod syntax;
