//! Watches a search: its work, its bounds so far, and whether it must stop.
//!
//! Work is counted in place of time, so that a budget gives the same result on every machine.

use super::rounding::Rounding;
use super::unplannable::Unplannable;

/// Bounds that hold now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Progress {
    pub lower: f64,
    pub upper: f64,
    /// Work done so far. A unit takes a nanosecond or two.
    pub work: u64,
}

pub(super) const WORK_BETWEEN_REPORTS: u64 = 1_000_000;

pub(super) struct Monitor<'a> {
    progress: Progress,
    budget: u64,
    next_report: u64,
    stop: Option<&'a mut dyn FnMut(&Progress) -> bool>,
    stopped: bool,
    rounding: Rounding,
    /// Set if the bounds have crossed, which ends the search.
    fault: Option<Unplannable>,
}

impl<'a> Monitor<'a> {
    pub fn new(budget: u64, stop: Option<&'a mut dyn FnMut(&Progress) -> bool>) -> Self {
        let progress = Progress { lower: f64::NEG_INFINITY, upper: f64::INFINITY, work: 0 };
        Self { progress, budget, next_report: 0, stop, stopped: false, rounding: Rounding::default(), fault: None }
    }

    /// Lets the bounds cross by rounding.
    pub fn allowing(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    #[inline]
    pub fn spend(&mut self, work: usize) {
        self.progress.work += work as u64;
        if self.progress.work >= self.next_report {
            self.report();
        }
    }

    #[cold]
    fn report(&mut self) {
        self.next_report = self.progress.work + WORK_BETWEEN_REPORTS;
        if let Some(stop) = self.stop.as_mut().filter(|_| !self.stopped) {
            self.stopped = stop(&self.progress);
        }
    }

    /// Whether the caller has had enough, while the work is being done under other monitors.
    pub fn ask(&mut self) -> bool {
        self.report();
        self.stopped
    }

    /// Takes in bounds on the optimal value. Where rounding crosses them, they meet.
    pub fn tighten(&mut self, lower: f64, upper: f64) {
        let known = &mut self.progress;
        let (lower, upper) = (known.lower.max(lower), known.upper.min(upper));
        if let Err(fault) = self.rounding.ordered(lower, upper) {
            self.fault.get_or_insert(fault);
            self.stopped = true;
        }
        known.lower = lower.min(known.upper);
        known.upper = upper.max(known.lower);
    }

    /// Runs a search of another model, with bounds of its own, on at most `work` of this budget.
    /// `watch` is shown its progress, to tighten these bounds by, and may end it.
    pub fn delegate<T>(
        &mut self,
        work: u64,
        rounding: Rounding,
        watch: &mut dyn FnMut(&mut Monitor, &Progress) -> bool,
        search: impl FnOnce(&mut Monitor) -> T,
    ) -> T {
        let (begun, left) = (self.work(), self.budget.saturating_sub(self.work()));
        let mut relay = |now: &Progress| {
            let is_enough = watch(self, now);
            self.spend((begun + now.work - self.work()) as usize);
            is_enough || self.stopped
        };
        let mut inner = Monitor::new(work.min(left), Some(&mut relay)).allowing(rounding);
        let result = search(&mut inner);
        let spent = inner.work();
        self.spend((begun + spent - self.work()) as usize);
        result
    }

    /// The bounds, unless they ever crossed by more than rounding.
    pub fn checked(&self) -> Result<Progress, Unplannable> {
        self.fault.clone().map_or(Ok(self.progress), Err)
    }

    pub fn progress(&self) -> Progress {
        self.progress
    }

    pub fn work(&self) -> u64 {
        self.progress.work
    }

    pub fn budget(&self) -> u64 {
        self.budget
    }

    pub fn gap(&self) -> f64 {
        self.progress.upper - self.progress.lower
    }

    pub fn stopped(&self) -> bool {
        self.stopped
    }

    /// Whether the caller has had enough, or the budget is spent.
    pub fn halted(&self) -> bool {
        self.stopped || self.progress.work >= self.budget
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::tests::models::tiger;

    #[test]
    fn bounds_may_cross_by_rounding_and_no_more() {
        let after = |lower| {
            let mut monitor = Monitor::new(u64::MAX, None).allowing(Rounding::new(&tiger(0.95), None));
            monitor.tighten(0.0, 19.0);
            monitor.tighten(lower, 20.0);
            monitor.checked().map(|bounds| (bounds.lower, bounds.upper))
        };
        assert_eq!(after(19.0 + 1e-12), Ok((19.0, 19.0)));
        assert_eq!(after(19.00001), Err(Unplannable::CrossedBounds { lower: 19.00001, upper: 19.0 }));
    }
}
