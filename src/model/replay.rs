//! A source of chance that, run again and again, goes every way in turn.

use super::chance::Chance;

#[derive(Default)]
pub(super) struct Replay {
    /// For each draw of this run: the way that it goes, and how many ways there are.
    draws: Vec<(usize, usize)>,
    made: usize,
    /// The probability of this run so far.
    pub probability: f64,
}

impl Replay {
    pub fn begin(&mut self) {
        self.draws.clear();
        (self.made, self.probability) = (0, 1.0);
    }

    /// Prepares the next run, if one is left.
    pub fn turn(&mut self) -> bool {
        (self.made, self.probability) = (0, 1.0);
        while let Some((way, ways)) = self.draws.pop() {
            if way + 1 < ways {
                self.draws.push((way + 1, ways));
                return true;
            }
        }
        false
    }

    /// How many runs there would be if all branched as this one did.
    pub fn breadth(&self) -> usize {
        self.draws.iter().fold(1, |breadth, (_, ways)| breadth.saturating_mul(*ways))
    }

    fn way(&mut self, ways: usize) -> usize {
        if self.made == self.draws.len() {
            self.draws.push((0, ways));
        }
        self.made += 1;
        self.draws[self.made - 1].0
    }
}

impl Chance for Replay {
    fn coin(&mut self, probability: f64) -> bool {
        let comes_up = probability == 1.0 || probability > 0.0 && self.way(2) == 1;
        self.probability *= if comes_up { probability } else { 1.0 - probability };
        comes_up
    }

    fn below(&mut self, count: usize) -> usize {
        self.probability /= count as f64;
        self.way(count)
    }

    fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize {
        let mut possible = weights.enumerate().filter(|(_, weight)| *weight > 0.0);
        let way = self.way(possible.clone().count());
        let (chosen, weight) = possible.nth(way).expect("weights that sum to 1 include a positive one");
        self.probability *= weight;
        chosen
    }

    fn unit(&mut self) -> f64 {
        unreachable!("a task with continuous draws is never enumerated")
    }

    fn normal(&mut self) -> f64 {
        self.unit()
    }
}
