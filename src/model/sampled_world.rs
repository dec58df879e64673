//! Steps a huge or continuous task by running its code: by the interpreter at first, and then as native code.

use super::machine::{Machine, explain};
use super::native::{Native, NativeState, WarmUp};
use super::{State, Step, World};
use crate::compile::{Fault, Program};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::interface::{Action, Observation, ObservationId, Observer, Reading, UNNUMBERED};
use crate::random::Stream;

/// A longer way to a fault would be of no help, and an endless episode must not fill the memory.
const MOST_ACTIONS_KEPT: usize = 10_000;
/// How many steps a world interprets between asking for native code.
const STEPS_BETWEEN_ASKING: u64 = 32;

pub(crate) struct SampledWorld<'m> {
    program: &'m Program,
    /// Once there is native code, the state is here and not in the interpreter.
    native: Option<(&'m Native, NativeState)>,
    readings: Vec<Reading>,
    id: ObservationId,
    /// This episode's actions, to show the way to a fault.
    actions: Vec<u16>,
    has_trace: bool,
    /// The episode's first state, if native code drew it.
    first_packed: Vec<u8>,
    warm_up: Option<&'m WarmUp>,
    /// It is large, so it is made only when needed. That keeps a thousand worlds close together in memory.
    interpreter: Option<Box<Interpreter<'m>>>,
}

struct Interpreter<'m> {
    machine: Machine<'m>,
    /// Of this episode, once it has been drawn.
    first_state: Option<Vec<i64>>,
    steps: u64,
    /// Those of the machine's iterations that the warm-up has been told of.
    iterations_told: u64,
}

impl<'m> Interpreter<'m> {
    fn new(program: &'m Program) -> Box<Self> {
        Box::new(Self { machine: Machine::new(program), first_state: None, steps: 0, iterations_told: 0 })
    }

    fn step(&mut self, action: Option<Action>, readings: &mut [Reading], stream: &mut Stream) -> Result<Step, Fault> {
        let earlier = self.first_state.take_if(|_| action.is_none());
        self.machine.advance(action, stream)?;
        if action.is_none() {
            self.machine.state().clone_into(self.first_state.insert(earlier.unwrap_or_default()));
        }
        for (sensor, reading) in readings.iter_mut().enumerate() {
            *reading = self.machine.sense(sensor, stream)?;
        }
        Ok(Step { reward: self.machine.reward, terminal: self.machine.ended })
    }

    /// Counts a step, and gives the native code if there now is any.
    fn ask(&mut self, warm_up: &'m WarmUp, program: &Program) -> Option<&'m Native> {
        self.steps += 1;
        if !self.steps.is_multiple_of(STEPS_BETWEEN_ASKING) {
            return None;
        }
        let told = std::mem::replace(&mut self.iterations_told, self.machine.iterations);
        warm_up.after(STEPS_BETWEEN_ASKING, self.machine.iterations - told, program)
    }
}

impl<'m> SampledWorld<'m> {
    /// Without `warm_up`, it only interprets.
    pub fn new(program: &'m Program, warm_up: Option<&'m WarmUp>) -> Self {
        Self {
            program,
            native: warm_up.and_then(WarmUp::native).map(|native| (native, native.pack(&[]))),
            readings: vec![0; program.sensors.len()],
            id: UNNUMBERED,
            actions: Vec::new(),
            has_trace: false,
            first_packed: Vec::new(),
            warm_up,
            interpreter: None,
        }
    }

    /// How many times the interpreter's loops have gone round, in all.
    pub(super) fn iterations(&self) -> u64 {
        self.interpreter.as_ref().map_or(0, |interpreter| interpreter.machine.iterations)
    }

    /// Goes on from where it stands.
    pub(super) fn switch_to(&mut self, native: &'m Native) {
        let state = native.pack(&self.values());
        if let Some(interpreter) = self.interpreter.take() {
            self.first_packed = native.packed(&native.pack(&interpreter.first_state.unwrap_or_default())).to_vec();
        }
        self.native = Some((native, state));
    }

    fn machine(&mut self) -> &mut Machine<'m> {
        &mut self.interpreter.get_or_insert_with(|| Interpreter::new(self.program)).machine
    }

    /// Of the state's variables.
    fn values(&mut self) -> Vec<i64> {
        match &self.native {
            Some((native, state)) => native.unpack(native.packed(state)).collect(),
            None => self.machine().state().to_vec(),
        }
    }

    #[inline(never)]
    fn interpret(&mut self, action: Option<Action>, stream: &mut Stream) -> Fallible<Step> {
        let interpreter = self.interpreter.get_or_insert_with(|| Interpreter::new(self.program));
        let step = interpreter.step(action, &mut self.readings, stream);
        let native = self.warm_up.and_then(|warm_up| interpreter.ask(warm_up, self.program));
        let step = step.map_err(|fault| self.explain(fault))?;
        native.inspect(|native| self.switch_to(native));
        Ok(step)
    }

    #[cold]
    fn explain(&self, fault: Fault) -> Box<Diagnostic> {
        if !self.has_trace {
            return Box::new(self.program.pool.explain(fault));
        }
        let first = match &self.native {
            Some((native, _)) => Some(native.unpack(&self.first_packed).collect()),
            None => self.interpreter.as_ref().and_then(|interpreter| interpreter.first_state.clone()),
        };
        let start = first.map(|values| self.program.state_name(values));
        let actions = Vec::from_iter(self.actions.iter().map(|action| Action::from(*action)));
        Box::new(explain(self.program, fault, start, &actions, "one way to it is"))
    }
}

impl World for SampledWorld<'_> {
    fn reset(&mut self, stream: &mut Stream) -> Fallible<Step> {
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
            return Self::new(self.program, None).reset(stream);
        }
        self.interpret(None, stream)
    }

    #[inline(always)]
    fn step(&mut self, action: Action, stream: &mut Stream) -> Fallible<Step> {
        self.has_trace &= self.actions.len() < MOST_ACTIONS_KEPT && action <= u16::MAX.into();
        if self.has_trace {
            self.actions.push(action as u16);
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
        State::of(self.program, self.values())
    }

    fn bookmark(&mut self) -> Vec<i64> {
        [&self.values(), &self.readings[..]].concat()
    }

    fn resume(&mut self, bookmark: &[i64]) -> Option<()> {
        let (state, readings) = bookmark.split_at_checked(self.program.state.len())?;
        self.machine().state().copy_from_slice(state);
        (self.id, self.has_trace, self.native) = (UNNUMBERED, false, None);
        (readings.len() == self.readings.len()).then(|| self.readings.copy_from_slice(readings))
    }

    fn succeeded(&mut self, stream: &mut Stream) -> Fallible<Option<bool>> {
        let succeeded = match &mut self.native {
            Some((native, state)) => native.succeeded(self.program, state, &mut self.readings, stream),
            None => self.machine().succeeded(stream),
        };
        succeeded.map_err(|fault| self.explain(fault))
    }
}
