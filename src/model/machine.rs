//! Runs compiled code. Sampling and enumeration share it, and differ only in their source of chance.

use crate::compile::compute::{finite, leftover, probability};
use crate::compile::op::{Op, real};
use crate::compile::{Fault, Program, Trouble};
use crate::diagnostic::{Diagnostic, counted};
use crate::interface::{Action, Reading};
use crate::random::Stream;

/// How often the loops of one routine may go round. Every loop is bounded, but a bound may be astronomical.
const MOST_ROUNDS: u32 = 20_000_000;

pub(super) trait Chance {
    fn coin(&mut self, probability: f64) -> bool;
    fn below(&mut self, count: usize) -> usize;
    /// The weights sum to 1.
    fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize;
    fn unit(&mut self) -> f64;
    fn normal(&mut self) -> f64;
}

impl Chance for Stream {
    fn coin(&mut self, probability: f64) -> bool {
        self.coin(probability)
    }

    fn below(&mut self, count: usize) -> usize {
        self.below(count)
    }

    fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize {
        self.weighted(weights, 1.0)
    }

    fn unit(&mut self) -> f64 {
        self.unit()
    }

    fn normal(&mut self) -> f64 {
        self.normal()
    }
}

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
        Self {
            program,
            registers: program.store.registers.clone(),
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

    pub fn set_last_action(&mut self, action: Option<Action>) {
        let register = self.program.last_action as usize;
        self.registers[register] =
            action.map_or(self.program.store.registers[register], |action| self.action_words[action]);
    }

    /// Takes an action or, without one, starts an episode.
    pub fn advance(&mut self, action: Option<Action>, chance: &mut impl Chance) -> Result<(), Fault> {
        let program = self.program;
        (self.reward, self.ended) = (0.0, false);
        self.set_last_action(action);
        self.run(action.map_or(&program.start, |action| &program.actions[action]), chance)?;
        let overt = action.is_some_and(|action| !program.interface.actions[action].perceptual);
        self.run(if overt { &program.after_overt } else { &program.settle }, chance)
    }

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

    fn run(&mut self, code: &[Op], chance: &mut impl Chance) -> Result<(), Fault> {
        let registers = &mut self.registers[..];
        let lookups = &self.program.store.lookups;
        let (mut next, mut rounds) = (0, 0);
        while let Some(op) = code.get(next) {
            next += 1;
            let read = |register: u32| registers[register as usize];
            let (to, site, result) = match *op {
                Op::Move { to, from } => (to, 0, Ok(read(from))),
                Op::Unary { function, to, from, site } => (to, site, function.apply(read(from))),
                Op::Binary { function, to, left, right, site } => (to, site, function.apply(read(left), read(right))),
                Op::Load { to, base, offset } => (to, 0, Ok(read(base + read(offset) as u32))),
                Op::Store { base, offset, from } => (base + read(offset) as u32, 0, Ok(read(from))),
                Op::Position { to, from, lookup, site } => {
                    (to, site, lookups[lookup as usize].position(read(from)).ok_or(Trouble::Outside(read(from))))
                }
                Op::Find { to, from, lookup, absent } => {
                    (to, 0, Ok(lookups[lookup as usize].position(read(from)).unwrap_or(absent.into())))
                }
                Op::Skip(count) => {
                    next += count as usize;
                    continue;
                }
                Op::SkipIf { test, is, count } => {
                    if (read(test) != 0) == is {
                        next += count as usize;
                    }
                    continue;
                }
                Op::SkipBy(count) => {
                    next += read(count) as usize;
                    continue;
                }
                Op::Repeat { counter, last, .. } if read(counter) >= read(last) => continue,
                Op::Repeat { counter, back, site, .. } => {
                    (next, rounds) = (next - back as usize, rounds + 1);
                    (
                        counter,
                        site,
                        if rounds < MOST_ROUNDS { Ok(read(counter) + 1) } else { Err(Trouble::TooManyRounds) },
                    )
                }
                Op::Leave(_) => continue,
                Op::Coin { to, probability: odds, site } => {
                    (to, site, probability(real(read(odds))).map(|odds| chance.coin(odds).into()))
                }
                Op::Uniform { to, least, most, site } => (to, site, uniform(read(least), read(most), chance)),
                Op::Weighted { to, first, count, rest, site } => {
                    let weights = registers[first as usize..][..count as usize].iter().map(|weight| real(*weight));
                    let checked = weights.clone().map(|weight| probability(weight).unwrap_or(0.0));
                    (to, site, leftover(weights, rest).map(|left| chance.weighted(checked.chain([left])) as i64))
                }
                Op::UniformReal { to, least, most, site } => {
                    let (least, most) = (real(read(least)), real(read(most)));
                    (
                        to,
                        site,
                        if least <= most {
                            finite(least + (most - least) * chance.unit())
                        } else {
                            Err(Trouble::NothingToDraw)
                        },
                    )
                }
                Op::Normal { to, mean, deviation, site } => match real(read(deviation)) {
                    deviation if deviation < 0.0 => (to, site, Err(Trouble::NegativeDeviation(deviation))),
                    deviation => (to, site, finite(real(read(mean)) + deviation * chance.normal())),
                },
                Op::Reward { amount, mark, site } => {
                    self.marks[mark as usize] |= read(amount) != 0;
                    self.reward =
                        real(finite(self.reward + real(read(amount))).map_err(|trouble| Fault { site, trouble })?);
                    continue;
                }
                Op::End { test, mark } => {
                    self.marks[mark as usize] |= read(test) != 0;
                    self.ended |= read(test) != 0;
                    continue;
                }
                Op::Once { flag, site } => {
                    (flag, site, if read(flag) == 0 { Ok(1) } else { Err(Trouble::SecondArrow) })
                }
                Op::Fail(site) => return Err(Fault { site, trouble: Trouble::Foreseen }),
            };
            registers[to as usize] = result.map_err(|trouble| Fault { site, trouble })?;
        }
        self.rounds += u64::from(rounds);
        Ok(())
    }
}

fn uniform(least: i64, most: i64, chance: &mut impl Chance) -> Result<i64, Trouble> {
    if least > most {
        return Err(Trouble::NothingToDraw);
    }
    let count =
        usize::try_from(most.abs_diff(least)).ok().and_then(|gap| gap.checked_add(1)).ok_or(Trouble::Overflow)?;
    Ok(least.wrapping_add(chance.below(count) as i64))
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
