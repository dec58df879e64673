//! Compiles a sampled task's register code to machine code, with Cranelift.
//!
//! The interpreter is the reference. Native code gives the same bits, takes the same draws and meets the same faults.

mod arithmetic;
mod call;
#[cfg(any(test, fuzzing))]
mod comparison;
mod control;
mod draws;
mod executable;
mod families;
mod held;
mod layout;
mod liveness;
mod memory;
mod merge;
mod step;
mod tabulate;
#[cfg(test)]
mod tests;
mod translator;
mod warm_up;
mod weights;

#[cfg(any(test, fuzzing))]
pub(crate) use comparison::compare_with_interpreter;
pub(super) use executable::Native;
pub(super) use layout::{NativeState, Packing};
pub(crate) use warm_up::WarmUp;
pub(super) use warm_up::step_work;
