//! Runs compiled code. Sampling and enumeration share it, and differ only in their source of chance.

use std::slice::Iter;

use super::random::{RandomSource, draw};
use super::registers::{FEW_REGISTERS, Registers};
use crate::compile::compute::finite;
use crate::compile::op::Op;
use crate::compile::register::{Register, real};
use crate::compile::{Fault, FaultCause, Program, Show};
use crate::diagnostic::{Diagnostic, counted};
use crate::interface::{Action, Reading};

/// How often the loops of one routine may go round. Every loop is bounded, but a bound may be astronomical.
pub(super) const MOST_ITERATIONS: u32 = 20_000_000;

/// A column and a row, and the register values of a mark and its colour.
type Shown = ([i64; 2], i64, Option<i64>);

pub(super) struct Machine<'p> {
    program: &'p Program,
    registers: Vec<i64>,
    /// The value of `last_action` after each action.
    action_words: Vec<i64>,
    /// What the last step paid, and whether it ended the episode.
    pub reward: f64,
    pub ended: bool,
    /// For each of the outline's marks, whether it has happened.
    pub marks: Vec<bool>,
    /// How many times loops have gone round, in all.
    pub iterations: u64,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut registers = program.pool.registers.clone();
        registers.resize(registers.len().max(FEW_REGISTERS), 0);
        Self {
            program,
            registers,
            action_words: program.interface.actions.iter().map(|action| program.pool.word(&action.name)).collect(),
            reward: 0.0,
            ended: false,
            marks: vec![false; program.outline.marks.len()],
            iterations: 0,
        }
    }

    pub fn state(&mut self) -> &mut [i64] {
        &mut self.registers[self.program.state.clone()]
    }

    pub fn get(&self, register: Register) -> i64 {
        self.registers[register as usize]
    }

    pub fn set(&mut self, register: Register, value: i64) {
        self.registers[register as usize] = value;
    }

    #[inline]
    pub fn set_last_action(&mut self, action: Option<Action>) {
        let register = self.program.last_action as usize;
        self.registers[register] =
            action.map_or(self.program.pool.registers[register], |action| self.action_words[action]);
    }

    /// Takes an action or, without one, starts an episode.
    #[inline(always)]
    pub fn advance(&mut self, action: Option<Action>, random: &mut impl RandomSource) -> Result<(), Fault> {
        let [own, after] = self.prepare(action);
        self.run(own, random)?;
        self.run(after, random)
    }

    /// Begins a step, and gives the two routines that make it up.
    #[inline(always)]
    pub fn prepare(&mut self, action: Option<Action>) -> [&'p [Op]; 2] {
        (self.reward, self.ended) = (0.0, false);
        self.set_last_action(action);
        self.program.routines_of(action)
    }

    #[inline(always)]
    pub fn sense(&mut self, sensor: usize, random: &mut impl RandomSource) -> Result<Reading, Fault> {
        let sensor = &self.program.sensors[sensor];
        self.run(&sensor.code, random)?;
        Ok(self.registers[sensor.reading as usize])
    }

    /// `None` where the task does not say what success is.
    pub fn succeeded(&mut self, random: &mut impl RandomSource) -> Result<Option<bool>, Fault> {
        let Some((code, holds)) = &self.program.success else { return Ok(None) };
        self.run(code, random)?;
        Ok(Some(self.registers[*holds as usize] != 0))
    }

    /// What a `show` draws, if its condition holds.
    pub fn shown(&mut self, show: &Show, random: &mut impl RandomSource) -> Result<Option<Shown>, Fault> {
        if let Some((code, holds)) = &show.condition {
            self.run(code, random)?;
            if self.registers[*holds as usize] == 0 {
                return Ok(None);
            }
        }
        self.run(&show.code, random)?;
        let value = |register: Register| self.registers[register as usize];
        Ok(Some((show.place.map(value), value(show.mark.0), show.colour.map(value))))
    }

    #[inline(always)]
    pub fn run(&mut self, code: &[Op], random: &mut impl RandomSource) -> Result<(), Fault> {
        match self.registers.len() {
            _ if code.is_empty() => Ok(()),
            FEW_REGISTERS => self.execute::<true>(code, random),
            _ => self.execute::<false>(code, random),
        }
    }

    /// Each arm stores its own result. A shared ending would take twice the instructions.
    #[inline(never)]
    fn execute<const FEW: bool>(&mut self, code: &[Op], random: &mut impl RandomSource) -> Result<(), Fault> {
        let mut file = Registers::<FEW>(if FEW { &mut self.registers[..FEW_REGISTERS] } else { &mut self.registers });
        let lookups = &self.program.pool.lookups;
        let (mut ahead, mut iterations) = (code[random.begins_at()..].iter(), 0);
        while let Some(op) = ahead.next() {
            match *op {
                Op::Move { to, from } => file.set(to, file.get(from)),
                Op::Unary { function, to, from, location } => file.put(to, location, function.apply(file.get(from)))?,
                Op::Binary { function, to, left, right, location } => {
                    file.put(to, location, function.apply(file.get(left), file.get(right)))?;
                }
                // Without a negative zero among the registers, a sum cannot make one. Adding 0 rids a product of it.
                Op::Sum(ref of) => file.put_real(of, file.real(of.left) + file.real(of.right))?,
                Op::Difference(ref of) => file.put_real(of, file.real(of.left) - file.real(of.right))?,
                Op::Product(ref of) => file.put_real(of, file.real(of.left) * file.real(of.right) + 0.0)?,
                Op::Quotient(ref of) => {
                    let divisor = file.real(of.right);
                    file.put_real(of, file.real(of.left) / divisor + 0.0).map_err(|fault| match divisor {
                        0.0 => Fault { cause: FaultCause::DivisionByZero, ..fault },
                        _ => fault,
                    })?;
                }
                Op::AddProduct { base, product: ref of } => {
                    file.put_real(of, file.real(base) + file.real(of.left) * file.real(of.right))?;
                }
                Op::SubtractProduct { base, product: ref of } => {
                    file.put_real(of, file.real(base) - file.real(of.left) * file.real(of.right))?;
                }
                Op::RealLess(ref of) => file.set(of.to, (file.real(of.left) < file.real(of.right)).into()),
                Op::Load { to, base, offset, .. } => file.set(to, file.get(base + file.get(offset) as u32)),
                Op::Store { base, offset, from, .. } => file.set(base + file.get(offset) as u32, file.get(from)),
                Op::Position { to, from, lookup, location } => {
                    let value = file.get(from);
                    file.put(to, location, lookups[lookup as usize].position(value).ok_or(FaultCause::Outside(value)))?;
                }
                Op::Find { to, from, lookup, absent } => {
                    file.set(to, lookups[lookup as usize].position(file.get(from)).unwrap_or(absent.into()));
                }
                Op::Skip(count) => skip(&mut ahead, count as usize),
                Op::SkipIf { test, is, count } => skip_if((file.get(test) != 0) == is, count, &mut ahead),
                Op::SkipIfEqual { left, right, is, count } => {
                    skip_if((file.get(left) == file.get(right)) == is, count, &mut ahead);
                }
                Op::SkipIfLess { left, right, is, count } => {
                    skip_if((file.get(left) < file.get(right)) == is, count, &mut ahead);
                }
                Op::SkipBy(count) => skip(&mut ahead, file.get(count) as usize),
                Op::Repeat { counter, last, .. } if file.get(counter) >= file.get(last) => {}
                Op::Repeat { counter, back, location, .. } => {
                    (ahead, iterations) = (code[code.len() - ahead.len() - back as usize..].iter(), iterations + 1);
                    let counted = if iterations < MOST_ITERATIONS {
                        Ok(file.get(counter) + 1)
                    } else {
                        Err(FaultCause::TooManyIterations)
                    };
                    file.put(counter, location, counted)?;
                }
                Op::Leave(_) => {}
                Op::Coin { to, location, .. }
                | Op::Uniform { to, location, .. }
                | Op::Weighted { to, location, .. }
                | Op::Categorical { to, location, .. }
                | Op::Binomial { to, location, .. }
                | Op::Poisson { to, location, .. }
                | Op::Beta { to, location, .. }
                | Op::UniformReal { to, location, .. }
                | Op::Normal { to, location, .. } => {
                    if random.pauses_at(code.len() - ahead.len() - 1) {
                        break;
                    }
                    file.put(to, location, draw(op, |register| file.get(register), random))?;
                }
                Op::Reward { amount, mark, location } => {
                    self.marks[mark as usize] |= file.get(amount) != 0;
                    self.reward =
                        real(finite(self.reward + file.real(amount)).map_err(|cause| Fault { location, cause })?);
                }
                Op::End { test, mark } => {
                    self.marks[mark as usize] |= file.get(test) != 0;
                    self.ended |= file.get(test) != 0;
                }
                Op::Once { flag, location } => {
                    file.put(flag, location, if file.get(flag) == 0 { Ok(1) } else { Err(FaultCause::SecondArrow) })?;
                }
                Op::Fail(location) => return Err(Fault { location, cause: FaultCause::Static }),
            }
        }
        self.iterations += u64::from(iterations);
        Ok(())
    }
}

#[inline(always)]
fn skip(ahead: &mut Iter<'_, Op>, count: usize) {
    *ahead = ahead.as_slice().get(count..).unwrap_or_default().iter();
}

#[inline(always)]
fn skip_if(holds: bool, count: u32, ahead: &mut Iter<'_, Op>) {
    if holds {
        // Keeps this a branch. As a conditional move it would make the next instruction wait for the test.
        std::hint::cold_path();
        skip(ahead, count as usize);
    }
}

/// A fault, with the way to it: the first state if there is one yet, and the actions taken.
pub(super) fn explain(
    program: &Program,
    fault: Fault,
    start: Option<String>,
    actions: &[Action],
    lead: &str,
) -> Diagnostic {
    with_way_to_it(program, program.pool.explain(fault), start, actions, lead)
}

pub(super) fn with_way_to_it(
    program: &Program,
    error: Diagnostic,
    start: Option<String>,
    actions: &[Action],
    lead: &str,
) -> Diagnostic {
    let Some(start) = start else { return error.help("this happens while the first state is drawn") };
    let start = if start.len() > 200 { String::new() } else { format!(" from {start}") };
    if actions.is_empty() {
        return error.help(format!("this happens at the very start of an episode{start}"));
    }
    let runs = actions.chunk_by(|a, b| a == b).map(|run| match (&program.interface.actions[run[0]].name, run.len()) {
        (name, times @ ..=3) => vec![&**name; times].join(", "),
        (name, times) => format!("{name} ({times} times)"),
    });
    let mut runs: Vec<String> = runs.collect();
    if runs.len() > 60 {
        runs.splice(30..runs.len() - 30, ["…".to_owned()]);
    }
    error.help(format!("{lead}{start}, in {}: {}", counted(actions.len(), "step"), runs.join(", ")))
}
