//! Narrows the gap turn by turn, until it is small enough or nothing more is gained.

use super::expansion::Expander;
use super::induction::{LONG_HORIZON, least_work};
use super::lower::LowerBound;
use super::rounds::{Rounds, Threads};
use super::schedule::{Method, Schedule};
use super::sweeps::Sweeps;
use super::tolerances::Tolerances;
use super::trials::Trials;
use super::turn::Turn;
use super::upper::UpperBound;
use crate::plan::monitor::Monitor;
use crate::plan::outcomes::depths;
use crate::plan::problem::Problem;

/// The search gives up once its tables reach this size.
const MOST_BYTES: usize = 1 << 30;
/// It also gives up if nothing changes during this much work, plus all the work before.
const PATIENCE: u64 = 100_000_000;
/// A turn that closes a smaller share of the gap has changed nothing.
const LEAST_GAIN: f64 = 1e-9;
/// Until this much work is done, turns are too short to be worth sharing between two workers.
const WORK_ALONE: u64 = 10_000_000;

/// Narrows the monitor's bounds, and returns the node that attains the lower one after each first observation.
/// Given `threads`, a long search has two workers.
pub(in crate::plan) fn search(
    lower: &mut LowerBound,
    upper: &mut UpperBound,
    problem: &Problem,
    (precision, threads): (f64, Option<Threads>),
    monitor: &mut Monitor,
) -> Vec<(u32, u32)> {
    let dynamics = upper.dynamics;
    let depths = depths(problem.pomdp).filter(|depths| depths.iter().any(|depth| *depth >= LONG_HORIZON));
    let sweeps = Sweeps::new(lower, depths.as_deref(), monitor);
    let mut schedule = Schedule::default();
    if !sweeps.is_empty() {
        schedule.add(Method::Sweeps, 0.0);
    }
    schedule.add(Method::Trials, 0.0);
    schedule.add(Method::Expansion, 0.0);
    if dynamics.horizon.is_none() && !dynamics.undiscounted {
        schedule.add(Method::PolicyIteration, 0.0);
    }
    if dynamics.horizon.is_some_and(|horizon| horizon >= LONG_HORIZON) {
        // Even its first turn goes through every step, so it waits until the others have done as much.
        schedule.add(Method::Induction, least_work(dynamics) as f64);
    }
    let (mut trials, mut expander, mut rounds) = (Trials::new(0), Expander::new(), None);
    let (value, mut start) = lower.at_start(monitor);
    monitor.tighten(value, upper.at_start());
    // The scale stands in for a gap that is infinite or absurdly wide.
    let (begun, first_gap) = (monitor.work(), monitor.gap().min(problem.value_scale()));
    let mut last_change = begun;

    while monitor.gap() > precision.max(0.0) && !monitor.halted() && monitor.work() <= 2 * last_change + PATIENCE {
        let (before, nodes) = (monitor.progress(), upper.nodes.len());
        let tolerances = Tolerances::new(monitor.gap(), first_gap, dynamics);
        let turn = Turn { tolerances, so_far: before.work - begun };
        let threads = threads.filter(|_| turn.so_far >= WORK_ALONE);
        let method = schedule.next();
        match (threads, method) {
            (Some(threads), _) => rounds.get_or_insert_with(|| Rounds::new(threads, &sweeps, upper, monitor)).run(
                turn,
                &mut schedule,
                (&mut expander, upper),
                lower,
                monitor,
            ),
            (None, Method::Sweeps) => turn.sweep(&sweeps, lower, monitor),
            (None, Method::Expansion) => _ = expander.run(upper, lower, tolerances, true, monitor),
            (None, Method::Induction) => turn.induct(upper, lower, monitor),
            (None, Method::PolicyIteration) => turn.iterate_policy(lower, monitor),
            (None, Method::Trials) => {
                while monitor.work() <= before.work + turn.trial_work() && !monitor.halted() {
                    let from = expander.suggest_start(monitor).map(|node| &upper.nodes[node].belief);
                    trials.run(from, lower, tolerances, monitor);
                }
            }
        }
        let (value, nodes_at_start) = lower.at_start(monitor);
        if value > before.lower {
            start = nodes_at_start;
        }
        monitor.tighten(value, upper.at_start());
        lower.collect_garbage(&mut start, monitor);

        let gain = (1.0 - monitor.gap() / (before.upper - before.lower)).max(0.0);
        if rounds.is_none() {
            schedule.record(method, gain, (monitor.work() - before.work) as f64);
        }
        if gain > LEAST_GAIN || upper.nodes.len() > nodes {
            last_change = monitor.work();
        }
        if upper.bytes + lower.bytes() * if rounds.is_some() { 2 } else { 1 } > MOST_BYTES {
            break;
        }
    }
    start
}
