//! Stands in for the random stream, so that repeated runs of some code take every path through its draws, depth first.

use super::random::RandomSource;
use crate::compile::counts::Counts;

#[derive(Default)]
pub(super) struct Backtracker {
    /// For each draw of this run: the branch that it takes, and how many there are.
    draws: Vec<(usize, usize)>,
    made: usize,
    /// The probability of this run so far.
    pub probability: f64,
    /// If set, each run begins at this instruction and makes one draw. It pauses before the next.
    pub resumes_at: Option<usize>,
    pub paused_at: Option<usize>,
    has_drawn: bool,
}

impl Backtracker {
    pub fn begin(&mut self) {
        self.draws.clear();
        self.rewind();
    }

    /// Prepares the next run, if one is left.
    pub fn backtrack(&mut self) -> bool {
        self.rewind();
        while let Some((branch, branches)) = self.draws.pop() {
            if branch + 1 < branches {
                self.draws.push((branch + 1, branches));
                return true;
            }
        }
        false
    }

    fn rewind(&mut self) {
        (self.made, self.probability, self.paused_at, self.has_drawn) = (0, 1.0, None, false);
    }

    /// The branch that each draw of this run took.
    pub fn branches(&self) -> impl Iterator<Item = usize> {
        self.draws.iter().map(|(branch, _)| *branch)
    }

    /// How many runs there would be if all branched as this one did.
    pub fn estimated_paths(&self) -> usize {
        self.draws.iter().fold(1, |estimated_paths, (_, branches)| estimated_paths.saturating_mul(*branches))
    }

    fn branch(&mut self, branches: usize) -> usize {
        if self.made == self.draws.len() {
            self.draws.push((0, branches));
        }
        self.made += 1;
        self.draws[self.made - 1].0
    }
}

impl RandomSource for Backtracker {
    fn coin(&mut self, probability: f64) -> bool {
        let comes_up = probability == 1.0 || probability > 0.0 && self.branch(2) == 1;
        self.probability *= if comes_up { probability } else { 1.0 - probability };
        comes_up
    }

    fn below(&mut self, count: usize) -> usize {
        self.probability /= count as f64;
        self.branch(count)
    }

    fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize {
        let mut possible = weights.enumerate().filter(|(_, weight)| *weight > 0.0);
        let branch = self.branch(possible.clone().count());
        let (chosen, weight) = possible.nth(branch).expect("weights that sum to 1 include a positive one");
        self.probability *= weight;
        chosen
    }

    fn count(&mut self, counts: Counts) -> i64 {
        let (least, most) = counts.support().into_inner();
        let count = least + self.branch((most - least + 1) as usize) as i64;
        self.probability *= counts.probability(count);
        count
    }

    fn begins_at(&self) -> usize {
        self.resumes_at.unwrap_or(0)
    }

    fn pauses_at(&mut self, place: usize) -> bool {
        let pauses = self.resumes_at.is_some() && std::mem::replace(&mut self.has_drawn, true);
        self.paused_at = pauses.then_some(place);
        pauses
    }

    fn unit(&mut self) -> f64 {
        unreachable!("a task with continuous draws is never enumerated")
    }

    fn normal(&mut self) -> f64 {
        self.unit()
    }
}
