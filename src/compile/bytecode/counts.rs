//! The binomial and Poisson distributions.
//!
//! Probabilities are worked out as in Loader (2000), "Fast and accurate computation of binomial probabilities". A
//! difference of log factorials would lose a digit for each one in the count.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use super::compute::probability;
use super::fault::{FaultCause, LARGEST_COUNT};

/// An outcome that is less likely than this is taken to be impossible.
const NEGLIGIBLE: f64 = 1e-300;

/// A distribution over the integers from 0 to `most`.
#[derive(Clone, Copy)]
pub(crate) enum Counts {
    Binomial {
        trials: i64,
        chance: f64,
    },
    /// The tail falls on `most`.
    Poisson {
        mean: f64,
        most: i64,
    },
}

impl Counts {
    pub fn binomial(trials: i64, chance: f64) -> Result<Self, FaultCause> {
        if !(0..=LARGEST_COUNT).contains(&trials) {
            return Err(FaultCause::BadTrials(trials));
        }
        Ok(Self::Binomial { trials, chance: probability(chance)? })
    }

    pub fn poisson(mean: f64, most: i64) -> Result<Self, FaultCause> {
        match (0.0..=LARGEST_COUNT as f64).contains(&mean) {
            false => Err(FaultCause::BadMean(mean)),
            true if most < 0 => Err(FaultCause::NothingToDraw),
            true => Ok(Self::Poisson { mean, most }),
        }
    }

    /// A likely outcome, and the largest that needs a look: 50 standard deviations up, every probability is negligible.
    fn mode_and_most(self) -> (i64, i64) {
        match self {
            Self::Binomial { trials, chance } => ((((trials + 1) as f64 * chance) as i64).min(trials), trials),
            Self::Poisson { mean, most } => {
                ((mean as i64).min(most), most.min((mean + 50.0 * mean.sqrt()) as i64 + 500))
            }
        }
    }

    pub fn probability(self, count: i64) -> f64 {
        match self {
            Self::Binomial { trials, chance } if trials == 0 || chance == 0.0 || chance == 1.0 => {
                f64::from(count == trials * chance as i64)
            }
            Self::Binomial { trials, chance } => {
                let all = trials as f64;
                poisson(all * chance, count) / poisson(all, trials) * poisson(all * (1.0 - chance), trials - count)
            }
            Self::Poisson { mean, most } if mean == 0.0 || most == 0 => f64::from(count == 0),
            Self::Poisson { mean, most } if count < most => poisson(mean, count),
            // The smaller side is summed, so that a thin tail keeps its digits.
            Self::Poisson { mean, most } if most as f64 > mean => {
                series(poisson(mean, most), (most + 1..).map(|next| mean / next as f64))
            }
            Self::Poisson { mean, most } => {
                1.0 - series(poisson(mean, most - 1), (1..most).rev().map(|last| last as f64 / mean))
            }
        }
    }

    /// The outcomes that can happen.
    pub fn support(self) -> RangeInclusive<i64> {
        let (mode, most) = self.mode_and_most();
        let is_possible = |count| self.probability(count) >= NEGLIGIBLE;
        let edge = |mut outside: i64| {
            let mut inside = if is_possible(outside) { outside } else { mode };
            while inside.abs_diff(outside) > 1 {
                let middle = inside.midpoint(outside);
                *if is_possible(middle) { &mut inside } else { &mut outside } = middle;
            }
            inside
        };
        edge(0)..=edge(most)
    }

    /// The outcome for a uniform number in `[0, 1)`. Likely outcomes are tried first, so that few are.
    pub fn invert(self, mut unit: f64) -> i64 {
        let (mode, most) = self.mode_and_most();
        let outward = (0..=most).flat_map(|distance| [mode - distance, mode + distance + 1]);
        let is_drawn = |count: &i64| {
            unit -= self.probability(*count);
            unit < 0.0
        };
        outward.filter(|count| (0..=most).contains(count)).find(is_drawn).unwrap_or(mode)
    }
}

fn poisson(mean: f64, count: i64) -> f64 {
    if count == 0 {
        return libm::exp(-mean);
    }
    let count = count as f64;
    let deviance = count * libm::log1p((count - mean) / mean) - (count - mean);
    libm::exp(-stirling_error(count) - deviance) / (TAU * count).sqrt()
}

/// What Stirling's formula leaves out of the log of a factorial.
fn stirling_error(count: f64) -> f64 {
    if count < 16.0 {
        return libm::lgamma(count + 1.0) - (count * libm::log(count) - count + 0.5 * libm::log(TAU * count));
    }
    let terms = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0];
    terms.iter().rev().fold(0.0, |rest, term| term + rest / (count * count)) / count
}

/// The sum of terms that shrink, each by its ratio to the one before.
fn series(first: f64, ratios: impl Iterator<Item = f64>) -> f64 {
    let terms = ratios.scan(first, |term, ratio| {
        *term *= ratio;
        Some(*term)
    });
    first + terms.take_while(|term| *term > first * 1e-20).sum::<f64>()
}
