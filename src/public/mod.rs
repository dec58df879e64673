//! The supported Rust API. It is kept for ever, so its types are its own, and their fields are few.

mod error;
mod project;
mod run;
mod solve;
mod world;

pub use error::{Diagnostic, Error};
pub use project::{Project, Task};
pub use run::{AgentResult, Claim, Results, RunOptions};
pub use solve::{Solution, SolveOptions};
pub use world::{Step, Value, World};
