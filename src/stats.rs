//! Summaries of a sample.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::random::Stream;

const RESAMPLES: usize = 2000;

pub(crate) fn mean(sample: &[f64]) -> f64 {
    sample.iter().sum::<f64>() / sample.len() as f64
}

pub(crate) fn median(sample: &[f64]) -> f64 {
    let mut sorted = sample.to_vec();
    sorted.sort_by(f64::total_cmp);
    f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}

/// The mean without the lowest and the highest quarter, each rounded down.
pub(crate) fn interquartile_mean(mut sample: Vec<f64>) -> f64 {
    sample.sort_unstable_by(f64::total_cmp);
    let quarter = sample.len() / 4;
    mean(&sample[quarter..sample.len() - quarter])
}

/// Draws from each stratum, with replacement, as many as it has.
pub(crate) fn resampled(strata: &[Vec<f64>], stream: &mut Stream) -> Vec<f64> {
    let draws = strata.iter().flat_map(|stratum| std::iter::repeat_n(stratum, stratum.len()));
    draws.map(|stratum| stratum[stream.below(stratum.len())]).collect()
}

/// The middle 95% of a statistic, each call of which resamples.
pub(crate) fn bootstrap_interval(statistic: impl FnMut() -> f64) -> [f64; 2] {
    let mut values: Vec<f64> = std::iter::repeat_with(statistic).take(RESAMPLES).collect();
    values.sort_unstable_by(f64::total_cmp);
    [values[RESAMPLES / 40], values[RESAMPLES - 1 - RESAMPLES / 40]]
}

/// The narrowest pair of order statistics that holds the median with a chance of at least 95%, whatever the distribution.
pub(crate) fn median_interval(sample: &[f64]) -> Option<[f64; 2]> {
    let (mut sorted, count) = (sample.to_vec(), sample.len());
    sorted.sort_by(f64::total_cmp);
    let ln_factorial = |number: usize| libm::lgamma(number as f64 + 1.0);
    let ln_ways = |below: usize| ln_factorial(count) - ln_factorial(below) - ln_factorial(count - below);
    let tails = (0..count).scan(0.0, |tail, below| {
        *tail += libm::exp(ln_ways(below) - count as f64 * std::f64::consts::LN_2);
        Some(*tail)
    });
    let outside = tails.take_while(|tail| *tail <= 0.025).count().checked_sub(1)?;
    Some([sorted[outside], sorted[count - 1 - outside]])
}

/// Welford's running mean, and the sum of squares about it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spread {
    pub count: f64,
    pub mean: f64,
    pub scatter: f64,
}

impl Spread {
    #[inline]
    pub fn add(&mut self, value: f64) {
        let gap = value - self.mean;
        self.count += 1.0;
        self.mean += gap / self.count;
        self.scatter += gap * (value - self.mean);
    }
}

/// The mean of a sample that is seen one value at a time, and how sure that mean is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub count: usize,
    sum: f64,
    spread: Spread,
}

impl Tally {
    pub fn add(&mut self, value: f64) {
        (self.count, self.sum) = (self.count + 1, self.sum + value);
        self.spread.add(value);
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// The sum of the values, and of their squares.
    pub fn sums(&self) -> [f64; 2] {
        [self.sum, self.spread.scatter + self.sum * self.spread.mean]
    }

    /// Of the mean. One value has none.
    pub fn standard_error(&self) -> Option<f64> {
        Some(self.squared_error().sqrt()).filter(|error| self.count > 1 && error.is_finite())
    }

    /// Half the width of Student's 95% interval for the mean. One value has none.
    pub fn margin(&self) -> Option<f64> {
        Some(student_quantile(self.freedom())? * self.squared_error().sqrt())
    }

    /// As `margin`, for the difference of two means, by Welch's method.
    pub fn margin_against(&self, other: &Self) -> Option<f64> {
        self.margin().and(other.margin())?;
        let [ours, theirs] = [self.squared_error(), other.squared_error()];
        let both = ours + theirs;
        let share = |part: f64| if both > 0.0 { part / both } else { 0.5 };
        let freedom = 1.0 / (share(ours).powi(2) / self.freedom() + share(theirs).powi(2) / other.freedom());
        Some(student_quantile(freedom)? * both.sqrt())
    }

    fn freedom(&self) -> f64 {
        self.count as f64 - 1.0
    }

    fn squared_error(&self) -> f64 {
        self.spread.scatter / self.freedom() / self.count as f64
    }
}

impl FromIterator<f64> for Tally {
    fn from_iter<I: IntoIterator<Item = f64>>(sample: I) -> Self {
        let mut tally = Self::default();
        sample.into_iter().for_each(|value| tally.add(value));
        tally
    }
}

pub(crate) fn student_quantile(freedom: f64) -> Option<f64> {
    // statrs uses the platform's `exp`, whose last digits must not reach a result.
    Some((StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.975) * 1e6).round() / 1e6)
}

/// The chance that one of `ours` exceeds one of `theirs`, with a tie as a half: Mann and Whitney's U, as a share.
pub(crate) fn chance_to_exceed(ours: &[f64], theirs: &[f64]) -> f64 {
    let mut sorted = theirs.to_vec();
    sorted.sort_by(f64::total_cmp);
    let halves =
        |value: &f64| sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value);
    ours.iter().map(halves).sum::<usize>() as f64 / (2 * ours.len() * theirs.len()) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margin_matches_the_t_table() {
        // t(0.975, 4) is 2.776, and the standard error is the root of 2.5 / 5.
        let margin_of_five = Tally::from_iter([1.0, 2.0, 3.0, 4.0, 5.0]).margin().unwrap();
        assert!((margin_of_five - 2.776 * 0.5f64.sqrt()).abs() < 1e-3);
        assert_eq!([1, 3].map(|count| Tally::from_iter(vec![0.1; count]).margin()), [None, Some(0.0)]);
    }

    #[test]
    fn welchs_margin_has_the_freedom_of_whichever_samples_vary() {
        let [spread, sure] = [[1.0, 2.0, 3.0, 4.0, 5.0], [7.0; 5]].map(Tally::from_iter);
        // t(0.975, 8) is 2.306, and the two squared errors sum to 1.
        assert!((spread.margin_against(&spread).unwrap() - 2.306).abs() < 1e-3);
        assert_eq!([spread.margin_against(&sure), sure.margin_against(&sure)], [spread.margin(), Some(0.0)]);
    }

    #[test]
    fn the_chance_to_exceed_counts_every_pair() {
        assert_eq!(chance_to_exceed(&[2.0, 5.0], &[3.0, 1.0, 2.0]), (1.5 + 3.0) / 6.0);
    }

    #[test]
    fn the_interquartile_mean_ignores_both_tails() {
        assert_eq!(interquartile_mean(vec![100.0, 4.0, 2.0, -50.0, 3.0, 7.0, 1.0, 8.0, 5.0]), 21.0 / 5.0);
    }

    #[test]
    fn the_bootstrap_sees_only_the_spread_within_strata() {
        // Each stratum has a variance of 1, so the mean of all 200 has a standard error of 1 / √200.
        let strata = [0.0, 1000.0].map(|centre| (0..100).map(|at| centre + [-1.0, 1.0][at % 2]).collect());
        let stream = &mut Stream::new(0, crate::random::Purpose::Search);
        let [low, high] = bootstrap_interval(|| mean(&resampled(&strata, stream)));
        let margin = 1.96 / 200f64.sqrt();
        assert!((500.0 - margin - low).abs() < 0.02 && (500.0 + margin - high).abs() < 0.02, "{low} to {high}");
    }

    #[test]
    fn the_interval_for_the_median_matches_the_sign_test_table() {
        let ranks = |count: u32| median_interval(&(1..=count).rev().map(f64::from).collect::<Vec<_>>());
        assert_eq!([5, 6, 20, 100].map(ranks), [None, Some([1.0, 6.0]), Some([6.0, 15.0]), Some([40.0, 61.0])]);
    }

    #[test]
    fn the_median_of_an_even_sample_is_between_the_middle_two() {
        assert_eq!(median(&[9.0, 1.0, 2.0, 4.0]), 3.0);
        assert_eq!(median(&[9.0, 1.0, 2.0]), 2.0);
    }
}
