//! A lower bound on the number of states, from how often independent walks meet the same ones.
//!
//! Chao (1987), "Estimating the population size for capture-recapture data with unequal catchability": if `f1` states
//! were met by one walk and `f2` by two, then at least about `f1² / 2 f2` were met by none, however uneven their chances.
//! We move both counts against the bound, by far more than chance could, and then discount the result.

use super::census::{Census, Novelty};
use crate::rows::RowSet;

/// Added to the square root of a Poisson count, this is six standard deviations.
const COUNT_MARGIN: f64 = 3.0;
const DISCOUNT: f64 = 1.5;
/// Fewer walks than this say nothing.
const FEWEST_WALKS: u32 = 64;

#[derive(Default)]
pub(super) struct Sightings {
    walks: u32,
    states: RowSet<u64>,
    /// For each state: how many walks have met it, and the last of them.
    visits: Vec<(u32, u32)>,
    once: u32,
    twice: u32,
    /// The states that this walk has met, and the most that any has.
    in_this_walk: u32,
    most_in_a_walk: u32,
}

impl Sightings {
    pub fn begin_walk(&mut self) {
        (self.walks, self.in_this_walk) = (self.walks + 1, 0);
    }

    pub fn least_states(&self) -> f64 {
        self.chao(self.moved(self.once, -COUNT_MARGIN), self.moved(self.twice, COUNT_MARGIN)) / DISCOUNT
    }

    /// The bound without its margins, once more walks are unlikely to change it much.
    pub fn likely_states(&self) -> Option<f64> {
        let is_steady = f64::from(self.twice) > self.moved(0, COUNT_MARGIN) || self.once as usize <= self.count() / 8;
        (self.walks >= FEWEST_WALKS && is_steady).then(|| self.chao(self.once.into(), self.twice.max(1).into()))
    }

    fn chao(&self, once: f64, twice: f64) -> f64 {
        self.count() as f64 + once * once / (2.0 * twice)
    }

    /// Walks that meet may go on together, so chance moves a count in clumps as large as a walk.
    fn moved(&self, count: u32, margin: f64) -> f64 {
        let clump = f64::from(self.most_in_a_walk.max(1));
        clump * ((f64::from(count) / clump).sqrt() + margin).max(0.0).powi(2)
    }
}

impl Census for Sightings {
    fn add(&mut self, packed_state: &[u64]) -> Novelty {
        let state = self.states.intern(packed_state) as usize;
        self.visits.resize(self.visits.len().max(state + 1), (0, 0));
        let (walks, last) = &mut self.visits[state];
        if std::mem::replace(last, self.walks) == self.walks {
            return Novelty::Known;
        }
        *walks += 1;
        match *walks {
            1 => self.once += 1,
            2 => (self.once, self.twice) = (self.once - 1, self.twice + 1),
            3 => self.twice -= 1,
            _ => {}
        }
        self.in_this_walk += 1;
        self.most_in_a_walk = self.most_in_a_walk.max(self.in_this_walk);
        if *walks == 1 { Novelty::NewToAll } else { Novelty::NewToThisWalk }
    }

    fn count(&self) -> usize {
        self.visits.len()
    }
}
