//! Watches a search: its work, its bounds so far, and whether it must stop.
//!
//! Work is counted in place of time, so that a budget gives the same result on every machine.

/// Bounds that hold now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Progress {
    pub lower: f64,
    pub upper: f64,
    /// Work done so far. A unit takes a nanosecond or two.
    pub work: u64,
}

const WORK_BETWEEN_REPORTS: u64 = 1_000_000;

pub(super) struct Monitor<'a> {
    progress: Progress,
    budget: u64,
    next_report: u64,
    stop: Option<&'a mut dyn FnMut(&Progress) -> bool>,
    stopped: bool,
}

impl<'a> Monitor<'a> {
    pub fn new(budget: u64, stop: Option<&'a mut dyn FnMut(&Progress) -> bool>) -> Self {
        let progress = Progress { lower: f64::NEG_INFINITY, upper: f64::INFINITY, work: 0 };
        Self { progress, budget, next_report: 0, stop, stopped: false }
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

    /// Takes in bounds on the optimal value, without letting rounding cross them.
    pub fn tighten(&mut self, lower: f64, upper: f64) {
        self.progress.lower = self.progress.lower.max(lower).min(self.progress.upper);
        self.progress.upper = self.progress.upper.min(upper).max(self.progress.lower);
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
