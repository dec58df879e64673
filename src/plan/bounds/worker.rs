//! One of two workers, in one round. It takes its turns, and then works on until it has done as much as the other.
//!
//! Work is counted and not timed, so where it stops does not depend on how fast either runs.

use std::sync::mpsc::{Receiver, Sender, channel};

use super::erasure::ErasureBound;
use super::lower::LowerBound;
use super::schedule::Method;
use super::trials::Trials;
use super::turn::Turn;
use crate::plan::belief::Belief;
use crate::plan::monitor::{Monitor, Progress};

/// The work on the erasure bound between looks at how far the other worker has come.
const ERASURE_SLICE: u64 = 100_000;

/// Says whether the caller has had enough.
pub(super) type Stop<'s> = &'s mut dyn FnMut() -> bool;

/// One worker, in one round.
pub(super) struct Worker<'r> {
    pub lower: &'r mut LowerBound,
    trials: &'r mut Trials,
    budget: u64,
    pub work: u64,
    /// The work that it knows it must come to.
    goal: u64,
    /// Each method that it has run, with what that took off the gap, and its work.
    pub turns: Vec<(Method, f64, u64)>,
    /// Tells the other how much work its turns have taken, until they are over.
    progress: Option<Sender<u64>>,
    others_progress: Receiver<u64>,
}

impl<'r> Worker<'r> {
    pub fn pair(lowers: [&'r mut LowerBound; 2], trials: &'r mut [Trials; 2], budget: u64) -> [Self; 2] {
        let worker = |lower, trials, progress, others_progress| Self {
            lower,
            trials,
            budget: budget.div_ceil(2),
            work: 0,
            goal: 0,
            turns: Vec::new(),
            progress: Some(progress),
            others_progress,
        };
        let ([first, second], [first_trials, second_trials]) = (lowers, trials);
        let [(to_second, from_first), (to_first, from_second)] = [channel(), channel()];
        [worker(first, first_trials, to_second, from_second), worker(second, second_trials, to_first, from_first)]
    }

    pub fn end_turns(&mut self) {
        self.progress = None;
    }

    /// `run` gives what it took off the upper bound. The schedule is told of a turn that has a `method`.
    pub fn take_turn(&mut self, method: Option<Method>, stop: Stop, run: impl FnOnce(&mut Self, &mut Monitor) -> f64) {
        let (progress, earlier) = (self.progress.clone(), self.work);
        let report = |work: u64| progress.iter().for_each(|progress| _ = progress.send(earlier + work));
        let mut watch = |now: &Progress| {
            report(now.work);
            stop()
        };
        let monitor = &mut Monitor::new(self.budget.saturating_sub(earlier), Some(&mut watch));
        let before = self.lower.at_start(monitor).0;
        let gain = run(self, monitor) + self.lower.at_start(monitor).0 - before;
        report(monitor.work());
        self.turns.extend(method.map(|method| (method, gain, monitor.work())));
        self.work += monitor.work();
    }

    /// Repeats `step` until it has done `least` work in this round, and as much as the other's turns.
    fn catch_up(
        &mut self,
        least: u64,
        monitor: &mut Monitor,
        mut step: impl FnMut(&mut Self, &mut Monitor) -> bool,
    ) -> f64 {
        self.goal = self.goal.max(least);
        while !monitor.halted() {
            if self.work + monitor.work() >= self.goal {
                let Ok(work) = self.others_progress.recv() else { break };
                self.goal = self.goal.max(work);
            } else if !step(self, monitor) {
                break;
            }
        }
        0.0
    }

    /// Fills the rest of the round, first with the erasure bound and then with trials.
    pub fn fill(&mut self, turn: Turn, erasure: Option<&mut ErasureBound>, starts: &[Belief], stop: Stop) {
        if let Some(erasure) = erasure {
            self.take_turn(None, stop, |worker, monitor| {
                worker.catch_up(turn.trial_work(), monitor, |_, monitor| {
                    erasure.run(ERASURE_SLICE, turn.tolerances.gain, monitor)
                })
            });
        }
        self.take_turn(Some(Method::Trials), stop, |worker, monitor| {
            worker.catch_up(turn.trial_work(), monitor, |worker, monitor| {
                worker.trials.run_among(starts, worker.lower, turn.tolerances, monitor);
                true
            })
        });
    }
}
