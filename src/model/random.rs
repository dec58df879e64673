//! The instructions that draw, and what they draw from.

use crate::compile::FaultCause;
use crate::compile::compute::{finite, leftover, probability};
use crate::compile::op::Op;
use crate::compile::register::{Register, real};
use crate::random::Stream;

pub(super) trait RandomSource {
    fn coin(&mut self, probability: f64) -> bool;
    fn below(&mut self, count: usize) -> usize;
    /// The weights sum to 1.
    fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize;
    fn unit(&mut self) -> f64;
    fn normal(&mut self) -> f64;
}

impl RandomSource for Stream {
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
pub(super) fn draw(op: &Op, registers: &[i64], random: &mut impl RandomSource) -> Result<i64, FaultCause> {
    let read = |register: Register| registers[register as usize];
    match *op {
        Op::Coin { probability: odds, .. } => probability(real(read(odds))).map(|odds| random.coin(odds).into()),
        Op::Uniform { least, most, .. } => uniform(read(least), read(most), random),
        Op::Weighted { first, count, rest, .. } => {
            let weights = registers[first as usize..][..count as usize].iter().map(|weight| real(*weight));
            let checked = weights.clone().map(|weight| probability(weight).unwrap_or(0.0));
            leftover(weights, rest).map(|left| random.weighted(checked.chain([left])) as i64)
        }
        Op::UniformReal { least, most, .. } => match (real(read(least)), real(read(most))) {
            (least, most) if least <= most => finite(least + (most - least) * random.unit()),
            _ => Err(FaultCause::NothingToDraw),
        },
        Op::Normal { mean, deviation, .. } => match real(read(deviation)) {
            deviation if deviation < 0.0 => Err(FaultCause::NegativeDeviation(deviation)),
            deviation => finite(real(read(mean)) + deviation * random.normal()),
        },
        _ => unreachable!("only an instruction that draws comes here"),
    }
}

fn uniform(least: i64, most: i64, random: &mut impl RandomSource) -> Result<i64, FaultCause> {
    if least > most {
        return Err(FaultCause::NothingToDraw);
    }
    let count =
        usize::try_from(most.abs_diff(least)).ok().and_then(|gap| gap.checked_add(1)).ok_or(FaultCause::Overflow)?;
    Ok(least.wrapping_add(random.below(count) as i64))
}
