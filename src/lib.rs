//! A language and runtime for reinforcement-learning tasks with hidden state.
//!
//! The modules are listed in the order that data flows, and each imports only from those before it.

mod capacity;
mod diagnostic;
mod random;
mod rows;
mod stats;
mod stored;

mod interface;

mod syntax;

mod formatter;

mod compile;

mod model;

mod plan;

mod fit;

mod agents;

mod analysis;

mod experiment;

mod lint;

mod export;

mod lsp;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

#[doc(hidden)]
pub use cli::binding;
pub use cli::run_command;
