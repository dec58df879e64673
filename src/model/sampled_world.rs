//! Steps a huge or continuous task by running its code.

use super::machine::{Machine, explain};
use super::{State, Step, World};
use crate::compile::{Fault, Program};
use crate::diagnostic::Diagnostic;
use crate::interface::{Action, Observation, ObservationId, Observer, Reading, UNNUMBERED};
use crate::random::Stream;

/// A longer way to a fault would be of no help, and an endless episode must not fill the memory.
const MOST_ACTIONS_KEPT: usize = 10_000;

pub(crate) struct SampledWorld<'m> {
    program: &'m Program,
    machine: Machine<'m>,
    readings: Vec<Reading>,
    id: ObservationId,
    /// This episode's first state and its actions, to show the way to a fault.
    first_state: Vec<i64>,
    actions: Vec<Action>,
    has_trace: bool,
}

impl<'m> SampledWorld<'m> {
    pub fn new(program: &'m Program) -> Self {
        let readings = vec![0; program.sensors.len()];
        Self {
            program,
            machine: Machine::new(program),
            readings,
            id: UNNUMBERED,
            first_state: Vec::new(),
            actions: Vec::new(),
            has_trace: false,
        }
    }

    /// How many times loops have gone round, in all.
    pub(super) fn iterations(&self) -> u64 {
        self.machine.iterations
    }

    #[inline(always)]
    fn sense(&mut self, stream: &mut Stream) -> Result<Step, Box<Diagnostic>> {
        for (sensor, reading) in self.readings.iter_mut().enumerate() {
            match self.machine.sense(sensor, stream) {
                Ok(shown) => *reading = shown,
                Err(fault) => return Err(self.explain(fault)),
            }
        }
        self.id = UNNUMBERED;
        Ok(Step { reward: self.machine.reward, terminal: self.machine.ended })
    }

    #[cold]
    fn explain(&self, fault: Fault) -> Box<Diagnostic> {
        if !self.has_trace {
            return Box::new(self.program.pool.explain(fault));
        }
        let start = self.program.state_name(self.first_state.iter().copied());
        Box::new(explain(self.program, fault, Some(start), &self.actions, "one way to it is"))
    }
}

impl World for SampledWorld<'_> {
    fn reset(&mut self, stream: &mut Stream) -> Result<Step, Box<Diagnostic>> {
        self.machine.advance(None, stream).map_err(|fault| explain(self.program, fault, None, &[], ""))?;
        self.machine.state().clone_into(&mut self.first_state);
        self.actions.clear();
        self.has_trace = true;
        self.sense(stream)
    }

    fn step(&mut self, action: Action, stream: &mut Stream) -> Result<Step, Box<Diagnostic>> {
        self.has_trace &= self.actions.len() < MOST_ACTIONS_KEPT;
        if self.has_trace {
            self.actions.push(action);
        }
        self.machine.advance(Some(action), stream).map_err(|fault| self.explain(fault))?;
        self.sense(stream)
    }

    fn readings(&self) -> &[Reading] {
        &self.readings
    }

    #[inline]
    fn observation<'a>(&'a mut self, observer: &'a mut Observer) -> Observation<'a> {
        Observation::new(&self.readings, &mut self.id, observer)
    }

    fn state(&mut self) -> State {
        super::drawing::state(self.program, self.machine.state())
    }

    fn bookmark(&mut self) -> Vec<i64> {
        [self.machine.state(), &self.readings[..]].concat()
    }

    fn resume(&mut self, bookmark: &[i64]) -> Option<()> {
        let (state, readings) = bookmark.split_at_checked(self.program.state.len())?;
        self.machine.state().copy_from_slice(state);
        (self.id, self.has_trace) = (UNNUMBERED, false);
        (readings.len() == self.readings.len()).then(|| self.readings.copy_from_slice(readings))
    }

    fn succeeded(&mut self, stream: &mut Stream) -> Result<Option<bool>, Box<Diagnostic>> {
        self.machine.succeeded(stream).map_err(|fault| self.explain(fault))
    }
}
