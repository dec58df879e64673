//! Which pieces of evidence predict what follows an action: the G-algorithm's statistics.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Experience, State};

/// Each side of a test needs this many samples, so that its mean is nearly normal.
const FEWEST_SAMPLES: f64 = 20.0;
/// Tests come each time the samples have grown by this factor, which keeps repeated looks few.
const GROWTH_BETWEEN_TESTS: f64 = 1.25;
/// Old samples hide a difference that has only now appeared, so a tally starts afresh at this size.
const MOST_SAMPLES: f64 = 20_000.0;

/// The count, and the sums and sums of squares of the immediate reward and of the discounted one.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sums: [f64; 2],
    squares: [f64; 2],
}

/// What followed one action in one state: in all, and for each value of each piece of evidence.
#[derive(Clone, Default)]
struct Tally {
    all: Moments,
    by_value: Vec<Moments>,
    /// The samples that `by_value` has yet to take in, and for each value a bit for each of those that had it.
    /// With hundreds of sensors the moments of all the tallies overflow the cache, and the bits do not.
    waiting: Vec<Moments>,
    marks: Vec<u32>,
    next_test: f64,
    /// The first sample. Measuring from it keeps the squares of large, nearly equal values accurate.
    origin: [f64; 2],
}

#[derive(Clone)]
pub(super) struct Relevance {
    /// Where each piece of evidence begins in a tally, and where the last ends.
    offsets: Vec<usize>,
    choices: usize,
    /// Whether one tally serves for all of a state's actions.
    pub pools_actions: bool,
    /// Whether it takes the larger of Student's standard error and Welch's, since rare rewards fool each alone.
    pub is_cautious: bool,
    /// The square of the critical value of t.
    threshold: f64,
    tallies: Vec<Tally>,
}

impl Relevance {
    /// `values` says how many values each piece of evidence has. `significance` is shared among a round's tests.
    pub fn new(values: impl Iterator<Item = usize>, choices: usize, significance: f64) -> Self {
        let offsets: Vec<usize> = [0]
            .into_iter()
            .chain(values.scan(0, |end, count| Some(*end + count).inspect(|next| *end = *next)))
            .collect();
        let tests: usize = offsets.windows(2).map(|ends| tested(ends[1] - ends[0])).sum();
        let tail = (significance / (4 * tests.max(1)) as f64).max(1e-15);
        let student =
            StudentsT::new(0.0, 1.0, 2.0 * FEWEST_SAMPLES - 2.0).expect("the degrees of freedom are positive");
        // statrs uses the platform's `exp`, whose last digits must not reach a result.
        let critical = (student.inverse_cdf(tail) * 1e3).round() / 1e3;
        Self {
            offsets,
            choices,
            pools_actions: false,
            is_cautious: true,
            threshold: critical * critical,
            tallies: Vec::new(),
        }
    }

    fn position(&self, state: State, choice: usize) -> usize {
        state as usize * self.choices + if self.pools_actions { 0 } else { choice }
    }

    /// Says whether it is time to test.
    pub fn record(&mut self, state: State, step: &Experience) -> bool {
        let (position, length) = (self.position(state, step.choice), self.offsets[self.offsets.len() - 1]);
        self.tallies.resize_with(self.tallies.len().max(position + 1), Tally::default);
        let tally = &mut self.tallies[position];
        if tally.by_value.is_empty() || tally.all.count >= MOST_SAMPLES {
            let (by_value, marks) = (vec![Moments::default(); length], vec![0; length]);
            let (next_test, origin) = (2.0 * FEWEST_SAMPLES, [step.reward, step.target]);
            *tally = Tally { by_value, marks, next_test, origin, ..Tally::default() };
        }
        let sums = [step.reward - tally.origin[0], step.target - tally.origin[1]];
        let sample = Moments { count: 1.0, sums, squares: sums.map(|sum| sum * sum) };
        tally.all.add(&sample, 1.0);
        let (mark, marks) = (1 << tally.waiting.len(), &mut tally.marks[..]);
        for (offset, reading) in self.offsets.iter().zip(&step.evidence) {
            marks[offset + *reading as usize] |= mark;
        }
        tally.waiting.push(sample);
        let is_due = tally.all.count >= tally.next_test;
        if is_due || tally.waiting.len() == u32::BITS as usize {
            tally.flush(&self.offsets);
        }
        tally.next_test *= if is_due { GROWTH_BETWEEN_TESTS } else { 1.0 };
        is_due
    }

    /// When it is time: the evidence with a value whose rewards differ from those of its others, each with its largest t².
    pub fn significant(&self, state: State, choice: usize) -> Vec<(usize, f64)> {
        let t_squared = |with: &Moments, without: &Moments, reward| with.t_squared(without, reward, self.is_cautious);
        self.measured(state, choice, t_squared).filter(|(_, power)| *power > self.threshold).collect()
    }

    /// The evidence that accounts for any of the spread in rewards, each with how much. The state's tallies then go.
    pub fn explanations(&mut self, state: State, choice: usize) -> Vec<(usize, f64)> {
        let position = self.position(state, choice);
        self.tallies[position].flush(&self.offsets);
        let found = self.measured(state, choice, Moments::explained).filter(|(_, power)| *power > 0.0).collect();
        self.tallies
            .iter_mut()
            .skip(state as usize * self.choices)
            .take(self.choices)
            .for_each(|tally| *tally = Tally::default());
        found
    }

    fn measured(
        &self,
        state: State,
        choice: usize,
        measure: impl Fn(&Moments, &Moments, usize) -> f64,
    ) -> impl Iterator<Item = (usize, f64)> {
        let tally = &self.tallies[self.position(state, choice)];
        let power = move |ends: &[usize]| {
            let contrasts = tally.by_value[ends[0]..][..tested(ends[1] - ends[0])].iter().flat_map(|with| {
                let mut without = tally.all;
                without.add(with, -1.0);
                [0, 1].map(|reward| measure(with, &without, reward))
            });
            contrasts.fold(0.0, f64::max)
        };
        self.offsets.windows(2).map(power).enumerate()
    }
}

impl Tally {
    fn flush(&mut self, offsets: &[usize]) {
        for value in offsets.windows(2).flat_map(|ends| ends[0]..ends[0] + tested(ends[1] - ends[0])) {
            let (mut moments, mut marks) = (self.by_value[value], self.marks[value]);
            while marks != 0 {
                moments.add(&self.waiting[marks.trailing_zeros() as usize], 1.0);
                marks &= marks - 1;
            }
            self.by_value[value] = moments;
        }
        self.waiting.clear();
        self.marks.fill(0);
    }
}

/// Each value is set against the rest, which for two values is one contrast.
fn tested(values: usize) -> usize {
    if values <= 2 { values / 2 } else { values }
}

impl Moments {
    #[inline(always)]
    fn add(&mut self, other: &Self, sign: f64) {
        self.count += sign * other.count;
        for reward in 0..2 {
            self.sums[reward] += sign * other.sums[reward];
            self.squares[reward] += sign * other.squares[reward];
        }
    }

    fn gap(&self, other: &Self, reward: usize) -> f64 {
        self.sums[reward] / self.count - other.sums[reward] / other.count
    }

    fn scatter(&self, reward: usize) -> f64 {
        (self.squares[reward] - self.sums[reward] * self.sums[reward] / self.count).max(0.0)
    }

    /// The sum of squares between the two groups.
    fn explained(&self, other: &Self, reward: usize) -> f64 {
        let gap = self.gap(other, reward);
        if self.count.min(other.count) < 1.0 {
            0.0
        } else {
            gap * gap * self.count * other.count / (self.count + other.count)
        }
    }

    fn t_squared(&self, other: &Self, reward: usize, is_cautious: bool) -> f64 {
        let (gap, [n, m], [ours, theirs]) =
            (self.gap(other, reward), [self.count, other.count], [self.scatter(reward), other.scatter(reward)]);
        if n.min(m) < FEWEST_SAMPLES || gap * gap <= 1e-18 * (self.squares[reward] + other.squares[reward]) {
            return 0.0;
        }
        let student = (ours + theirs) / (n + m - 2.0) * (1.0 / n + 1.0 / m);
        let welch = if is_cautious { ours / (n * (n - 1.0)) + theirs / (m * (m - 1.0)) } else { 0.0 };
        gap * gap / student.max(welch).max(1e-12 * gap * gap)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Purpose, Stream};

    /// Feeds samples of a reward that depends on the evidence, and gives all that was ever found significant.
    fn found(values: &[usize], seed: u64, reward: impl Fn(&[i64], &mut Stream) -> f64) -> Vec<usize> {
        let (mut relevance, mut stream) =
            (Relevance::new(values.iter().copied(), 1, 0.0001), Stream::new(seed, Purpose::Search));
        let mut found = std::collections::BTreeSet::new();
        for _ in 0..2000 {
            let evidence: Vec<i64> = values.iter().map(|count| stream.below(*count) as i64).collect();
            let reward = reward(&evidence, &mut stream);
            if relevance.record(0, &Experience { evidence, reward, target: reward, ..Experience::default() }) {
                found.extend(relevance.significant(0, 0).into_iter().map(|(piece, _)| piece));
            }
        }
        found.into_iter().collect()
    }

    #[test]
    fn t_is_students_for_equal_groups() {
        // Twenty values a side, alternating between 0 and 2 and between 1 and 3: the gap is 1, and the variance 20/19.
        let group = |low: f64| Moments {
            count: 20.0,
            sums: [20.0 * (low + 1.0); 2],
            squares: [10.0 * (low * low + (low + 2.0) * (low + 2.0)); 2],
        };
        assert!((group(0.0).t_squared(&group(1.0), 0, true) - 1.0 / (20.0 / 19.0 * 0.1)).abs() < 1e-9);
    }

    #[test]
    fn students_t_pools_the_variances_of_unequal_groups() {
        // Twenty values of 0 and 2, against sixty of 2. The gap is 1, and the scatters are 20 and 0.
        let few = Moments { count: 20.0, sums: [20.0; 2], squares: [40.0; 2] };
        let many = Moments { count: 60.0, sums: [120.0; 2], squares: [240.0; 2] };
        assert!((few.t_squared(&many, 0, false) - 1.0 / (20.0 / 78.0 * (1.0 / 20.0 + 1.0 / 60.0))).abs() < 1e-9);
        assert!((few.t_squared(&many, 0, true) - 19.0).abs() < 1e-9);
    }

    #[test]
    fn it_finds_the_one_value_that_matters_among_noise() {
        let values = [[2; 50].as_slice(), &[5]].concat();
        assert_eq!(found(&values, 0, |evidence, stream| 1e9 + f64::from(evidence[50] == 3) + stream.normal()), [50]);
    }

    #[test]
    fn rare_rewards_raise_no_false_alarm() {
        assert!((0..20).all(|seed| found(&[2; 100], seed, |_, stream| 10.0 * f64::from(stream.coin(0.02))).is_empty()));
    }
}
