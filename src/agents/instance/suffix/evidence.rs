//! Tests whether the instances that give one answer to a question are worth something else than the rest.

use super::history::Answer;

/// An action's values are sorted into this many equal bands, and distributions are compared at their borders.
const BANDS: usize = 16;

/// An instance, as the tests see it.
#[derive(Clone, Copy)]
pub(super) struct Instance {
    pub place: u32,
    pub age: u32,
    pub q_value: f64,
}

/// The instances of one state that took one action.
pub(super) struct Banded {
    /// The place, age and band of each.
    members: Vec<[u32; 3]>,
    counts: [u32; BANDS],
    means: [f64; BANDS],
}

impl Banded {
    /// `None` where no two of them differ by more than the tolerance.
    pub fn new(instances: &[Instance], tolerance: f64) -> Option<Self> {
        let ends = (f64::INFINITY, f64::NEG_INFINITY);
        let (least, most) = instances
            .iter()
            .fold(ends, |(least, most), instance| (instance.q_value.min(least), instance.q_value.max(most)));
        (most - least > tolerance).then_some(())?;
        let (mut counts, mut sums, scale) = ([0; BANDS], [0.0; BANDS], BANDS as f64 / (most - least));
        let member = |instance: &Instance| {
            let band = (((instance.q_value - least) * scale) as usize).min(BANDS - 1);
            counts[band] += 1;
            sums[band] += instance.q_value;
            [instance.place, instance.age, band as u32]
        };
        let members = instances.iter().map(member).collect();
        Some(Self { members, counts, means: std::array::from_fn(|band| sums[band] / f64::from(counts[band].max(1))) })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Statistic {
    /// The widest gap between the two cumulative distributions.
    KolmogorovSmirnov,
    /// The least likely gap, which also sees a difference in rare outcomes, such as a sparse reward.
    BerkJones,
}

pub(super) struct TwoSampleTest {
    pub statistic: Statistic,
    /// Means that differ by no more than this make no difference to utility.
    pub tolerance: f64,
    /// By answer. Zero between uses.
    counts: Vec<[u32; BANDS]>,
}

impl TwoSampleTest {
    pub fn new(statistic: Statistic) -> Self {
        Self { statistic, tolerance: 0.0, counts: Vec::new() }
    }

    /// The strongest evidence that any answer has, as −ln p, less the logarithm of the number of answers tested.
    /// Evidence that cannot pass `floor` may be understated.
    pub fn evidence(&mut self, sample: &Banded, answerer: impl Fn(u32, u32) -> Answer, floor: f64) -> f64 {
        let mut answers = 0;
        for &[place, age, band] in &sample.members {
            let answer = usize::from(answerer(place, age));
            if answer >= answers {
                answers = answer + 1;
                self.counts.resize(self.counts.len().max(answers), [0; BANDS]);
            }
            self.counts[answer][band as usize % BANDS] += 1;
        }
        let (mut strongest, mut tested) = (0f64, 0u32);
        for answer in 0..answers {
            let counts = std::mem::take(&mut self.counts[answer]);
            if counts != [0; BANDS] {
                tested += 1;
                strongest = strongest.max(self.compare(&counts, sample, floor.max(strongest)));
            }
        }
        // Of two answers, each is the rest to the other.
        if tested > 2 && strongest > floor { strongest - libm::log(tested.into()) } else { strongest }
    }

    fn compare(&self, group: &[u32; BANDS], all: &Banded, floor: f64) -> f64 {
        let (total, ours) = (all.members.len() as f64, f64::from(group.iter().sum::<u32>()));
        let theirs = total - ours;
        let sum = |counts: &[u32; BANDS]| {
            counts.iter().zip(all.means).map(|(count, mean)| f64::from(*count) * mean).sum::<f64>()
        };
        let (own, other) = (sum(group) / ours, (sum(&all.counts) - sum(group)) / theirs);
        if theirs == 0.0 || (own - other).abs() <= self.tolerance {
            return 0.0;
        }
        let (mut strongest, mut ours_below, mut below) = (0f64, 0.0, 0.0);
        for (own, count) in group.iter().zip(all.counts).take(BANDS - 1).filter(|(_, count)| *count > 0) {
            (ours_below, below) = (ours_below + f64::from(*own), below + f64::from(count));
            let gap = ours_below / ours - (below - ours_below) / theirs;
            let square = gap * gap * ours * theirs / total;
            strongest = strongest.max(match self.statistic {
                Statistic::KolmogorovSmirnov => 2.0 * square - std::f64::consts::LN_2,
                // Pearson's χ² is at least the logarithm of the likelihood ratio, and costs far less.
                Statistic::BerkJones if square * total * total <= floor * below * (total - below) => 0.0,
                Statistic::BerkJones => log_ratio([ours_below, below - ours_below], [ours, theirs]),
            });
        }
        strongest
    }
}

/// How much likelier two groups' hits are if each has a chance of its own: half of the G statistic.
fn log_ratio(hits: [f64; 2], sizes: [f64; 2]) -> f64 {
    let term = |count: f64, size: f64| if count > 0.0 { count * libm::log(count / size) } else { 0.0 };
    let fit = |hits: f64, size: f64| term(hits, size) + term(size - hits, size);
    fit(hits[0], sizes[0]) + fit(hits[1], sizes[1]) - fit(hits[0] + hits[1], sizes[0] + sizes[1])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two groups of a hundred, of which so many are worth 1 and the rest 0.
    fn evidence(statistic: Statistic, tolerance: f64, paid: [u32; 2]) -> f64 {
        let instance = |place| Instance { place, age: 0, q_value: f64::from(place % 100 < paid[place as usize / 100]) };
        let sample = Banded::new(&(0..200).map(instance).collect::<Vec<_>>(), 0.0).unwrap();
        TwoSampleTest { tolerance, ..TwoSampleTest::new(statistic) }.evidence(
            &sample,
            |place, _| (place / 100) as Answer,
            0.0,
        )
    }

    #[test]
    fn the_statistics_have_their_textbook_values() {
        // D = 0.2, so p = 2 exp(−2 · 0.04 · 50). The table [[20, 80], [0, 100]] has G = 29.953.
        assert!((evidence(Statistic::KolmogorovSmirnov, 0.0, [20, 0]) - (4.0 - 2f64.ln())).abs() < 1e-9);
        assert!((evidence(Statistic::BerkJones, 0.0, [20, 0]) - 29.953 / 2.0).abs() < 1e-3);
    }

    #[test]
    fn equal_groups_and_small_differences_are_no_evidence() {
        assert_eq!(evidence(Statistic::BerkJones, 0.0, [30, 30]), 0.0);
        assert_eq!(evidence(Statistic::BerkJones, 0.21, [20, 0]), 0.0);
    }
}
