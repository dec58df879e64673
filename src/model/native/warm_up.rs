//! Compiles a task only once interpreting it has cost about as much as compiling will.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::executable::Native;
use crate::compile::Program;
use crate::compile::compute::{Binary, Unary};
use crate::compile::op::{Code, Op};
use crate::model::cost::{Costs, ITERATION};

/// Compiling one of Cranelift's instructions takes about as long as interpreting this many of ours.
const COST_OF_COMPILING: u64 = 2500;
/// Each of ours mostly becomes so many of those, or fewer.
const GROWTH: u64 = 4;
/// Compiling anything at all takes as long as compiling this many of ours.
const OVERHEAD: u64 = 100;
/// Of a function such as `exp`, in instructions.
const COST_OF_A_FUNCTION: u64 = 40;
/// They take a few seconds to compile. A task that needs more is always interpreted.
pub(super) const MOST_INSTRUCTIONS: usize = 400_000;

/// Shared by all the worlds of one task.
#[derive(Default)]
pub(crate) struct WarmUp {
    work: AtomicU64,
    /// The work of interpreting a step, and the work after which to try compiling.
    costs: OnceLock<(u64, AtomicU64)>,
    native: OnceLock<Native>,
}

impl WarmUp {
    /// Counts some interpreted steps and rounds of loops, and gives the native code if there now is any.
    pub(in crate::model) fn after(&self, steps: u64, iterations: u64, program: &Program) -> Option<&Native> {
        let (step, due) = self.costs.get_or_init(|| {
            let length = program.routines().map(Vec::len).sum::<usize>() as u64;
            (step_work(program), (COST_OF_COMPILING * GROWTH * (length + OVERHEAD)).into())
        });
        let work = steps * step + iterations * ITERATION;
        let done = self.work.fetch_add(work, Relaxed) + work;
        // One thread compiles, while the others go on interpreting.
        if due.fetch_update(Relaxed, Relaxed, |due| (due <= done).then_some(u64::MAX)).is_ok() {
            let paid_for = MOST_INSTRUCTIONS.min((done / COST_OF_COMPILING) as usize);
            match Native::compile(program, paid_for) {
                Some(native) => _ = self.native.set(native),
                None if paid_for < MOST_INSTRUCTIONS => due.store(2 * done, Relaxed),
                None => {}
            }
        }
        self.native()
    }

    pub(in crate::model) fn native(&self) -> Option<&Native> {
        self.native.get()
    }
}

impl Native {
    /// For a caller that is sure to take millions of steps.
    pub(in crate::model) fn at_once(program: &Program) -> Option<Self> {
        Self::compile(program, MOST_INSTRUCTIONS)
    }
}

/// Of interpreting a step, on average. `Costs` is for listing: it charges for storing the state, and little for a function.
pub(in crate::model) fn step_work(program: &Program) -> u64 {
    let is_function = |op: &&Op| match op {
        Op::Unary { function, .. } => matches!(
            function,
            Unary::Exp | Unary::Log | Unary::Sin | Unary::Cos | Unary::Tan | Unary::Tanh | Unary::Atan
        ),
        Op::Binary { function, .. } => matches!(function, Binary::RealPower | Binary::Atan2 | Binary::NormalCdf),
        _ => false,
    };
    let functions = |code: &Code| COST_OF_A_FUNCTION * code.iter().filter(is_function).count() as u64;
    let costs = Costs::of(program);
    let acting = program
        .actions
        .iter()
        .enumerate()
        .map(|(action, code)| costs.advance(Some(action)) - program.slots.len() as u64 + functions(code));
    let sensing = program.sensors.iter().zip(&costs.sensors).map(|(sensor, cost)| cost + functions(&sensor.code));
    acting.sum::<u64>() / program.actions.len().max(1) as u64 + functions(&program.after_overt) + sensing.sum::<u64>()
}
