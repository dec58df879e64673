//! Anytime bounds on the optimal value.

use super::bounds::rounds::Threads;
use super::length::EpisodeLength;
use super::limited::solve_limited;
use super::monitor::{Monitor, Progress};
use super::rounding::Rounding;
use super::solution::Solution;
use super::solver::Solver;
use super::traps::solve_model;
use super::unplannable::Unplannable;
use crate::model::Pomdp;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SolverSettings {
    /// The gap between the bounds at which to stop.
    pub precision: f64,
    /// The number of steps that count, if not all.
    pub horizon: Option<u32>,
    /// A budget that does not depend on the clock. A unit takes a nanosecond or two.
    pub work: Option<u64>,
}

/// Bounds the optimal value from the start, given the first observation. Ends early once `stop` says so.
pub(crate) fn solve(
    pomdp: &Pomdp,
    settings: &SolverSettings,
    stop: &mut dyn FnMut(&Progress) -> bool,
) -> Result<Solution, Unplannable> {
    solve_on(None, pomdp, settings, stop)
}

/// Given `threads`, it has two workers. A budget of work then gives the same result on one thread as on two.
pub(crate) fn solve_on(
    threads: Option<Threads>,
    pomdp: &Pomdp,
    settings: &SolverSettings,
    stop: &mut dyn FnMut(&Progress) -> bool,
) -> Result<Solution, Unplannable> {
    let length = EpisodeLength::steps(settings.horizon.map(u64::from));
    solve_within(Solver { threads, ..Solver::new(settings.precision) }, pomdp, length, settings.work, stop)
}

pub(super) fn solve_within(
    solver: Solver,
    pomdp: &Pomdp,
    length: EpisodeLength,
    work: Option<u64>,
    stop: &mut dyn FnMut(&Progress) -> bool,
) -> Result<Solution, Unplannable> {
    let rounding = Rounding::new(pomdp, length.longest());
    let monitor = &mut Monitor::new(work.unwrap_or(u64::MAX), Some(stop)).allowing(rounding);
    match length.earliest_end() {
        None => solve_model(solver, pomdp, None, monitor),
        Some(_) => solve_limited(solver, pomdp, length, monitor),
    }
}
