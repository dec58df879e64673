//! Runs code with some variables known and the rest hidden, to find what depends on what.
//!
//! It is a partial evaluator. Branches on known values are decided and loops written out, which leaves *residual* code
//! in which each instruction runs at most once. Both sides of any other branch are followed, and joined where they meet.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::compile::Program;
use crate::compile::compute::{Binary, Unary, probability};
use crate::compile::op::{Code, Op, Operands};
use crate::compile::operands::{jump_target, table_length};
use crate::compile::register::{Register, real};
use crate::model::backtracker::Backtracker;
use crate::model::random::draw;

/// Stand for what the interpreter keeps beside its registers.
pub(super) const REWARD: Register = Register::MAX;
pub(super) const ENDED: Register = Register::MAX - 1;

/// Something unknown. The first are the variables, by slot.
pub(super) type Term = usize;

#[derive(Clone, PartialEq)]
pub(super) enum Abstract {
    Known(i64),
    /// Sums are kept apart, since a reward may add up what independent variables pay.
    Sum(Rc<[Term]>),
}

impl Abstract {
    pub fn known(&self) -> Option<i64> {
        if let Self::Known(value) = self { Some(*value) } else { None }
    }

    pub fn terms(&self) -> &[Term] {
        if let Self::Sum(terms) = self { terms } else { &[] }
    }
}

#[derive(Clone, Default)]
struct Path {
    written: FxHashMap<Register, Abstract>,
    /// The undecided branches that it has passed, and that have not been joined yet.
    conditions: Vec<Term>,
}

pub(super) struct Evaluator<'p> {
    program: &'p Program,
    /// For each variable, its value if that is known.
    state: &'p [Option<i64>],
    /// `None` once every way has met a fault.
    path: Option<Path>,
    /// By the instruction that they wait at, each with the residual jump that leads there.
    waiting: BTreeMap<usize, Vec<(Path, usize)>>,
    pub residual: Code,
    /// For each term after the variables, those that it is made from.
    pub parents: Vec<Vec<Term>>,
    /// The term of each draw, with its place in the residual code.
    pub draws: Vec<(usize, Term)>,
    /// The draws whose results are seen, by their registers, and what chooses those.
    pub seen: &'p [Register],
    pub backtracker: Backtracker,
    /// What they came to. The residual code lacks them, so their registers must be set before it runs.
    pub chosen: Vec<(Register, i64)>,
    pub work_left: usize,
}

impl<'p> Evaluator<'p> {
    pub fn new(
        program: &'p Program,
        state: &'p [Option<i64>],
        last_action: i64,
        seen: &'p [Register],
        work_left: usize,
    ) -> Self {
        let first = [(program.last_action, last_action), (REWARD, 0), (ENDED, 0)];
        let written = first.into_iter().map(|(register, value)| (register, Abstract::Known(value))).collect();
        let (path, (waiting, residual, parents, draws, backtracker, chosen)) =
            (Some(Path { written, ..Path::default() }), Default::default());
        Self { program, state, path, waiting, residual, parents, draws, seen, backtracker, chosen, work_left }
    }

    pub fn has_faulted(&self) -> bool {
        self.path.is_none()
    }

    pub fn get(&self, register: Register) -> Abstract {
        self.read(self.path.as_ref(), register)
    }

    fn read(&self, path: Option<&Path>, register: Register) -> Abstract {
        let slot = (register as usize).wrapping_sub(self.program.state.start);
        path.and_then(|path| path.written.get(&register)).cloned().unwrap_or_else(|| match self.state.get(slot) {
            Some(None) => Abstract::Sum([slot].into()),
            Some(Some(value)) => Abstract::Known(*value),
            None => Abstract::Known(self.program.pool.registers.get(register as usize).copied().unwrap_or(0)),
        })
    }

    fn set(&mut self, register: Register, value: Abstract) {
        self.path.iter_mut().for_each(|path| _ = path.written.insert(register, value.clone()));
    }

    fn term(&mut self, parents: Vec<Term>) -> Term {
        self.work_left = self.work_left.saturating_sub(parents.len());
        self.parents.push(parents);
        self.state.len() + self.parents.len() - 1
    }

    fn made_from(&mut self, values: &[Abstract]) -> Abstract {
        Abstract::Sum([self.term(values.iter().flat_map(Abstract::terms).copied().collect())].into())
    }

    /// Gives nothing if the work runs out, or if the length of a loop is unknown.
    pub fn run(&mut self, code: &[Op]) -> Option<()> {
        let mut at = 0;
        loop {
            if self.path.is_none() {
                let Some((next, _)) = self.waiting.first_key_value() else { return Some(()) };
                at = *next;
            }
            if let Some(arrivals) = self.waiting.remove(&at) {
                self.join(arrivals);
            }
            let Some(op) = code.get(at) else { return Some(()) };
            self.work_left = self.work_left.checked_sub(4)?;
            let target = jump_target(code, at);
            at = match *op {
                Op::Repeat { counter, last, location, .. } => match [counter, last].map(|at| self.get(at).known()) {
                    [Some(count), Some(end)] if count < end => {
                        self.residual.push(Op::Repeat { counter, last, back: 0, location });
                        self.set(counter, Abstract::Known(count + 1));
                        target?
                    }
                    [Some(_), Some(_)] => at + 1,
                    _ => return None,
                },
                Op::SkipBy(selector) => match self.get(selector) {
                    Abstract::Known(count) => at + 1 + count as usize,
                    unknown => {
                        self.fork(&[unknown]);
                        self.residual.push(*op);
                        for entry in at + 1..=at + table_length(code, at) {
                            self.wait(Op::Skip(0), jump_target(code, entry)?);
                        }
                        self.path = None;
                        at
                    }
                },
                _ if target.is_some() => self.branch(*op, at, target?),
                _ => {
                    self.residual.push(*op);
                    if self.compute(*op).is_none() {
                        self.path = None;
                    }
                    at + 1
                }
            };
        }
    }

    /// Gives where to go on.
    fn branch(&mut self, op: Op, at: usize, target: usize) -> usize {
        let operands = Vec::from_iter(op.inputs().into_iter().flatten().map(|register| self.get(register)));
        let Some(values) = operands.iter().map(Abstract::known).collect::<Option<Vec<i64>>>() else {
            self.fork(&operands);
            self.wait(op, target);
            return at + 1;
        };
        let jumps = match op {
            Op::SkipIf { is, .. } => (values[0] != 0) == is,
            Op::SkipIfEqual { is, .. } => (values[0] == values[1]) == is,
            Op::SkipIfLess { is, .. } => (values[0] < values[1]) == is,
            _ => true,
        };
        if jumps && self.waiting.range(..target).next().is_some() {
            self.wait(Op::Skip(0), target);
            self.path = None;
        }
        if jumps { target } else { at + 1 }
    }

    fn fork(&mut self, operands: &[Abstract]) {
        let condition = self.made_from(operands).terms()[0];
        self.path.iter_mut().for_each(|path| path.conditions.push(condition));
    }

    fn wait(&mut self, jump: Op, target: usize) {
        if let Some(path) = self.path.clone() {
            self.work_left = self.work_left.saturating_sub(path.written.len());
            self.waiting.entry(target).or_default().push((path, self.residual.len()));
            self.residual.push(jump);
        }
    }

    /// A register on which the paths differ comes to depend on the branches that parted them.
    fn join(&mut self, arrivals: Vec<(Path, usize)>) {
        let mut paths = Vec::from_iter(self.path.take());
        for (path, jump) in arrivals {
            let distance = (self.residual.len() - jump - 1) as u32;
            self.residual[jump].distance_mut().into_iter().for_each(|own| *own = distance);
            paths.push(path);
        }
        let mut conditions = Vec::from_iter(paths.iter().flat_map(|path| &path.conditions).copied());
        let mut registers = Vec::from_iter(paths.iter().flat_map(|path| path.written.keys()).copied());
        conditions.sort_unstable();
        conditions.dedup();
        registers.sort_unstable();
        registers.dedup();
        self.work_left = self.work_left.saturating_sub(4 * registers.len() * paths.len());
        let mut written = FxHashMap::default();
        for register in registers {
            let values = Vec::from_iter(paths.iter().map(|path| self.read(Some(path), register)));
            let first = values[0].terms();
            let shared = |value: &Abstract| value.terms().iter().zip(first).take_while(|(a, b)| a == b).count();
            let common = values.iter().map(shared).min().unwrap_or(0);
            let joined = if values.iter().all(|value| *value == values[0]) {
                values[0].clone()
            } else {
                let rest = values.iter().flat_map(|value| &value.terms()[common..]).chain(&conditions).copied();
                Abstract::Sum(first[..common].iter().copied().chain([self.term(rest.collect())]).collect())
            };
            written.insert(register, joined);
        }
        conditions.retain(|own| self.waiting.values().flatten().any(|(path, _)| path.conditions.contains(own)));
        self.path = Some(Path { written, conditions });
    }

    /// Gives nothing for a sure fault.
    fn compute(&mut self, op: Op) -> Option<()> {
        let lookups = &self.program.pool.lookups;
        let of = |this: &Self, Operands { left, right, .. }| [this.get(left), this.get(right)];
        let value = match op {
            Op::Move { from, .. } => self.get(from),
            Op::Unary { function, from, .. } => match self.get(from) {
                Abstract::Known(value) => Abstract::Known(function.apply(value).ok()?),
                sum if function == Unary::ToReal => sum,
                unknown => self.made_from(&[unknown]),
            },
            Op::Binary { function, left, right, .. } => self.binary(function, [self.get(left), self.get(right)])?,
            Op::Sum(operands) => self.binary(Binary::RealAdd, of(self, operands))?,
            Op::Difference(operands) => self.binary(Binary::RealSubtract, of(self, operands))?,
            Op::Product(operands) => self.binary(Binary::RealMultiply, of(self, operands))?,
            Op::Quotient(operands) => self.binary(Binary::RealDivide, of(self, operands))?,
            Op::RealLess(operands) => self.binary(Binary::RealLess, of(self, operands))?,
            Op::AddProduct { base, product } | Op::SubtractProduct { base, product } => {
                let function = if matches!(op, Op::AddProduct { .. }) { Binary::RealAdd } else { Binary::RealSubtract };
                let product = self.binary(Binary::RealMultiply, of(self, product))?;
                self.binary(function, [self.get(base), product])?
            }
            Op::Load { base, length, offset, .. } => match self.get(offset) {
                Abstract::Known(offset) => self.get(base + offset as Register),
                _ => self.made_from(&Vec::from_iter((base..base + length).chain([offset]).map(|at| self.get(at)))),
            },
            Op::Store { base, length, offset, from } => {
                match self.get(offset) {
                    Abstract::Known(offset) => self.set(base + offset as Register, self.get(from)),
                    _ => (base..base + length).for_each(|element| {
                        let value = self.made_from(&[element, offset, from].map(|at| self.get(at)));
                        self.set(element, value);
                    }),
                }
                return Some(());
            }
            Op::Position { from, lookup, .. } | Op::Find { from, lookup, .. } => match self.get(from) {
                Abstract::Known(value) => {
                    let absent = if let Op::Find { absent, .. } = op { Some(absent.into()) } else { None };
                    Abstract::Known(lookups[lookup as usize].position(value).or(absent)?)
                }
                unknown => self.made_from(&[unknown]),
            },
            Op::Reward { amount, .. } => {
                let total = self.binary(Binary::RealAdd, [self.get(REWARD), self.get(amount)])?;
                self.set(REWARD, total);
                return Some(());
            }
            Op::End { test, .. } => {
                let ended = self.binary(Binary::Max, [self.get(ENDED), self.get(test)])?;
                self.set(ENDED, ended);
                return Some(());
            }
            Op::Once { .. } => Abstract::Known(1),
            Op::Fail(_) => return None,
            _ => self.draw(op)?,
        };
        op.output().into_iter().for_each(|register| self.set(register, value.clone()));
        Some(())
    }

    fn draw(&mut self, op: Op) -> Option<Abstract> {
        let registers = op.inputs().into_iter().flatten().chain(op.weights().unwrap_or(0..0));
        let operands = Vec::from_iter(registers.map(|register| self.get(register)));
        if let (Op::Coin { .. }, [Abstract::Known(chance)]) = (op, &operands[..]) {
            let chance = probability(real(*chance)).ok()?;
            if chance == 0.0 || chance == 1.0 {
                return Some(Abstract::Known(chance as i64));
            }
        }
        // Under an undecided branch, or twice in one step, it would be more than one known value.
        let is_seen = |to: &Register| self.seen.contains(to) && self.chosen.iter().all(|(own, _)| own != to);
        let is_plain =
            self.path.as_ref()?.conditions.is_empty() && operands.iter().all(|operand| operand.known().is_some());
        if let Some(to) = op.output().filter(is_seen).filter(|_| is_plain && !op.draws_real()) {
            let mut backtracker = std::mem::take(&mut self.backtracker);
            let value = draw(&op, |register| self.get(register).known().unwrap_or(0), &mut backtracker);
            self.backtracker = backtracker;
            self.residual.pop();
            self.chosen.push((to, value.ok()?));
            return value.ok().map(Abstract::Known);
        }
        let drawn = self.made_from(&operands);
        self.draws.extend(op.draws().then(|| (self.residual.len() - 1, drawn.terms()[0])));
        Some(drawn)
    }

    fn binary(&mut self, function: Binary, operands: [Abstract; 2]) -> Option<Abstract> {
        use Binary::{Add, Multiply, RealAdd, RealDivide, RealMultiply, RealSubtract, Subtract};
        let terms = match (function, &operands) {
            (_, [Abstract::Known(left), Abstract::Known(right)]) => {
                return function.apply(*left, *right).ok().map(Abstract::Known);
            }
            (Add | RealAdd | Subtract | RealSubtract, [left, right]) => {
                let own = if left.known().is_some() { self.scaled(left) } else { left.terms().to_vec() };
                [own, self.scaled(right)].concat()
            }
            (Multiply | RealMultiply, [Abstract::Known(_), sum])
            | (Multiply | RealMultiply | RealDivide, [sum, Abstract::Known(_)]) => self.scaled(sum),
            _ => return Some(self.made_from(&operands)),
        };
        self.work_left = self.work_left.saturating_sub(terms.len() / 8);
        Some(Abstract::Sum(terms.into()))
    }

    /// New terms for a multiple of a value, so that equal terms always mean equal values.
    fn scaled(&mut self, value: &Abstract) -> Vec<Term> {
        match value {
            Abstract::Known(_) => vec![self.term(Vec::new())],
            Abstract::Sum(terms) => terms.iter().map(|term| self.term(vec![*term])).collect(),
        }
    }
}
