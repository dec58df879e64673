//! The random numbers behind a first state, kept so that it can be drawn again with a few of them changed.

use crate::compile::counts::Counts;
use crate::model::random::RandomSource;
use crate::random::{Stream, UNIT_BITS, normal_of, pick_weighted, unit_of};

/// Plays numbers back, and draws more when they run out.
pub(super) struct Tape<'t> {
    pub numbers: &'t mut Vec<u64>,
    pub used: usize,
    pub stream: &'t mut Stream,
}

impl Tape<'_> {
    #[inline]
    fn next(&mut self) -> u64 {
        if self.used == self.numbers.len() {
            self.numbers.push(self.stream.bits());
        }
        self.used += 1;
        self.numbers[self.used - 1]
    }
}

impl RandomSource for Tape<'_> {
    fn coin(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.next()) * count as u128) >> 64) as usize
    }

    fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize {
        pick_weighted(weights, self.unit())
    }

    fn count(&mut self, counts: Counts) -> i64 {
        counts.invert(self.unit())
    }

    fn unit(&mut self) -> f64 {
        unit_of(self.next() >> (64 - UNIT_BITS))
    }

    fn normal(&mut self) -> f64 {
        normal_of([self.unit(), self.unit()])
    }
}
