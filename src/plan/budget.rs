//! A budget of work that searches can share out. A unit takes about a nanosecond.

use super::monitor::WORK_BETWEEN_REPORTS;
use crate::model::Pomdp;

/// An allowance grows by its least amount for each so many outcomes, up to a limit.
const OUTCOMES_PER_SHARE: u64 = 1000;
const MOST_OUTCOMES: u64 = 5000;

/// An allowance for a model: `least` for a small one, growing with its outcomes to six times as much.
pub(crate) fn allowance_for(pomdp: &Pomdp, least: u64) -> u64 {
    let outcomes = pomdp.transitions.iter().map(<[_]>::len).sum::<usize>() as u64;
    least + least / OUTCOMES_PER_SHARE * outcomes.min(MOST_OUTCOMES)
}

/// That allowance, multiplied by the user's `effort`.
pub(crate) fn allowance_with(pomdp: &Pomdp, least: u64, effort: f64) -> u64 {
    (allowance_for(pomdp, least) as f64 * effort) as u64
}

#[derive(Clone)]
pub(super) struct Budget<'a> {
    left: u64,
    /// Asked now and then whether to give up early, next when so much is left.
    stop: Option<&'a dyn Fn() -> bool>,
    next_question: u64,
}

impl<'a> Budget<'a> {
    pub fn new(allowance: u64) -> Self {
        Self { left: allowance, stop: None, next_question: allowance }
    }

    /// The budget also runs out once `stop` says so.
    pub fn until(self, stop: &'a dyn Fn() -> bool) -> Self {
        Self { stop: Some(stop), ..self }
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
    pub fn check(&mut self) -> Option<()> {
        if self.left <= self.next_question {
            self.next_question = self.left.saturating_sub(WORK_BETWEEN_REPORTS);
            self.left = if self.stop.is_some_and(|stop| stop()) { 0 } else { self.left };
        }
        (self.left > 0).then_some(())
    }

    /// Lends `job` at most `share`, and takes back what it leaves.
    pub fn lend<T>(&mut self, share: u64, job: impl FnOnce(&mut Self) -> T) -> T {
        let share = share.min(self.left);
        let mut loan = Self { stop: self.stop, ..Self::new(share) };
        let result = job(&mut loan);
        self.left -= share - loan.left;
        result
    }
}
