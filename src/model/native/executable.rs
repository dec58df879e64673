//! Makes machine code and runs it. This is the only unsafe code in the crate.
//!
//! It rests on these invariants, none of which depends on a task's text or on the values in its state:
//!
//! 1. The function has the type `Entry`: `step::translate` gives it five words and a result, in the host's C convention.
//! 2. It reaches its memory, tables and readings only by way of `memory.rs`, which masks each offset and notes the
//!    furthest that an access can go. `Native::run` checks that the buffers are so long.
//! 3. Otherwise it writes only to the three numbers at the start of `Call`, and to its own stack.
//! 4. It calls only `interpret` and the functions of `call.rs`, each with the arguments that it declares.
//! 5. It cannot trap. It divides only by what it has made positive, and converts floats with saturation.
//! 6. The code is freed only when its `Native` is dropped, so no run of it is under way.
#![allow(unsafe_code)]

use std::sync::Mutex;

use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::call::{self, Call, NO_FAULT};
use super::layout::{Cell, Layout, NativeState};
use super::step::translate;
use super::translator::Attachments;
use crate::compile::{Fault, FaultCause, Program};
use crate::interface::{Action, Reading};
use crate::model::world::Step;
use crate::random::Stream;

type Entry = unsafe extern "C" fn(*mut u8, *const i64, *mut Reading, &mut Call<'_>, usize) -> i64;

pub(in crate::model) struct Native {
    entry: Entry,
    attachments: Attachments,
    state: Vec<Cell>,
    state_size: usize,
    actions: usize,
    sensors: usize,
    _code: Code,
}

/// The lock only makes it shareable.
struct Code(Mutex<Option<JITModule>>);

impl Drop for Code {
    fn drop(&mut self) {
        if let Ok(Some(module)) = self.0.get_mut().map(Option::take) {
            // SAFETY: invariant 6.
            unsafe { module.free_memory() }
        }
    }
}

impl Native {
    /// Gives nothing if it takes more of Cranelift's instructions, or on a machine for which no code can be made.
    pub fn compile(program: &Program, most_instructions: usize) -> Option<Self> {
        if !cfg!(all(target_pointer_width = "64", target_endian = "little")) {
            return None;
        }
        let mut flags = settings::builder();
        let verifies = if cfg!(any(test, fuzzing)) { "true" } else { "false" };
        let wanted = [
            ("opt_level", "speed"),
            ("enable_verifier", verifies),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ];
        wanted.into_iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
        let target = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        let mut code = Code(Mutex::new(Some(JITModule::new(JITBuilder::with_isa(target, default_libcall_names())))));
        let module = code.0.get_mut().ok()?.as_mut()?;

        let (mut layout, mut context) = (Layout::of(program), module.make_context());
        let mut attachments =
            translate(program, &mut layout, interpret as *const () as usize, most_instructions, &mut context.func)?;
        attachments.tables.resize(attachments.table_reach, 0);
        let function = module.declare_anonymous_function(&context.func.signature).ok()?;
        let defined = module.define_function(function, &mut context);
        assert!(!cfg!(any(test, fuzzing)) || defined.is_ok(), "{defined:?}");
        defined.ok()?;
        module.finalize_definitions().ok()?;
        // SAFETY: invariant 1.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(function)) };
        let (Layout { state, state_size, .. }, actions, sensors) =
            (layout, program.actions.len(), program.sensors.len());
        Some(Self { entry, attachments, state, state_size, actions, sensors, _code: code })
    }

    /// Takes an action or, without one, starts an episode. `program` is the one that was compiled.
    #[inline(always)]
    pub fn step(
        &self,
        program: &Program,
        state: &mut NativeState,
        action: Option<Action>,
        readings: &mut [Reading],
        stream: &mut Stream,
    ) -> Result<Step, Fault> {
        self.run(program, state, action.unwrap_or(self.actions), readings, stream)
    }

    /// `None` where the task does not say what success is.
    pub fn succeeded(
        &self,
        program: &Program,
        state: &mut NativeState,
        readings: &mut [Reading],
        stream: &mut Stream,
    ) -> Result<Option<bool>, Fault> {
        let test = |_| self.run(program, state, self.actions + 1, readings, stream).map(|step| step.terminal);
        program.success.as_ref().map(test).transpose()
    }

    #[inline(always)]
    fn run(
        &self,
        program: &Program,
        NativeState(memory): &mut NativeState,
        action: usize,
        readings: &mut [Reading],
        stream: &mut Stream,
    ) -> Result<Step, Fault> {
        let Attachments { tables, interpreted, memory_reach, .. } = &self.attachments;
        assert!(memory.len() >= *memory_reach && readings.len() >= self.sensors);
        let (lookups, cause) = (&program.pool.lookups, FaultCause::Static);
        let mut call = Call { reward: 0.0, ended: 0, culprit: 0, stream, interpreted, lookups, cause };
        // SAFETY: invariants 1 to 6. The tables were made as long as their reach.
        match unsafe { (self.entry)(memory.as_mut_ptr(), tables.as_ptr(), readings.as_mut_ptr(), &mut call, action) } {
            NO_FAULT => Ok(Step { reward: call.reward, terminal: call.ended != 0 }),
            exit => Err(self.fault(exit, action, &call)),
        }
    }

    #[cold]
    fn fault(&self, exit: i64, action: Action, call: &Call<'_>) -> Fault {
        let Fault { location, cause } = self.attachments.exits[exit as usize].fault(call);
        Fault { location: self.attachments.relocations.get(&(action, location)).copied().unwrap_or(location), cause }
    }

    pub fn pack(&self, values: &[i64]) -> NativeState {
        let mut memory = vec![0; self.attachments.memory_reach].into_boxed_slice();
        self.state.iter().zip(values).for_each(|(cell, value)| cell.write(&mut memory, *value));
        NativeState(memory)
    }

    /// The bytes that hold the state.
    pub fn packed<'s>(&self, NativeState(memory): &'s NativeState) -> &'s [u8] {
        &memory[..self.state_size]
    }

    pub fn unpack<'s>(&'s self, packed: &'s [u8]) -> impl Iterator<Item = i64> + 's {
        self.state.iter().map(|cell| cell.read(packed))
    }
}

/// Runs one instruction, and puts its result in place of its first operand. Gives 1 if it faults.
///
/// # Safety
/// `operands` leads to `count` values, and at least one, that nothing else is using.
unsafe extern "C" fn interpret(call: &mut Call<'_>, number: usize, operands: *mut i64, count: usize) -> i64 {
    // SAFETY: `Translator::interpreted` passes a slot of its stack that is so long, and filled.
    let values = unsafe { std::slice::from_raw_parts(operands, count) };
    match call::interpret(&call.interpreted[number], values, call.lookups, call.stream) {
        Ok(value) => {
            // SAFETY: as above.
            unsafe { operands.write(value) };
            0
        }
        Err(cause) => {
            call.cause = cause;
            1
        }
    }
}
