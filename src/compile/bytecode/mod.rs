//! The register code that a task compiles to: its instructions, how they are emitted and optimized, and its faults.

pub(crate) mod compute;
pub(crate) mod counts;
pub(super) mod emit;
pub(super) mod fault;
pub(crate) mod op;
pub(crate) mod operands;
pub(super) mod peephole;
pub(super) mod priority;
pub(super) mod program;
pub(crate) mod register;
