//! Two workers that search side by side, in rounds, with the same result on one thread as on two.
//!
//! In a round each has a copy of the lower bound, and the copies are merged at its end. The first also has the upper
//! bound. It leaves the lower bound's backups at the beliefs that it examines to the second, in the next round.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::erasure::ErasureBound;
use super::expansion::Expander;
use super::lower::LowerBound;
use super::schedule::{Method, Schedule};
use super::sweeps::Sweeps;
use super::trials::Trials;
use super::turn::Turn;
use super::upper::UpperBound;
use super::worker::{Stop, Worker};
use crate::plan::belief::Belief;
use crate::plan::monitor::Monitor;

const MOST_EXTRA_EXPANSIONS: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Threads {
    One,
    Two,
}

pub(super) struct Rounds<'a> {
    threads: Threads,
    sweeps: &'a Sweeps,
    erasure: Option<ErasureBound<'a>>,
    trials: [Trials; 2],
    /// The beliefs that the upper bound last examined, where trials may start.
    examined: Vec<Belief>,
    /// Whether the lower bound has yet to be backed up at those.
    owes_backups: bool,
    last_work: LastWork,
}

/// What each took the last time, from which the next round is planned.
#[derive(Default)]
struct LastWork {
    expansion: u64,
    backups: u64,
    policy_iteration: u64,
}

impl LastWork {
    /// How many more expansions, with their backups, fit beside the second worker's turns.
    fn extra_expansions(&self, second_method: Option<Method>) -> u64 {
        let beside = self.backups + u64::from(second_method == Some(Method::PolicyIteration)) * self.policy_iteration;
        let each = 1 + self.expansion + self.backups;
        ((beside.saturating_sub(self.expansion) + each / 2) / each).min(MOST_EXTRA_EXPANSIONS)
    }
}

impl<'a> Rounds<'a> {
    pub fn new(threads: Threads, sweeps: &'a Sweeps, upper: &UpperBound<'a>, monitor: &mut Monitor) -> Self {
        let (erasure, trials) = (ErasureBound::new(upper.dynamics, upper.informed, monitor), [1, 2].map(Trials::new));
        Self {
            threads,
            sweeps,
            erasure,
            trials,
            examined: Vec::new(),
            owes_backups: false,
            last_work: LastWork::default(),
        }
    }

    pub fn run(
        &mut self,
        turn: Turn,
        schedule: &mut Schedule,
        (expander, upper): (&mut Expander, &mut UpperBound),
        lower: &mut LowerBound,
        monitor: &mut Monitor,
    ) {
        use Method::{Expansion, Induction, PolicyIteration, Sweeps, Trials};
        let first_method = schedule.due(&[Expansion, Induction], &[Trials]);
        let second_method = schedule.due(&[Sweeps, PolicyIteration], &[Trials, Expansion]);
        let extra_expansions = self.last_work.extra_expansions(second_method);
        let (mut copy, fork) = lower.fork(monitor);
        let budget = monitor.budget().saturating_sub(monitor.work());
        let [first, mut second] = Worker::pair([&mut copy, lower], &mut self.trials, budget);

        let mut examined = None;
        let first_turn = |worker: &mut Worker, monitor: &mut Monitor| {
            let before = upper.at_start();
            if first_method == Some(Induction) {
                turn.induct(upper, worker.lower, monitor);
            } else if first_method == Some(Expansion) {
                (0..extra_expansions)
                    .for_each(|_| _ = expander.run(upper, worker.lower, turn.tolerances, true, monitor));
                let begun = monitor.work();
                let nodes = expander.run(upper, worker.lower, turn.tolerances, false, monitor);
                self.last_work.expansion = monitor.work() - begun;
                examined = Some(nodes.into_iter().map(|node| upper.nodes[node].belief.clone()).collect());
            }
            before - upper.at_start()
        };
        let mut second_round = |stop: Stop| {
            if self.owes_backups {
                second.take_turn(Some(Expansion), stop, |worker, monitor| {
                    self.examined.iter().for_each(|belief| worker.lower.back_up(belief, turn.tolerances.gain, monitor));
                    self.last_work.backups = monitor.work();
                    0.0
                });
            }
            second.take_turn(second_method, stop, |worker, monitor| {
                if second_method == Some(Sweeps) {
                    turn.sweep(self.sweeps, worker.lower, monitor);
                } else if second_method == Some(PolicyIteration) {
                    turn.iterate_policy(worker.lower, monitor);
                    self.last_work.policy_iteration = monitor.work();
                }
                0.0
            });
            second.end_turns();
            second.fill(turn, self.erasure.as_mut(), &self.examined, stop);
        };

        // Only this thread may ask the caller whether to stop.
        let is_stopped = &AtomicBool::new(false);
        let ask: Stop = &mut || {
            is_stopped.store(monitor.ask(), Relaxed);
            is_stopped.load(Relaxed)
        };
        let first = std::thread::scope(|scope| {
            // It is moved here, so that a panic does not leave the second waiting for it.
            let (mut first, mut on_this_thread) = (first, None);
            match self.threads {
                Threads::One => on_this_thread = Some(second_round),
                Threads::Two => _ = scope.spawn(move || second_round(&mut || is_stopped.load(Relaxed))),
            }
            first.take_turn(first_method, ask, first_turn);
            first.end_turns();
            on_this_thread.iter_mut().for_each(|second_round| second_round(ask));
            first.fill(turn, None, &self.examined, ask);
            first
        });

        monitor.spend((first.work + second.work) as usize);
        for (method, gain, work) in [first.turns, second.turns].concat() {
            // A bound that was infinite gains all of the gap, and one that still is gains nothing.
            let share = if gain > 0.0 { (gain / turn.tolerances.gap).min(1.0) } else { 0.0 };
            schedule.record(method, share, work as f64);
        }
        lower.merge(&copy, &fork, monitor);
        self.owes_backups = examined.is_some();
        self.examined = examined.unwrap_or_else(|| std::mem::take(&mut self.examined));
        monitor.tighten(f64::NEG_INFINITY, self.erasure.as_ref().map_or(f64::INFINITY, ErasureBound::at_start));
        self.erasure.take_if(|erasure| erasure.is_finished);
    }
}
