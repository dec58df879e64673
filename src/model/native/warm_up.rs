//! Compiles a task only once interpreting it has cost about as much as compiling will.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::executable::Native;
use crate::compile::Program;
use crate::model::cost::{Costs, ITERATION};

/// Compiling an instruction takes about as long as interpreting this many.
const COST_OF_COMPILING: u64 = 10_000;
/// Compiling anything at all takes as long as compiling this many instructions.
const OVERHEAD: u64 = 100;

/// Shared by all the worlds of one task.
#[derive(Default)]
pub(crate) struct WarmUp {
    work: AtomicU64,
    /// Of interpreting a step, and of compiling the task.
    costs: OnceLock<[u64; 2]>,
    native: OnceLock<Option<Native>>,
}

impl WarmUp {
    /// Counts some interpreted steps and rounds of loops, and gives the native code if there now is any.
    pub(in crate::model) fn after(&self, steps: u64, iterations: u64, program: &Program) -> Option<&Native> {
        let [step, compiling] = *self.costs.get_or_init(|| {
            let (costs, length) = (Costs::of(program), program.routines().map(Vec::len).sum::<usize>() as u64);
            let actions = program.actions.len();
            let acting = (0..actions).map(|action| costs.advance(Some(action))).sum::<u64>() / actions.max(1) as u64;
            [acting + costs.sensors.iter().sum::<u64>(), COST_OF_COMPILING * (length + OVERHEAD)]
        });
        let work = steps * step + iterations * ITERATION;
        let before = self.work.fetch_add(work, Ordering::Relaxed);
        // One thread compiles, while the others go on interpreting.
        if before <= compiling && compiling - before < work {
            self.native.get_or_init(|| Native::compile(program));
        }
        self.native()
    }

    pub(in crate::model) fn native(&self) -> Option<&Native> {
        self.native.get()?.as_ref()
    }
}
