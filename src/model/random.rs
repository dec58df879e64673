//! The instructions that draw, and what they draw from.

use crate::compile::FaultCause;
use crate::compile::compute::{finite, leftover, probability, total_weight};
use crate::compile::counts::Counts;
use crate::compile::op::Op;
use crate::compile::register::{Register, real};
use crate::random::Stream;

pub(super) trait RandomSource {
    fn coin(&mut self, probability: f64) -> bool;
    fn below(&mut self, count: usize) -> usize;
    /// The weights sum to 1.
    fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize;
    fn count(&mut self, counts: Counts) -> i64;
    fn unit(&mut self) -> f64;
    fn normal(&mut self) -> f64;

    /// The instruction at which a run of some code begins.
    #[inline(always)]
    fn begins_at(&self) -> usize {
        0
    }

    /// Whether the run stops before the instruction at this place, which draws.
    #[inline(always)]
    fn pauses_at(&mut self, _: usize) -> bool {
        false
    }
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

    fn count(&mut self, counts: Counts) -> i64 {
        counts.invert(self.unit())
    }

    fn unit(&mut self) -> f64 {
        self.unit()
    }

    fn normal(&mut self) -> f64 {
        self.normal()
    }
}

#[inline(never)]
pub(super) fn draw(op: &Op, read: impl Fn(Register) -> i64, random: &mut impl RandomSource) -> Result<i64, FaultCause> {
    match *op {
        Op::Coin { probability: odds, .. } => probability(real(read(odds))).map(|odds| random.coin(odds).into()),
        Op::Uniform { least, most, .. } => uniform(read(least), read(most), random),
        Op::Weighted { first, count, rest, .. } => {
            let weights = (first..first + count).map(|weight| real(read(weight)));
            let checked = weights.clone().map(|weight| probability(weight).unwrap_or(0.0));
            leftover(weights, rest).map(|left| random.weighted(checked.chain([left])) as i64)
        }
        Op::Categorical { first, count, .. } => {
            let weights = (first..first + count).map(|weight| real(read(weight)));
            total_weight(weights.clone()).map(|total| random.weighted(weights.map(|weight| weight / total)) as i64)
        }
        Op::Binomial { trials, chance, .. } => {
            Counts::binomial(read(trials), real(read(chance))).map(|counts| random.count(counts))
        }
        Op::Poisson { mean, most, .. } => {
            Counts::poisson(real(read(mean)), read(most)).map(|counts| random.count(counts))
        }
        Op::Beta { shapes, .. } => beta(shapes.map(|shape| real(read(shape))), random),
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

fn beta(shapes: [f64; 2], random: &mut impl RandomSource) -> Result<i64, FaultCause> {
    if let Some(wrong) = shapes.into_iter().find(|shape| *shape <= 0.0) {
        return Err(FaultCause::BadShape(wrong));
    }
    let [ours, theirs] = shapes.map(|shape| log_of_gamma_draw(shape, random));
    finite(1.0 / (1.0 + libm::exp(theirs - ours)))
}

/// By Marsaglia and Tsang (2000), at the shape plus 1, and then scaled down. A small shape's draw would underflow.
fn log_of_gamma_draw(shape: f64, random: &mut impl RandomSource) -> f64 {
    let scale = shape + 2.0 / 3.0;
    loop {
        let (normal, unit) = (random.normal(), 1.0 - random.unit());
        let cube = libm::pow(1.0 + normal / (9.0 * scale).sqrt(), 3.0);
        if cube > 0.0 && libm::log(unit) <= 0.5 * normal * normal + scale * (1.0 - cube + libm::log(cube)) {
            return libm::log(scale) + libm::log(cube) + libm::log(1.0 - random.unit()) / shape;
        }
    }
}
