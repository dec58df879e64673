//! One random path through the draws of a step. Each possible branch of a draw is as likely as any other.

use crate::compile::counts::Counts;
use crate::model::random::RandomSource;
use crate::random::Stream;

pub(super) struct RandomPath<'s> {
    stream: &'s mut Stream,
    /// How many paths there would be if all branched as this one has.
    pub paths: usize,
}

impl<'s> RandomPath<'s> {
    pub fn new(stream: &'s mut Stream) -> Self {
        Self { stream, paths: 1 }
    }
}

impl RandomSource for RandomPath<'_> {
    fn coin(&mut self, probability: f64) -> bool {
        if probability == 0.0 || probability == 1.0 {
            return probability == 1.0;
        }
        self.paths = self.paths.saturating_mul(2);
        self.stream.coin(0.5)
    }

    fn below(&mut self, count: usize) -> usize {
        self.paths = self.paths.saturating_mul(count);
        self.stream.below(count)
    }

    fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize {
        let possible = weights.clone().filter(|weight| *weight > 0.0).count();
        self.paths = self.paths.saturating_mul(possible);
        self.stream.weighted(weights.map(|weight| f64::from(weight > 0.0)), possible as f64)
    }

    fn count(&mut self, counts: Counts) -> i64 {
        let (least, most) = counts.support().into_inner();
        least + self.below((most - least + 1) as usize) as i64
    }

    fn unit(&mut self) -> f64 {
        self.stream.unit()
    }

    fn normal(&mut self) -> f64 {
        self.stream.normal()
    }
}
