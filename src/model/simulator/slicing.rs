//! Cuts out of a task whatever cannot matter to an agent, by program slicing (Weiser, 1984).
//!
//! What matters is the rewards, the endings and the guards, whatever those depend on, and each sensor that shares a
//! variable or a draw with any of that. No register serves two purposes, so the order of instructions can be ignored.

use crate::compile::Program;
use crate::compile::op::{Code, Op};
use crate::compile::operands::{jump_target, retained, table_length};
use crate::compile::register::Register;

/// Past this many instructions looked at, the whole task is kept.
const MOST_WORK: usize = 200_000_000;

pub(super) struct Sliced {
    pub program: Program,
    /// The positions of the variables and the sensors that matter.
    pub slots: Vec<usize>,
    pub sensors: Vec<usize>,
}

pub(super) fn slice(whole: &Program) -> Sliced {
    let mut program = Program { success: None, shows: Vec::new(), ..whole.clone() };
    let Some((needs, sensors)) = what_matters(&program) else {
        return Sliced {
            slots: (0..whole.slots.len()).collect(),
            sensors: (0..whole.sensors.len()).collect(),
            program,
        };
    };
    let slots = (0..program.slots.len()).filter(|slot| needs.registers[program.state.start + slot]).collect();
    let cut = Vec::from_iter(routines(&program).zip(needs.ops).map(|(code, kept)| with_failures(code, kept)));
    let Program { start, start_by_priority, after_overt, terminal_tests, actions, sensors: codes, .. } = &mut program;
    let places = [start, after_overt, terminal_tests].into_iter().chain(start_by_priority).chain(actions);
    places.chain(codes.iter_mut().map(|sensor| &mut sensor.code)).zip(cut).for_each(|(code, cut)| *code = cut);
    Sliced { program, slots, sensors }
}

fn routines(program: &Program) -> impl Iterator<Item = &Code> {
    let steps = [&program.start, &program.after_overt, &program.terminal_tests]
        .into_iter()
        .chain(&program.start_by_priority)
        .chain(&program.actions);
    steps.chain(program.sensors.iter().map(|sensor| &sensor.code))
}

fn what_matters(program: &Program) -> Option<(Needs, Vec<usize>)> {
    let (mut work, mut sensors) = (0, Vec::from_iter(program.interface.mask_sensors()));
    let mut needs = Needs::none(program);
    sensors.iter().for_each(|guard| needs.registers[program.sensors[*guard].reading as usize] = true);
    needs.close(program, true, &mut work)?;

    let draws = routines(program).flatten().filter(|op| op.draws()).filter_map(Op::output);
    let shared = Vec::from_iter(program.state.clone().chain(draws.map(|register| register as usize)));
    let mut others = Vec::new();
    for sensor in 0..program.interface.own_sensors().len() {
        let mut own = Needs::none(program);
        own.registers[program.sensors[sensor].reading as usize] = true;
        own.close(program, false, &mut work)?;
        others.push((sensor, Vec::from_iter(shared.iter().copied().filter(|register| own.registers[*register]))));
    }
    while let Some(at) = others.iter().position(|(_, reads)| reads.iter().any(|register| needs.registers[*register])) {
        let (sensor, reads) = others.remove(at);
        reads.into_iter().for_each(|register| needs.registers[register] = true);
        needs.registers[program.sensors[sensor].reading as usize] = true;
        sensors.push(sensor);
    }
    needs.close(program, true, &mut work)?;
    sensors.sort_unstable();
    Some((needs, sensors))
}

struct Needs {
    registers: Vec<bool>,
    /// By routine.
    ops: Vec<Vec<bool>>,
}

impl Needs {
    fn none(program: &Program) -> Self {
        let ops = routines(program).map(|code| vec![false; code.len()]).collect();
        Self { registers: vec![false; program.pool.registers.len()], ops }
    }

    /// Adds all that the needed registers depend on, and the rewards and endings if it is for the `outcome`.
    fn close(&mut self, program: &Program, outcome: bool, work: &mut usize) -> Option<()> {
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (code, kept) in routines(program).zip(&mut self.ops) {
                let mut next_kept = code.len();
                for (at, op) in code.iter().enumerate().rev() {
                    let is_needed = |register: Register| self.registers[register as usize];
                    let is_new = !kept[at]
                        && match *op {
                            Op::Reward { .. } | Op::End { .. } => outcome,
                            Op::Store { base, length, .. } => (base..base + length).any(is_needed),
                            // It keeps a variable in its range, which later code relies on.
                            Op::Position { to, from, .. } => is_needed(to) || outcome && is_needed(from),
                            Op::SkipBy(_) => next_kept <= at + table_length(code, at),
                            Op::Repeat { counter, back, .. } => {
                                is_needed(counter) || kept[at + 1 - back as usize..at].contains(&true)
                            }
                            _ => op.output().is_some_and(is_needed) || jump_target(code, at) > Some(next_kept),
                        };
                    if is_new {
                        let last = if matches!(op, Op::SkipBy(_)) { at + table_length(code, at) } else { at };
                        kept[at..=last].fill(true);
                        let row = op.array().filter(|_| matches!(op, Op::Load { .. })).or(op.weights());
                        let read = op.inputs().into_iter().flatten().chain(row.unwrap_or(0..0));
                        read.for_each(|register| self.registers[register as usize] = true);
                        has_grown = true;
                    }
                    next_kept = if kept[at] { at } else { next_kept };
                    *work += 1 + op.array().map_or(0, |array| array.len() / 16);
                }
            }
            *work += self.ops.len() + self.registers.len() / 16;
            if *work > MOST_WORK {
                return None;
            }
        }
        Some(())
    }
}

/// A sure fault stays if the jump that last passes over it does, for then it is reached only when it was before.
fn with_failures(code: &[Op], mut kept: Vec<bool>) -> Code {
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (at, op) in code.iter().enumerate() {
        while open.pop_if(|(_, to)| *to <= at).is_some() {}
        kept[at] |= matches!(op, Op::Fail(_)) && open.last().is_some_and(|(jump, _)| kept[*jump]);
        open.extend(jump_target(code, at).filter(|to| *to > at).map(|to| (at, to)));
    }
    retained(code, &kept)
}
