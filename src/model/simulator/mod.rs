//! A task's code as a planner runs it: from any state, and without the parts that cannot matter.

mod slicing;
mod stepper;
mod tape;

use std::sync::OnceLock;

pub(crate) use stepper::Stepper;

use super::cost::{Costs, ITERATION};
use super::machine::Machine;
use super::native::{Native, Packing, step_work};
use crate::compile::Program;
use crate::compile::op::Op;
use crate::interface::{Interface, Rewards, Scalar, Values, Word};
use crate::random::Stream;

/// How many steps are taken to see how often their loops go round.
const PILOT_STEPS: u64 = 50;
/// Native code is about this many times as fast as the interpreter's instructions are counted.
const NATIVE_SPEED: u64 = 8;

pub(crate) struct Simulator {
    pub(super) program: Program,
    /// The positions of the variables and the sensors that matter.
    pub slots: Vec<usize>,
    pub sensors: Vec<usize>,
    /// Those of the sensors that draw.
    pub noisy: Vec<usize>,
    /// About how many nanoseconds a step takes. Budgets count these, as no result may depend on the clock.
    pub step_work: u64,
    /// Whether a step draws at all, and whether it draws a real.
    step_draws: (bool, bool),
    starts_with_reals: bool,
    packing: Packing,
    costs: Costs,
    native: OnceLock<Option<Native>>,
}

impl Simulator {
    pub fn new(whole: &Program, rule: Option<Rewards>) -> Self {
        let slicing::Sliced { mut program, slots, sensors } = slicing::slice(whole);
        program.interface.rewards = rule;
        let noisy = sensors.iter().copied().filter(|at| program.sensors[*at].code.iter().any(Op::draws)).collect();
        let (packing, costs) = (Packing::of(&program), Costs::of(&program));
        let step_work = 20 + (step_work(&program) + ITERATION * iterations_of_a_step(&program)) / NATIVE_SPEED;
        let steps = || program.actions.iter().chain([&program.after_overt, &program.terminal_tests]).flatten();
        let step_draws = (steps().any(Op::draws), steps().any(Op::draws_real));
        let starts_with_reals = program.start.iter().any(Op::draws_real);
        Self {
            program,
            slots,
            sensors,
            noisy,
            step_work,
            step_draws,
            starts_with_reals,
            packing,
            costs,
            native: OnceLock::new(),
        }
    }

    pub fn interface(&self) -> &Interface {
        &self.program.interface
    }

    /// Those that cannot matter are counted too.
    pub fn slot_count(&self) -> usize {
        self.program.slots.len()
    }

    /// In bytes.
    pub fn state_size(&self) -> usize {
        self.packing.size
    }

    /// A variable's register value in a packed state.
    #[inline]
    pub fn value(&self, state: &[u8], slot: usize) -> i64 {
        self.packing.cells[slot].read(state)
    }

    /// The name that a slot is declared by, which the elements of an array share.
    pub fn variable(&self, slot: usize) -> &Word {
        &self.program.slots[slot].variable.text
    }

    pub fn name(&self, slot: usize) -> &Word {
        &self.program.slots[slot].name
    }

    pub fn is_real(&self, slot: usize) -> bool {
        self.program.slots[slot].values == Values::Reals
    }

    pub fn decode(&self, slot: usize, value: i64) -> Scalar {
        self.program.pool.decode(value, &self.program.slots[slot].kind)
    }

    /// The variables that a sensor reads which has no noise.
    pub fn slots_shown(&self) -> Vec<usize> {
        let sure = self.sensors.iter().filter(|sensor| !self.noisy.contains(sensor));
        sure.flat_map(|sensor| self.slots_read(*sensor)).collect()
    }

    fn slots_read(&self, sensor: usize) -> Vec<usize> {
        let sensor = &self.program.sensors[sensor];
        Vec::from_iter(self.program.slots_read(&sensor.code, [sensor.reading]))
    }

    /// Whether the next state or the reward can be left to chance.
    pub fn steps_by_chance(&self) -> bool {
        self.step_draws.0
    }

    pub fn starts_with_reals(&self) -> bool {
        self.starts_with_reals
    }

    /// Whether anything but a sensor does.
    pub fn draws_reals(&self) -> bool {
        self.starts_with_reals || self.step_draws.1
    }

    fn native(&self) -> Option<&Native> {
        // Only the interpreter can start from a tape.
        self.native.get_or_init(|| Native::at_once(&Program { start: Vec::new(), ..self.program.clone() })).as_ref()
    }
}

fn iterations_of_a_step(program: &Program) -> u64 {
    let (mut machine, stream, mut iterations) = (Machine::new(program), &mut Stream::seeded(0), 0);
    let mut is_over = true;
    for _ in 0..PILOT_STEPS {
        if is_over && machine.advance(None, stream).is_err() {
            break;
        }
        let before = machine.iterations;
        is_over = machine.advance(Some(stream.below(program.actions.len())), stream).is_err() || machine.ended;
        is_over |= (0..program.sensors.len()).any(|sensor| machine.sense(sensor, stream).is_err());
        iterations += machine.iterations - before;
    }
    iterations / PILOT_STEPS
}
