//! Bounds on a task's optimal value.

use std::num::NonZeroUsize;

use super::error::{Diagnostic, Error, unpack};
use super::project::Task;
use crate::formats::solution::Stopped;
use crate::{api, system};

/// When [`Task::solve`] stops. By default, once the bounds are within 1e-6, or after 10 seconds.
#[derive(Clone, Debug, Default)]
pub struct SolveOptions(api::SolveOptions);

/// The optimal value lies from `lower` to `upper`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    /// Some policy earns this much. At discount 1 it may be minus infinity.
    pub lower: f64,
    /// No policy earns more. At discount 1 it may be infinity.
    pub upper: f64,
    /// Whether the bounds came within the precision.
    pub converged: bool,
    /// What `hidden-state solve` would warn of.
    pub warnings: Vec<Diagnostic>,
}

impl SolveOptions {
    /// Stops once the bounds are this close. There is then no time-out, unless you give one.
    #[must_use]
    pub fn precision(mut self, gap: f64) -> Self {
        self.0.precision = Some(gap);
        self
    }

    /// Stops after this many seconds.
    #[must_use]
    pub fn timeout(mut self, seconds: f64) -> Self {
        self.0.timeout = Some(seconds);
        self
    }

    /// Uses at most this many threads, of the two that the search can use. The default, 0, allows one for each core.
    #[must_use]
    pub fn jobs(mut self, threads: usize) -> Self {
        self.0.jobs = NonZeroUsize::new(threads);
        self
    }
}

impl Task {
    /// Bounds the optimal value, as `hidden-state solve` does. It fails on a task that is too large to list.
    ///
    /// ```
    /// use hidden_state::{Project, SolveOptions};
    ///
    /// let task = Project::from_text("a.task", "task T { discount 0.5; action work { reward 1 } }")?.first_task()?;
    /// let solution = task.solve(&SolveOptions::default().precision(1e-9))?;
    /// assert!(solution.converged && (solution.lower - 2.0).abs() < 1e-8);
    /// # Ok::<(), hidden_state::Error>(())
    /// ```
    pub fn solve(&self, options: &SolveOptions) -> Result<Solution, Error> {
        let (solved, warnings) = unpack(api::solve(&system::host(), &self.0.input(), &options.0))?;
        Ok(Solution {
            lower: solved.lower,
            upper: solved.upper,
            converged: solved.stopped == Stopped::Precision,
            warnings,
        })
    }
}
