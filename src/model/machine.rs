//! Runs compiled code. Sampling and enumeration share it, and differ only in their source of chance.

use std::slice::Iter;

use super::chance::{Chance, draw};
use super::registers::{FEW_REGISTERS, Registers};
use crate::compile::compute::finite;
use crate::compile::op::Op;
use crate::compile::register::real;
use crate::compile::{Fault, Program, Trouble};
use crate::diagnostic::{Diagnostic, counted};
use crate::interface::{Action, Reading};

/// How often the loops of one routine may go round. Every loop is bounded, but a bound may be astronomical.
const MOST_ROUNDS: u32 = 20_000_000;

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
    pub rounds: u64,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut registers = program.store.registers.clone();
        registers.resize(registers.len().max(FEW_REGISTERS), 0);
        Self {
            program,
            registers,
            action_words: program.interface.actions.iter().map(|action| program.store.word(&action.name)).collect(),
            reward: 0.0,
            ended: false,
            marks: vec![false; program.outline.marks.len()],
            rounds: 0,
        }
    }

    pub fn state(&mut self) -> &mut [i64] {
        &mut self.registers[self.program.state.clone()]
    }

    #[inline]
    pub fn set_last_action(&mut self, action: Option<Action>) {
        let register = self.program.last_action as usize;
        self.registers[register] =
            action.map_or(self.program.store.registers[register], |action| self.action_words[action]);
    }

    /// Takes an action or, without one, starts an episode.
    #[inline(always)]
    pub fn advance(&mut self, action: Option<Action>, chance: &mut impl Chance) -> Result<(), Fault> {
        let program = self.program;
        (self.reward, self.ended) = (0.0, false);
        self.set_last_action(action);
        self.run(action.map_or(&program.start, |action| &program.actions[action]), chance)?;
        let overt = action.is_some_and(|action| !program.interface.actions[action].perceptual);
        self.run(if overt { &program.after_overt } else { &program.settle }, chance)
    }

    #[inline(always)]
    pub fn sense(&mut self, sensor: usize, chance: &mut impl Chance) -> Result<Reading, Fault> {
        let sensor = &self.program.sensors[sensor];
        self.run(&sensor.code, chance)?;
        Ok(self.registers[sensor.reading as usize])
    }

    /// `None` where the task does not say what success is.
    pub fn succeeded(&mut self, chance: &mut impl Chance) -> Result<Option<bool>, Fault> {
        let Some((code, holds)) = &self.program.success else { return Ok(None) };
        self.run(code, chance)?;
        Ok(Some(self.registers[*holds as usize] != 0))
    }

    #[inline(always)]
    fn run(&mut self, code: &[Op], chance: &mut impl Chance) -> Result<(), Fault> {
        match self.registers.len() {
            _ if code.is_empty() => Ok(()),
            FEW_REGISTERS => self.execute::<true>(code, chance),
            _ => self.execute::<false>(code, chance),
        }
    }

    /// Each arm stores its own result. A shared ending would take twice the instructions.
    #[inline(never)]
    fn execute<const FEW: bool>(&mut self, code: &[Op], chance: &mut impl Chance) -> Result<(), Fault> {
        let mut file = Registers::<FEW>(if FEW { &mut self.registers[..FEW_REGISTERS] } else { &mut self.registers });
        let lookups = &self.program.store.lookups;
        let (mut ahead, mut rounds) = (code.iter(), 0);
        while let Some(op) = ahead.next() {
            match *op {
                Op::Move { to, from } => file.set(to, file.get(from)),
                Op::Unary { function, to, from, site } => file.put(to, site, function.apply(file.get(from)))?,
                Op::Binary { function, to, left, right, site } => {
                    file.put(to, site, function.apply(file.get(left), file.get(right)))?;
                }
                // Without a negative zero among the registers, a sum cannot make one. Adding 0 rids a product of it.
                Op::Sum(ref of) => file.put_real(of, file.real(of.left) + file.real(of.right))?,
                Op::Difference(ref of) => file.put_real(of, file.real(of.left) - file.real(of.right))?,
                Op::Product(ref of) => file.put_real(of, file.real(of.left) * file.real(of.right) + 0.0)?,
                Op::Quotient(ref of) => {
                    let divisor = file.real(of.right);
                    file.put_real(of, file.real(of.left) / divisor + 0.0).map_err(|fault| match divisor {
                        0.0 => Fault { trouble: Trouble::DivisionByZero, ..fault },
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
                Op::Load { to, base, offset } => file.set(to, file.get(base + file.get(offset) as u32)),
                Op::Store { base, offset, from } => file.set(base + file.get(offset) as u32, file.get(from)),
                Op::Position { to, from, lookup, site } => {
                    let value = file.get(from);
                    file.put(to, site, lookups[lookup as usize].position(value).ok_or(Trouble::Outside(value)))?;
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
                Op::Repeat { counter, back, site, .. } => {
                    (ahead, rounds) = (code[code.len() - ahead.len() - back as usize..].iter(), rounds + 1);
                    let counted =
                        if rounds < MOST_ROUNDS { Ok(file.get(counter) + 1) } else { Err(Trouble::TooManyRounds) };
                    file.put(counter, site, counted)?;
                }
                Op::Leave(_) => {}
                Op::Coin { to, site, .. }
                | Op::Uniform { to, site, .. }
                | Op::Weighted { to, site, .. }
                | Op::UniformReal { to, site, .. }
                | Op::Normal { to, site, .. } => file.put(to, site, draw(op, file.0, chance))?,
                Op::Reward { amount, mark, site } => {
                    self.marks[mark as usize] |= file.get(amount) != 0;
                    self.reward =
                        real(finite(self.reward + file.real(amount)).map_err(|trouble| Fault { site, trouble })?);
                }
                Op::End { test, mark } => {
                    self.marks[mark as usize] |= file.get(test) != 0;
                    self.ended |= file.get(test) != 0;
                }
                Op::Once { flag, site } => {
                    file.put(flag, site, if file.get(flag) == 0 { Ok(1) } else { Err(Trouble::SecondArrow) })?;
                }
                Op::Fail(site) => return Err(Fault { site, trouble: Trouble::Foreseen }),
            }
        }
        self.rounds += u64::from(rounds);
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
    let error = program.store.explain(fault);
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
