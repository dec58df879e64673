//! Steps a huge or continuous task by running its code: by the interpreter at first, and then as native code.

use super::machine::{Machine, explain};
use super::native::{Native, NativeState, WarmUp};
use super::{State, Step, World};
use crate::compile::{Fault, Program};
use crate::diagnostic::Diagnostic;
use crate::interface::{Action, Observation, ObservationId, Observer, Reading, UNNUMBERED};
use crate::random::Stream;

/// A longer way to a fault would be of no help, and an endless episode must not fill the memory.
const MOST_ACTIONS_KEPT: usize = 10_000;
/// How many steps a world interprets between asking for native code.
const STEPS_BETWEEN_ASKING: u64 = 32;

pub(crate) struct SampledWorld<'m> {
    program: &'m Program,
    machine: Machine<'m>,
    warm_up: Option<&'m WarmUp>,
    interpreted_steps: u64,
    iterations_told: u64,
    /// Once there is native code, the state is here and not in the machine.
    native: Option<(&'m Native, NativeState)>,
    readings: Vec<Reading>,
    id: ObservationId,
    /// This episode's first state and its actions, to show the way to a fault. Native code leaves the state packed.
    first_state: Vec<i64>,
    first_packed: Vec<u8>,
    actions: Vec<Action>,
    has_trace: bool,
}

impl<'m> SampledWorld<'m> {
    /// Without `warm_up`, it only interprets.
    pub fn new(program: &'m Program, warm_up: Option<&'m WarmUp>) -> Self {
        Self {
            program,
            machine: Machine::new(program),
            warm_up,
            interpreted_steps: 0,
            iterations_told: 0,
            native: None,
            readings: vec![0; program.sensors.len()],
            id: UNNUMBERED,
            first_state: Vec::new(),
            first_packed: Vec::new(),
            actions: Vec::new(),
            has_trace: false,
        }
    }

    /// How many times the interpreter's loops have gone round, in all.
    pub(super) fn iterations(&self) -> u64 {
        self.machine.iterations
    }

    /// Goes on from where it stands.
    pub(super) fn switch_to(&mut self, native: &'m Native) {
        self.native = Some((native, native.pack(self.machine.state())));
    }

    #[inline(never)]
    fn interpret(&mut self, action: Option<Action>, stream: &mut Stream) -> Result<Step, Box<Diagnostic>> {
        self.machine.advance(action, stream).map_err(|fault| match action {
            Some(_) => self.explain(fault),
            None => Box::new(explain(self.program, fault, None, &[], "")),
        })?;
        if action.is_none() {
            self.machine.state().clone_into(&mut self.first_state);
            self.first_packed.clear();
        }
        for sensor in 0..self.readings.len() {
            self.readings[sensor] = self.machine.sense(sensor, stream).map_err(|fault| self.explain(fault))?;
        }
        self.interpreted_steps += 1;
        if self.native.is_none() && self.interpreted_steps.is_multiple_of(STEPS_BETWEEN_ASKING) {
            let iterations = self.iterations() - std::mem::replace(&mut self.iterations_told, self.machine.iterations);
            if let Some(native) = self.warm_up.and_then(|all| all.after(STEPS_BETWEEN_ASKING, iterations, self.program))
            {
                self.switch_to(native);
            }
        }
        Ok(Step { reward: self.machine.reward, terminal: self.machine.ended })
    }

    /// The machine, with the state as it is now.
    fn unpacked(&mut self) -> &mut Machine<'m> {
        if let Some((native, state)) = &self.native {
            self.machine.state().iter_mut().zip(native.unpack(native.packed(state))).for_each(|(to, from)| *to = from);
        }
        &mut self.machine
    }

    #[cold]
    fn explain(&self, fault: Fault) -> Box<Diagnostic> {
        if !self.has_trace {
            return Box::new(self.program.pool.explain(fault));
        }
        let start = match &self.native {
            Some((native, _)) if !self.first_packed.is_empty() => {
                self.program.state_name(native.unpack(&self.first_packed))
            }
            _ => self.program.state_name(self.first_state.iter().copied()),
        };
        Box::new(explain(self.program, fault, Some(start), &self.actions, "one way to it is"))
    }
}

impl World for SampledWorld<'_> {
    fn reset(&mut self, stream: &mut Stream) -> Result<Step, Box<Diagnostic>> {
        self.actions.clear();
        (self.has_trace, self.id) = (true, UNNUMBERED);
        if let Some((native, state)) = &mut self.native {
            let before = stream.clone();
            if let Ok(step) = native.step(self.program, state, None, &mut self.readings, stream) {
                native.packed(state).clone_into(&mut self.first_packed);
                return Ok(step);
            }
            // The interpreter meets the same fault, and can tell whether there was a first state by then.
            *stream = before;
        }
        self.interpret(None, stream)
    }

    #[inline(always)]
    fn step(&mut self, action: Action, stream: &mut Stream) -> Result<Step, Box<Diagnostic>> {
        self.has_trace &= self.actions.len() < MOST_ACTIONS_KEPT;
        if self.has_trace {
            self.actions.push(action);
        }
        self.id = UNNUMBERED;
        let Some((native, state)) = &mut self.native else { return self.interpret(Some(action), stream) };
        native.step(self.program, state, Some(action), &mut self.readings, stream).map_err(|fault| self.explain(fault))
    }

    fn readings(&self) -> &[Reading] {
        &self.readings
    }

    #[inline]
    fn observation<'a>(&'a mut self, observer: &'a mut Observer) -> Observation<'a> {
        Observation::new(&self.readings, &mut self.id, observer)
    }

    fn state(&mut self) -> State {
        super::drawing::state(self.program, self.unpacked().state())
    }

    fn bookmark(&mut self) -> Vec<i64> {
        self.unpacked();
        [self.machine.state(), &self.readings[..]].concat()
    }

    fn resume(&mut self, bookmark: &[i64]) -> Option<()> {
        let (state, readings) = bookmark.split_at_checked(self.program.state.len())?;
        self.machine.state().copy_from_slice(state);
        (self.id, self.has_trace, self.native) = (UNNUMBERED, false, None);
        (readings.len() == self.readings.len()).then(|| self.readings.copy_from_slice(readings))
    }

    fn succeeded(&mut self, stream: &mut Stream) -> Result<Option<bool>, Box<Diagnostic>> {
        let succeeded = match &mut self.native {
            Some((native, state)) => native.succeeded(self.program, state, &mut self.readings, stream),
            None => self.machine.succeeded(stream),
        };
        succeeded.map_err(|fault| self.explain(fault))
    }
}
