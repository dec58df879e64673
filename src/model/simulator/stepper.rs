//! One thread's hold on a simulator. A fault ends a simulated episode: only the real world reports one.

use super::Simulator;
use super::tape::Tape;
use crate::compile::Fault;
use crate::interface::{Action, Allowed, Reading};
use crate::model::Step;
use crate::model::cost::ITERATION;
use crate::model::distribution::Distribution;
use crate::model::likelihood::distribution;
use crate::model::machine::Machine;
use crate::model::native::{Native, NativeState};
use crate::random::Stream;
use crate::rows::RowSet;

const FAULT: Step = Step { reward: 0.0, terminal: true };
/// Distributions are forgotten once they hold so many numbers.
const MOST_REMEMBERED: usize = 1_000_000;

pub(crate) struct Stepper<'s> {
    pub simulator: &'s Simulator,
    native: Option<&'s Native>,
    machine: Machine<'s>,
    state: NativeState,
    /// What each sensor showed after the last step.
    pub readings: Vec<Reading>,
    /// In the units of `Simulator::step_work`.
    pub work: u64,
    /// For each noisy sensor, the variables that it reads.
    reads: Vec<Vec<usize>>,
    /// A noisy sensor, the last action and the values of those variables, numbered as `distributions` are.
    situations: RowSet<i64>,
    distributions: Vec<Distribution>,
    remembered: usize,
    key: Vec<i64>,
}

impl<'s> Stepper<'s> {
    pub fn new(simulator: &'s Simulator) -> Self {
        let (program, native) = (&simulator.program, simulator.native());
        Self {
            simulator,
            native,
            machine: Machine::new(program),
            state: native.map_or_else(|| simulator.packing.blank(), |native| native.pack(&[])),
            readings: vec![0; program.sensors.len()],
            work: 0,
            reads: simulator.noisy.iter().map(|sensor| simulator.slots_read(*sensor)).collect(),
            situations: RowSet::default(),
            distributions: Vec::new(),
            remembered: 0,
            key: Vec::new(),
        }
    }

    #[inline]
    pub fn state(&self) -> &[u8] {
        &self.state.0[..self.simulator.state_size()]
    }

    #[inline]
    pub fn load(&mut self, state: &[u8]) {
        self.state.0[..state.len()].copy_from_slice(state);
    }

    #[inline]
    pub fn allowed(&self) -> Allowed<'_> {
        self.simulator.interface().allowed(&self.readings)
    }

    /// Draws a first state with the numbers on the tape, and leaves there those that it used.
    pub fn start(&mut self, tape: &mut Vec<u64>, stream: &mut Stream) -> Step {
        let mut source = Tape { numbers: tape, used: 0, stream };
        let [by_rank, tests] = self.machine.prepare(None);
        let start = self.simulator.program.start_by_priority.as_deref().unwrap_or(by_rank);
        let started = self.machine.run(start, &mut source).and_then(|()| self.machine.run(tests, &mut source));
        let used = source.used;
        tape.truncate(used);
        self.work += self.simulator.costs.advance(None) + 2 * ITERATION * std::mem::take(&mut self.machine.iterations);
        started.and_then(|()| self.arrive(stream)).unwrap_or(FAULT)
    }

    #[inline]
    pub fn step(&mut self, action: Action, stream: &mut Stream) -> Step {
        self.work += self.simulator.step_work;
        let step = match self.native {
            Some(native) => {
                native.step(&self.simulator.program, &mut self.state, Some(action), &mut self.readings, stream)
            }
            None => self.interpret(action, stream),
        };
        step.unwrap_or(FAULT)
    }

    #[inline]
    pub fn step_from(&mut self, state: &[u8], action: Action, stream: &mut Stream) -> Step {
        self.load(state);
        self.step(action, stream)
    }

    #[inline(never)]
    fn interpret(&mut self, action: Action, stream: &mut Stream) -> Result<Step, Fault> {
        let cells = &self.simulator.packing.cells;
        self.machine.state().iter_mut().zip(cells).for_each(|(register, cell)| *register = cell.read(&self.state.0));
        let step = self.machine.advance(Some(action), stream).and_then(|()| self.arrive(stream));
        self.machine.iterations = 0;
        step
    }

    /// Takes the state from the interpreter, and reads the sensors.
    fn arrive(&mut self, stream: &mut Stream) -> Result<Step, Fault> {
        let cells = &self.simulator.packing.cells;
        self.machine.state().iter().zip(cells).for_each(|(value, cell)| cell.write(&mut self.state.0, *value));
        for sensor in &self.simulator.sensors {
            self.readings[*sensor] = self.machine.sense(*sensor, stream)?;
        }
        Ok(Step { reward: self.machine.reward, terminal: self.machine.ended })
    }

    /// What a sensor may show in this state. `noisy` is its position in `Simulator::noisy`.
    pub fn distribution(&mut self, noisy: usize, last_action: Option<Action>) -> &Distribution {
        let (simulator, sensor) = (self.simulator, self.simulator.noisy[noisy]);
        if self.remembered > MOST_REMEMBERED {
            (self.situations, self.distributions, self.remembered) = Default::default();
        }
        let action = last_action.filter(|_| simulator.program.sensors[sensor].reads.last_action);
        self.key.clear();
        self.key.extend([noisy as i64, action.map_or(-1, |action| action as i64)]);
        self.key.extend(self.reads[noisy].iter().map(|slot| simulator.value(&self.state.0, *slot)));
        let known = self.situations.intern(&self.key) as usize;
        self.work += 30 + 3 * self.key.len() as u64;
        if known == self.distributions.len() {
            self.reads[noisy].iter().zip(&self.key[2..]).for_each(|(slot, value)| self.machine.state()[*slot] = *value);
            self.machine.set_last_action(last_action);
            let (found, runs) = distribution(&mut self.machine, &simulator.program, sensor);
            self.work +=
                runs * simulator.costs.sensors[sensor] + ITERATION * std::mem::take(&mut self.machine.iterations);
            self.remembered += self.key.len() + 4 * found.size() + 16;
            self.distributions.push(found);
        }
        &self.distributions[known]
    }
}
