//! Follows a routine's jumps and loops, with what is known on each path.
//!
//! Paths stay apart while their instructions need no code, so a test whose result one of them knows costs it nothing.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, JumpTableData};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arithmetic::folded;
use super::call::ExitCause;
use super::held::{ANY, BOOLEAN, Held};
use super::liveness::{ENDED, ITERATIONS, REWARD, Routine};
use super::translator::{Fork, Path, Translator, exit};
use crate::compile::FaultCause;
use crate::compile::compute::{Binary, Unary};
use crate::compile::op::{Lookup, Op, Operands};
use crate::compile::operands::table_length;
use crate::compile::register::Register;
use crate::model::machine::MOST_ITERATIONS;

/// A loop is written out if that takes no more instructions than this, with the loops around it.
const LONGEST_UNROLLED: u64 = 1200;

/// A loop that the translation is inside.
struct Loop {
    head: usize,
    /// How often its body is written, with the loops around it.
    copies: u64,
    /// Unless it is written out: its first block, and the registers that are passed to it.
    header: Option<(Block, Vec<Register>)>,
}

/// The paths that wait at each instruction, and at the end.
type Waiting = Vec<Vec<Path>>;

impl Translator<'_> {
    /// The paths that reach the end of the routine. Gives nothing if the translation has cost too much.
    pub fn routine(&mut self, routine: &Routine<'_>, mut paths: Vec<Path>) -> Option<Vec<Path>> {
        let Routine { code, live } = routine;
        paths.iter_mut().for_each(|path| _ = path.registers.insert(ITERATIONS, Held::Constant(0)));
        let mut waiting: Waiting = [paths].into_iter().chain(code.iter().map(|_| Vec::new())).collect();
        let loop_end = |(at, op): (usize, &Op)| match op {
            Op::Repeat { back, .. } => Some((at + 1 - *back as usize, at)),
            _ => None,
        };
        let loop_ends: FxHashMap<usize, usize> = code.iter().enumerate().filter_map(loop_end).collect();
        let (mut loops, mut at) = (Vec::<Loop>::new(), 0);
        while at < code.len() {
            let mut paths = std::mem::take(&mut waiting[at]);
            self.spend(1 + paths.len() * paths.len().min(64))?;
            if let Some(&end) = loop_ends.get(&at).filter(|_| loops.last().is_none_or(|inner| inner.head != at)) {
                paths = Vec::from_iter(self.merge(paths, &live[at]));
                let outer_copies = loops.last().map_or(1, |outer| outer.copies);
                let unentered = Loop { head: at, copies: outer_copies, header: None };
                loops.push(
                    paths.first_mut().map_or(unentered, |path| self.enter(path, routine, at..=end, outer_copies)),
                );
            }
            self.remove_branches(&mut paths, &live[at]);
            let (mut paths, others): (Vec<_>, _) = paths.into_iter().partition(|path| self.is_free(path, &code[at]));
            paths.extend(self.merge(others, &live[at]));
            if let Op::Repeat { counter, last, location, .. } = code[at] {
                let inner = loops.last().expect("its head has been passed");
                let again = paths
                    .pop()
                    .and_then(|path| self.repeat(path, inner, [counter, last], location, &mut waiting[at + 1]));
                if let Some(path) = again {
                    at = inner.head;
                    waiting[at].push(path);
                    continue;
                }
                loops.pop();
            }
            for path in paths {
                self.instruction(path, routine, at, &mut waiting);
            }
            at += 1;
        }
        waiting.pop()
    }

    /// Whether the instruction needs no code on this path.
    fn is_free(&self, path: &Path, op: &Op) -> bool {
        let known = |register| self.known(path, register);
        let folds = |function, left, right| known(left).zip(known(right)).and_then(|(x, y)| folded(function, x, y));
        !op.output().is_some_and(|to| self.layout.cells.contains_key(&to))
            && match *op {
                Op::Skip(_) => true,
                Op::Move { from, .. } => known(from).is_some(),
                Op::Binary { function, left, right, .. } => folds(function, left, right).is_some(),
                Op::SkipIfEqual { left, right, .. } => folds(Binary::Equal, left, right).is_some(),
                Op::SkipIfLess { left, right, .. } => folds(Binary::Less, left, right).is_some(),
                // As one integer, it can be tabulated.
                Op::Unary { function: Unary::ToReal, .. } => false,
                Op::SkipIf { test: one, .. }
                | Op::SkipBy(one)
                | Op::Unary { from: one, .. }
                | Op::Find { from: one, .. }
                | Op::Position { from: one, .. } => known(one).and_then(Held::constant).is_some(),
                _ => false,
            }
    }

    fn instruction(&mut self, mut path: Path, routine: &Routine<'_>, at: usize, waiting: &mut Waiting) {
        let (op, lookups) = (routine.code[at], &self.program.pool.lookups);
        let target = |count: u32| (at + 1 + count as usize).min(routine.code.len());
        let result = match op {
            Op::Skip(count) => return waiting[target(count)].push(path),
            Op::SkipIf { is, count, .. } | Op::SkipIfEqual { is, count, .. } | Op::SkipIfLess { is, count, .. } => {
                self.forget(&mut path, &routine.live[at]);
                for (holds, path) in self.branch(path, op) {
                    waiting[if holds == is { target(count) } else { at + 1 }].push(path);
                }
                return;
            }
            Op::SkipBy(selector) => {
                self.forget(&mut path, &routine.live[at]);
                let selector = self.read(&mut path, selector);
                for (arm, path) in self.switch(path, selector, table_length(routine.code, at)) {
                    waiting[at + 1 + arm].push(path);
                }
                return;
            }
            Op::Fail(location) => return self.leave(path.block, exit(location, ExitCause::Fixed(FaultCause::Static))),
            Op::Leave(_) | Op::Repeat { .. } => None,
            Op::Move { from, .. } => Some(self.read(&mut path, from)),
            Op::Unary { function, from, location, .. } => {
                let operand = self.read(&mut path, from);
                Some(self.unary(&mut path, function, operand, location))
            }
            Op::Binary { function, to, left, right, location } => {
                Some(self.operate(&mut path, function, Operands { to, left, right, location }))
            }
            Op::Sum(of) => Some(self.operate(&mut path, Binary::RealAdd, of)),
            Op::Difference(of) => Some(self.operate(&mut path, Binary::RealSubtract, of)),
            Op::Product(of) => Some(self.operate(&mut path, Binary::RealMultiply, of)),
            Op::Quotient(of) => Some(self.operate(&mut path, Binary::RealDivide, of)),
            Op::RealLess(of) => Some(self.operate(&mut path, Binary::RealLess, of)),
            Op::AddProduct { base, product } | Op::SubtractProduct { base, product } => {
                let function = if matches!(op, Op::AddProduct { .. }) { Binary::RealAdd } else { Binary::RealSubtract };
                let operands = [self.read(&mut path, base), self.operate(&mut path, Binary::RealMultiply, product)];
                Some(self.binary(&mut path, function, operands, product.location))
            }
            Op::Load { base, length, offset, .. } => {
                let offset = self.read(&mut path, offset);
                Some(self.read_element(&mut path, base, length, offset))
            }
            Op::Store { base, length, offset, from } => {
                let [offset, held] = [offset, from].map(|register| self.read(&mut path, register));
                self.write_element(&mut path, base, length, offset, held);
                None
            }
            Op::Position { from, lookup, location, .. } => {
                let (held, lookup) = (self.read(&mut path, from), &lookups[lookup as usize]);
                if let Lookup::Between(least, most) = *lookup {
                    narrow(&mut path, from, (least, most));
                }
                Some(self.position(&mut path, op, lookup, held, Err(location)))
            }
            Op::Find { from, lookup, absent, .. } => {
                let held = self.read(&mut path, from);
                Some(self.position(&mut path, op, &lookups[lookup as usize], held, Ok(absent.into())))
            }
            Op::Coin { location, .. }
            | Op::Uniform { location, .. }
            | Op::Weighted { location, .. }
            | Op::Categorical { location, .. }
            | Op::Binomial { location, .. }
            | Op::Poisson { location, .. }
            | Op::Beta { location, .. }
            | Op::UniformReal { location, .. }
            | Op::Normal { location, .. } => Some(self.draw(&mut path, op, location)),
            Op::Reward { amount, location, .. } => {
                self.accumulate(&mut path, Binary::RealAdd, REWARD, amount, location)
            }
            Op::End { test, .. } => self.accumulate(&mut path, Binary::Max, ENDED, test, 0),
            Op::Once { flag, location } => {
                let flag = self.read(&mut path, flag);
                self.refuse(&mut path, flag, location, FaultCause::SecondArrow);
                Some(Held::Constant(1))
            }
        };
        if let Some((to, held)) = op.output().zip(result) {
            self.write(&mut path, to, held);
        }
        waiting[at + 1].push(path);
    }

    fn operate(&mut self, path: &mut Path, function: Binary, of: Operands) -> Held {
        let operands = [of.left, of.right].map(|register| self.read(path, register));
        self.binary(path, function, operands, of.location)
    }

    fn accumulate(
        &mut self,
        path: &mut Path,
        function: Binary,
        to: Register,
        right: Register,
        location: u32,
    ) -> Option<Held> {
        let total = self.operate(path, function, Operands { to, left: to, right, location });
        self.write(path, to, total);
        None
    }

    /// Ends the run in a fault if the condition holds.
    pub fn refuse(&mut self, path: &mut Path, condition: Held, location: u32, cause: FaultCause) {
        if condition != Held::Constant(0) {
            let condition = self.bits(path.block, condition);
            self.check(path, condition, exit(location, ExitCause::Fixed(cause)), None);
        }
    }

    /// Keeps a path cheap to copy.
    fn forget(&self, path: &mut Path, live: &[Register]) {
        path.registers
            .retain(|register, _| live.binary_search(register).is_ok() || self.layout.cells.contains_key(register));
    }

    /// The paths on which the instruction's test holds, and on which it does not.
    fn branch(&mut self, mut path: Path, op: Op) -> Vec<(bool, Path)> {
        let condition = match op {
            Op::SkipIfEqual { left, right, .. } => {
                self.operate(&mut path, Binary::Equal, Operands { to: 0, left, right, location: 0 })
            }
            Op::SkipIfLess { left, right, .. } => {
                self.operate(&mut path, Binary::Less, Operands { to: 0, left, right, location: 0 })
            }
            _ => self.read(&mut path, op.inputs()[0].expect("a branch has a test")),
        };
        if let Some(holds) = condition.constant() {
            return vec![(holds != 0, path)];
        }
        let [mut yes, mut no] = self.fork(&path, condition);
        if let Op::SkipIf { test, .. } = op
            && !self.layout.cells.contains_key(&test)
        {
            // The test may be a count, and not a condition.
            yes.registers.extend((condition.range() == BOOLEAN).then_some((test, Held::Constant(1))));
            no.registers.insert(test, Held::Constant(0));
        }
        vec![(true, yes), (false, no)]
    }

    fn fork(&mut self, path: &Path, condition: Held) -> [Path; 2] {
        let (condition, mut paths) = (self.bits(path.block, condition), [self.branched(path), self.branched(path)]);
        for (path, facts) in paths.iter_mut().zip(self.implied.get(&condition).into_iter().flatten()) {
            for held in path.registers.values_mut() {
                *held = facts.iter().fold(*held, Held::given);
            }
        }
        let sides = paths.each_ref().map(|path| path.block);
        self.at(path.block).ins().brif(condition, sides[0], &[], sides[1], &[]);
        self.forks.extend(sides.map(|side| (side, Fork { parent: path.block, condition, sides })));
        paths
    }

    /// A path for each of `count` arms that the selector can choose.
    pub fn switch(&mut self, path: Path, selector: Held, count: usize) -> Vec<(usize, Path)> {
        let (first, last) =
            (selector.range().0.max(0) as usize, count.saturating_sub(1).min(selector.range().1 as usize));
        if first >= last {
            return vec![(last, path)];
        }
        let (value, start) = (self.bits(path.block, selector), self.integer(path.block, first as i64));
        let offset = self.at(path.block).ins().isub(value, start);
        let offset = self.at(path.block).ins().ireduce(I32, offset);
        let arms: Vec<(usize, Path)> = (first..=last).map(|arm| (arm, self.branched(&path))).collect();
        let mut calls: Vec<_> = arms.iter().map(|(_, arm)| self.function.dfg.block_call(arm.block, &[])).collect();
        let default = calls.pop().expect("there are several");
        let table = self.function.create_jump_table(JumpTableData::new(default, &calls));
        self.at(path.block).ins().br_table(offset, table);
        arms
    }

    fn enter(
        &mut self,
        path: &mut Path,
        routine: &Routine<'_>,
        body: std::ops::RangeInclusive<usize>,
        outer_copies: u64,
    ) -> Loop {
        let (head, body) = (*body.start(), &routine.code[body]);
        let Some(&Op::Repeat { counter, last, .. }) = body.last() else { unreachable!("a loop ends so") };
        let [start, end] = [counter, last].map(|register| self.read(path, register));
        if let Some((start, end)) = start.constant().zip(end.constant()) {
            let copies = outer_copies.saturating_mul(end.abs_diff(start).saturating_add(1));
            if copies.saturating_mul(body.len() as u64) <= LONGEST_UNROLLED {
                return Loop { head, copies, header: None };
            }
        }
        self.work += body.len();
        let written: FxHashSet<Register> =
            body.iter().filter_map(Op::output).chain([REWARD, ENDED, ITERATIONS]).collect();
        let carried: Vec<Register> =
            routine.live[head].iter().copied().filter(|register| written.contains(register)).collect();
        let block = self.new_block();
        self.go_round(path, block, &carried);
        path.block = block;
        path.elements.clear();
        path.registers.retain(|register, _| !self.layout.cells.contains_key(register) && !written.contains(register));
        for register in &carried {
            let range = if *register == counter { (start.range().0, start.range().1.max(end.range().1)) } else { ANY };
            let range = if *register == ITERATIONS { (0, i64::from(MOST_ITERATIONS) - 1) } else { range };
            path.registers.insert(*register, Held::Bits(self.function.dfg.append_block_param(block, I64), range));
        }
        Loop { head, copies: outer_copies, header: Some((block, carried)) }
    }

    /// Ends one round. Gives the path on which a loop that is written out begins its next.
    fn repeat(
        &mut self,
        mut path: Path,
        inner: &Loop,
        [counter, last]: [Register; 2],
        location: u32,
        after: &mut Vec<Path>,
    ) -> Option<Path> {
        let goes_on = self.operate(&mut path, Binary::Less, Operands { to: 0, left: counter, right: last, location });
        if goes_on == Held::Constant(0) {
            after.push(path);
            return None;
        } else if goes_on != Held::Constant(1) {
            let [yes, no] = self.fork(&path, goes_on);
            after.push(no);
            path = yes;
        }
        narrow(&mut path, counter, (i64::MIN, i64::MAX - 1));
        for register in [counter, ITERATIONS] {
            let operands = [self.read(&mut path, register), Held::Constant(1)];
            let next = self.binary(&mut path, Binary::Add, operands, location);
            self.write(&mut path, register, next);
        }
        let operands = [Held::Constant(MOST_ITERATIONS.into()), self.read(&mut path, ITERATIONS)];
        let is_too_many = folded(Binary::AtMost, operands[0], operands[1])
            .unwrap_or_else(|| self.compare(&path, IntCC::SignedLessThanOrEqual, operands));
        self.refuse(&mut path, is_too_many, location, FaultCause::TooManyIterations);
        let Some((block, carried)) = &inner.header else { return Some(path) };
        self.go_round(&mut path, *block, carried);
        None
    }

    fn go_round(&mut self, path: &mut Path, header: Block, carried: &[Register]) {
        let argument = |register: &Register| {
            let held = self.read(path, *register);
            BlockArg::Value(self.bits(path.block, held))
        };
        let arguments: Vec<BlockArg> = carried.iter().map(argument).collect();
        self.at(path.block).ins().jump(header, &arguments);
    }
}

fn narrow(path: &mut Path, register: Register, range: (i64, i64)) {
    path.registers.entry(register).and_modify(|held| *held = held.narrowed(range));
}
