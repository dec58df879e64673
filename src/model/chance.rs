//! The instructions that draw, and what they draw from.

use crate::compile::Trouble;
use crate::compile::compute::{finite, leftover, probability};
use crate::compile::op::Op;
use crate::compile::register::{Register, real};
use crate::random::Stream;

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

#[inline(never)]
pub(super) fn draw(op: &Op, registers: &[i64], chance: &mut impl Chance) -> Result<i64, Trouble> {
    let read = |register: Register| registers[register as usize];
    match *op {
        Op::Coin { probability: odds, .. } => probability(real(read(odds))).map(|odds| chance.coin(odds).into()),
        Op::Uniform { least, most, .. } => uniform(read(least), read(most), chance),
        Op::Weighted { first, count, rest, .. } => {
            let weights = registers[first as usize..][..count as usize].iter().map(|weight| real(*weight));
            let checked = weights.clone().map(|weight| probability(weight).unwrap_or(0.0));
            leftover(weights, rest).map(|left| chance.weighted(checked.chain([left])) as i64)
        }
        Op::UniformReal { least, most, .. } => match (real(read(least)), real(read(most))) {
            (least, most) if least <= most => finite(least + (most - least) * chance.unit()),
            _ => Err(Trouble::NothingToDraw),
        },
        Op::Normal { mean, deviation, .. } => match real(read(deviation)) {
            deviation if deviation < 0.0 => Err(Trouble::NegativeDeviation(deviation)),
            deviation => finite(real(read(mean)) + deviation * chance.normal()),
        },
        _ => unreachable!("only an instruction that draws comes here"),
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
