//! Seeded random streams. The samplers are ours, so that an upgrade of `rand` cannot change a result.

use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

/// What a stream is for. Each purpose has its own, so that one cannot disturb another.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    TrainingWorld = 1,
    Learner = 2,
    EvaluationWorld = 3,
    EvaluationPolicy = 4,
    Search = 5,
    Weights = 6,
    Baseline = 7,
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Stream(Xoshiro256PlusPlus);

impl Stream {
    pub fn new(seed: u64, purpose: Purpose) -> Self {
        Self::numbered(seed, purpose, 0)
    }

    /// One of many streams with the same purpose, such as one for each evaluation.
    pub fn numbered(seed: u64, purpose: Purpose, number: u64) -> Self {
        let mix = |state: u64, part: u64| Xoshiro256PlusPlus::seed_from_u64(state).next_u64() ^ part;
        Self(Xoshiro256PlusPlus::seed_from_u64(mix(mix(seed, purpose as u64), number)))
    }

    /// A short-lived stream, from a seed that another has drawn.
    #[inline]
    pub fn seeded(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        unit_of(self.bits() >> (64 - UNIT_BITS))
    }

    #[inline]
    pub fn coin(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    /// Uniform in `0..count`, with a bias of at most `count / 2^64`.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// An index drawn in proportion to `weights`, which sum to `total`.
    #[inline]
    pub fn weighted(&mut self, weights: impl Iterator<Item = f64>, total: f64) -> usize {
        pick_weighted(weights, self.unit() * total)
    }

    /// By Fisher and Yates.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|place| items.swap(place, self.below(place + 1)));
    }

    pub fn normal(&mut self) -> f64 {
        normal_of([self.unit(), self.unit()])
    }
}

/// A standard normal from two uniform draws, by Box and Muller's transform.
#[inline]
pub(crate) fn normal_of([radius, angle]: [f64; 2]) -> f64 {
    (-2.0 * libm::log(1.0 - radius)).sqrt() * libm::cos(std::f64::consts::TAU * angle)
}

/// How many random bits a uniform real takes.
pub(crate) const UNIT_BITS: u32 = 53;

#[inline]
pub(crate) fn unit_of(numerator: u64) -> f64 {
    numerator as f64 / (1u64 << UNIT_BITS) as f64
}

/// The index whose weight covers a point, when the weights are laid end to end.
#[inline]
pub(crate) fn pick_weighted(weights: impl Iterator<Item = f64>, point: f64) -> usize {
    let (mut left, mut chosen) = (point, 0);
    for (index, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
        chosen = index;
        left -= weight;
        if left < 0.0 {
            break;
        }
    }
    chosen
}

/// Systematic sampling, with no chance in it: each item comes within 1 of its share of `count`.
pub(crate) fn evenly_drawn<T: Copy>(items: &[(T, f64)], count: usize) -> impl Iterator<Item = T> {
    let (mut total, mut drawn) = (0.0, 0);
    items.iter().enumerate().flat_map(move |(position, (item, chance))| {
        total += chance;
        let due =
            if position + 1 == items.len() { count } else { ((total * count as f64).round() as usize).min(count) };
        std::iter::repeat_n(*item, due - std::mem::replace(&mut drawn, due))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_is_xoshiro256_plus_plus() {
        let mut state = [0; 32];
        (0..4).for_each(|word| state[8 * word] = word as u8 + 1);
        // The first output is rotl(s0 + s3, 23) + s0.
        assert_eq!(Stream(Xoshiro256PlusPlus::from_seed(state)).bits(), (5 << 23) + 1);
    }

    #[test]
    fn seeds_purposes_and_numbers_give_different_streams() {
        let mut firsts = std::collections::HashSet::new();
        for seed in 0..20 {
            for number in 0..20 {
                for purpose in [Purpose::TrainingWorld, Purpose::Learner, Purpose::EvaluationWorld] {
                    assert!(firsts.insert(Stream::numbered(seed, purpose, number).bits()));
                }
            }
        }
    }

    #[test]
    fn normal_draws_have_the_right_moments() {
        let mut stream = Stream::new(0, Purpose::Search);
        let draws: Vec<f64> = (0..100_000).map(|_| stream.normal()).collect();
        let moment = |power| draws.iter().map(|draw| draw.powi(power)).sum::<f64>() / draws.len() as f64;
        assert!(moment(1).abs() < 0.02 && (moment(2) - 1.0).abs() < 0.02 && (moment(4) - 3.0).abs() < 0.15);
    }
}
