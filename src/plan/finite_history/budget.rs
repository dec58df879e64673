//! A budget of work that searches can share out. A unit takes about a nanosecond.

use crate::model::Pomdp;

/// An allowance grows by its least amount for each so many outcomes, up to a limit.
const OUTCOMES_PER_SHARE: u64 = 1000;
const MOST_OUTCOMES: u64 = 5000;

/// An allowance for a model: `least` for a small one, growing with its outcomes to six times as much.
pub(crate) fn allowance_for(pomdp: &Pomdp, least: u64) -> u64 {
    let outcomes = pomdp.transitions.iter().map(<[_]>::len).sum::<usize>() as u64;
    least + least / OUTCOMES_PER_SHARE * outcomes.min(MOST_OUTCOMES)
}

pub(super) struct Budget {
    left: u64,
}

impl Budget {
    pub fn new(allowance: u64) -> Self {
        Self { left: allowance }
    }

    #[inline]
    pub fn spend(&mut self, work: usize) {
        self.left = self.left.saturating_sub(work as u64);
    }

    pub fn left(&self) -> u64 {
        self.left
    }

    /// `None` once the allowance is spent, so that `?` gives up.
    #[inline]
    pub fn check(&self) -> Option<()> {
        (self.left > 0).then_some(())
    }

    /// Lends `job` at most `share`, and takes back what it leaves.
    pub fn lend<T>(&mut self, share: u64, job: impl FnOnce(&mut Self) -> T) -> T {
        let share = share.min(self.left);
        let mut loan = Self::new(share);
        let result = job(&mut loan);
        self.left -= share - loan.left;
        result
    }
}
