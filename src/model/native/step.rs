//! Translates a whole step, from the action to the last sensor, into one function.

use std::mem::offset_of;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, Value};

use super::call::{Call, NO_FAULT};
use super::families::{Family, families};
use super::held::Held;
use super::layout::Layout;
use super::liveness::{ENDED, Live, REWARD, Routine};
use super::translator::{Attachments, Path, Pointers, Translator};
use crate::compile::Program;
use crate::compile::op::Op;
use crate::compile::register::Register;

/// Larger tasks are left to the interpreter.
const MOST_REGISTERS: usize = 2_000_000;
/// In bytes. The operands of what is interpreted go there.
const LARGEST_STACK: u32 = 1 << 16;
/// Where later code reads `last_action`, each action gets its own copy, if the copies are no longer than this in all.
const LONGEST_COPIES: usize = 12_000;

/// The function takes the four `Pointers` and an action. The number after the last action starts an episode, and the next
/// only tests for success, which it reports as the ending.
pub(super) fn translate(
    program: &Program,
    layout: &mut Layout,
    interpreter: usize,
    most_instructions: usize,
    function: &mut Function,
) -> Option<Attachments> {
    if program.pool.registers.len() > MOST_REGISTERS {
        return None;
    }
    let is_copied = is_copied(program);
    let (families, relocations) = families(program, layout, !is_copied);
    function.signature.params = vec![AbiParam::new(I64); 5];
    function.signature.returns = vec![AbiParam::new(I64)];
    let block = function.dfg.make_block();
    function.layout.append_block(block);
    let [memory, tables, readings, call, action] = [I64; 5].map(|kind| function.dfg.append_block_param(block, kind));
    let mut translator = Translator {
        program,
        layout,
        function,
        pointers: Pointers { memory, tables, readings, call },
        interpreter,
        attachments: Attachments { memory_reach: layout.state_size, relocations, ..Attachments::default() },
        table_starts: Default::default(),
        tabulated: Default::default(),
        implied: Default::default(),
        forks: Default::default(),
        work: 0,
        most_instructions,
    };
    let registers = [REWARD, ENDED].into_iter().map(|register| (register, Held::Constant(0))).collect();
    let path = Path { block, registers, elements: Default::default() };
    translator.step(path, action, &families, is_copied)?;
    let stack = translator.function.sized_stack_slots.values().map(|slot| slot.size).sum::<u32>();
    (stack <= LARGEST_STACK).then_some(translator.attachments)
}

fn is_copied(program: &Program) -> bool {
    let sensors = program.sensors.iter().map(|sensor| &sensor.code);
    let later = sensors.chain([&program.after_overt, &program.terminal_tests]).flatten();
    later.clone().any(|op| op.inputs().contains(&Some(program.last_action)))
        && later.count() * program.actions.len() <= LONGEST_COPIES
}

impl<'t> Translator<'t> {
    fn step(&mut self, path: Path, action: Value, families: &'t [Family], is_copied: bool) -> Option<()> {
        let program = self.program;
        let (mut sensors, mut needed) = (Vec::new(), Live::default());
        for sensor in program.sensors.iter().rev() {
            let mut at_end = [&needed[..], &[sensor.reading]].concat();
            at_end.retain(|register| !self.layout.cells.contains_key(register));
            at_end.sort_unstable();
            at_end.dedup();
            sensors.push(self.analysed(&sensor.code, at_end.into())?);
            needed = sensors.last()?.needs();
        }
        sensors.reverse();
        let at_end: Live = [&needed[..], &[ENDED, REWARD]].concat().into();
        let afters =
            [self.analysed(&program.after_overt, at_end.clone())?, self.analysed(&program.terminal_tests, at_end)?];

        let mut waiting = [Vec::new(), Vec::new()];
        let entry = self.entry(&path, action, families);
        for (entry, mut path) in self.switch(path, entry, families.len() + 2) {
            let (code, is_overt) = match families.get(entry) {
                Some(family) => {
                    self.begin(&mut path, action, family);
                    (&family.code, !program.interface.actions[family.actions.start].perceptual)
                }
                None if entry == families.len() => (&program.start, false),
                None => {
                    self.success(path)?;
                    continue;
                }
            };
            let after = usize::from(!is_overt);
            let own = self.analysed(code, afters[after].needs())?;
            let paths = self.routine(&own, vec![path])?;
            if is_copied {
                let paths = self.routine(&afters[after], paths)?;
                self.finish(paths, &afters[after], &sensors)?;
            } else {
                waiting[after].extend(paths);
            }
        }
        let [overt, others] = waiting;
        let mut paths = self.routine(&afters[0], overt)?;
        paths.extend(self.routine(&afters[1], others)?);
        self.finish(paths, &afters[0], &sensors)
    }

    /// The position of the action's family. The start and the test for success come after the last.
    fn entry(&mut self, path: &Path, action: Value, families: &[Family]) -> Held {
        let count = families.len() as i64;
        if families.len() == self.program.actions.len() {
            return Held::Bits(action, (0, count + 1));
        }
        let entries = (0..).zip(families).flat_map(|(entry, family)| family.actions.clone().map(move |_| entry));
        self.look_up(path.block, &Vec::from_iter(entries.chain([count, count + 1])), action)
    }

    /// Tells the family's code which of its actions was taken.
    fn begin(&mut self, path: &mut Path, action: Value, family: &Family) {
        let actions = &self.program.interface.actions[family.actions.clone()];
        let words: Vec<i64> = actions.iter().map(|action| self.program.pool.word(&action.name)).collect();
        let first = self.integer(path.block, family.actions.start as i64);
        let member = self.at(path.block).ins().isub(action, first);
        let word = self.look_up(path.block, &words, member);
        path.registers.insert(self.layout.member, Held::within(member, (0, actions.len() as i64 - 1)));
        path.registers.insert(self.program.last_action, word);
    }

    fn success(&mut self, mut path: Path) -> Option<()> {
        if let Some((code, holds)) = &self.program.success {
            let at_end = Live::from_iter(Some(*holds).filter(|holds| !self.layout.cells.contains_key(holds)));
            let routine = self.analysed(code, at_end.clone())?;
            let paths = self.routine(&routine, vec![path])?;
            let Some(merged) = self.merge(paths, &at_end) else { return Some(()) };
            path = merged;
            self.report_register(&mut path, *holds, offset_of!(Call<'_>, ended));
        }
        self.end(&path);
        Some(())
    }

    fn report_register(&mut self, path: &mut Path, register: Register, offset: usize) {
        let held = self.read(path, register);
        let value = self.storable(path.block, held);
        self.report(path.block, value, offset);
    }

    fn end(&mut self, path: &Path) {
        let no_fault = self.integer(path.block, NO_FAULT);
        self.at(path.block).ins().return_(&[no_fault]);
    }

    fn analysed(&mut self, code: &'t [Op], at_end: Live) -> Option<Routine<'t>> {
        self.spend(code.len())?;
        Routine::new(code, at_end, self.layout, self.program.last_action)
    }

    /// Reports the reward and the ending, and reads the sensors.
    fn finish(&mut self, paths: Vec<Path>, after: &Routine<'_>, sensors: &[Routine<'_>]) -> Option<()> {
        let Some(mut path) = self.merge(paths, after.live.last()?) else { return Some(()) };
        self.report_register(&mut path, REWARD, offset_of!(Call<'_>, reward));
        self.report_register(&mut path, ENDED, offset_of!(Call<'_>, ended));
        for (position, (routine, sensor)) in sensors.iter().zip(&self.program.sensors).enumerate() {
            let paths = self.routine(routine, vec![path])?;
            let Some(merged) = self.merge(paths, routine.live.last()?) else { return Some(()) };
            path = merged;
            let reading = self.read(&mut path, sensor.reading);
            self.write_reading(path.block, position, reading);
        }
        self.end(&path);
        Some(())
    }
}
