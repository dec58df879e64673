//! Shares the work among the ways to narrow the gap, by how much each has gained of late.
//!
//! The sharing is stride scheduling (Waldspurger and Weihl, 1995), with shares that follow the gain per unit of work.

use super::expansion::Expander;
use super::induction::{LONG_HORIZON, induct, least_work};
use super::lower::LowerBound;
use super::policy_iteration::VectorGraph;
use super::sweeps::Sweeps;
use super::tolerances::Tolerances;
use super::trials::Trials;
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
/// The least share of the work for trials, expansion and induction, and for sweeps and policy iteration.
const MAIN_SHARE: f64 = 0.2;
const MINOR_SHARE: f64 = 0.05;
/// How fast a method's past gains are forgotten, as its work grows.
const FADING: f64 = 3.0;
/// Sweeps and evaluation are cheap, so their tolerances are this share of the usual ones.
const FINER: f64 = 0.01;
/// A turn of trials takes one part in this many of the work so far.
const TRIAL_TURNS: u64 = 50;
/// The least work allowed to one evaluation in policy iteration.
const LEAST_EVALUATION: u64 = 100_000;

#[derive(Clone, Copy)]
enum Method {
    Sweeps,
    Trials,
    Expansion,
    PolicyIteration,
    Induction,
}

struct Usage {
    method: Method,
    /// How much work it gets at the least, next to the method that gains most.
    least_share: f64,
    /// Work done, each piece divided by its share at the time. The least goes next.
    virtual_time: f64,
    total_work: f64,
    /// These fade as more work is done.
    recent_gain: f64,
    recent_work: f64,
}

impl Usage {
    fn new(method: Method, least_share: f64) -> Self {
        Self { method, least_share, virtual_time: 0.0, total_work: 0.0, recent_gain: 0.0, recent_work: 0.0 }
    }

    fn record(&mut self, gain: f64, work: f64) {
        let fade = self.total_work / (self.total_work + FADING * work);
        self.total_work += work;
        self.recent_gain = fade * self.recent_gain + gain;
        self.recent_work = fade * self.recent_work + work;
    }

    fn rate(&self) -> f64 {
        self.recent_gain / self.recent_work.max(1.0)
    }
}

/// The most nodes to evaluate in policy iteration, which grows as the root of the work done.
fn graph_size(work: u64) -> usize {
    30 + work.isqrt() as usize / 25
}

/// Narrows the monitor's bounds, and returns the node that attains the lower one after each first observation.
pub(in crate::plan) fn search(
    lower: &mut LowerBound,
    upper: &mut UpperBound,
    problem: &Problem,
    precision: f64,
    monitor: &mut Monitor,
) -> Vec<(u32, u32)> {
    let dynamics = upper.dynamics;
    let mut usages = vec![Usage::new(Method::Trials, MAIN_SHARE), Usage::new(Method::Expansion, MAIN_SHARE)];
    if dynamics.horizon.is_none() && !dynamics.undiscounted {
        usages.push(Usage::new(Method::PolicyIteration, MINOR_SHARE));
    }
    if dynamics.horizon.is_some_and(|horizon| horizon >= LONG_HORIZON) {
        // Even its first turn goes through every step, so it waits until the others have done as much.
        usages.push(Usage { virtual_time: least_work(dynamics) as f64, ..Usage::new(Method::Induction, MAIN_SHARE) });
    }
    let depths = depths(problem.pomdp).filter(|depths| depths.iter().any(|depth| *depth >= LONG_HORIZON));
    let sweeps = Sweeps::new(lower, depths.as_deref(), monitor);
    if !sweeps.is_empty() {
        usages.insert(0, Usage::new(Method::Sweeps, MINOR_SHARE));
    }
    let (mut trials, mut expander) = (Trials::new(), Expander::new());
    let (value, mut start) = lower.at_start(monitor);
    monitor.tighten(value, upper.at_start());
    // The scale stands in for a gap that is infinite or absurdly wide.
    let (begun, first_gap) = (monitor.work(), monitor.gap().min(problem.value_scale()));
    let mut last_change = begun;

    while monitor.gap() > precision.max(0.0) && !monitor.halted() && monitor.work() <= 2 * last_change + PATIENCE {
        let (before, nodes) = (monitor.progress(), upper.nodes.len());
        let tolerances = Tolerances::new(monitor.gap(), first_gap, dynamics);
        // Each turn grows with the work so far, which keeps the cost of bookkeeping a fixed share.
        let so_far = before.work - begun;
        let turn =
            (0..usages.len()).min_by(|&a, &b| usages[a].virtual_time.total_cmp(&usages[b].virtual_time)).unwrap_or(0);
        match usages[turn].method {
            Method::Sweeps => sweeps.run(lower, FINER * tolerances.gain, monitor),
            Method::Trials => {
                while monitor.work() <= before.work + so_far / TRIAL_TURNS && !monitor.halted() {
                    let from = expander.suggest_start(monitor).map(|node| &upper.nodes[node].belief);
                    trials.run(from, lower, tolerances, monitor);
                }
            }
            Method::Expansion => expander.run(upper, lower, tolerances, monitor),
            Method::Induction => induct(upper, lower, so_far / 2, tolerances, monitor),
            Method::PolicyIteration => {
                let graph = VectorGraph::compile(lower, graph_size(so_far), tolerances.cutoff, monitor);
                graph.evaluate(lower, FINER * tolerances.gap, LEAST_EVALUATION + so_far / 4, monitor);
            }
        }
        let (value, nodes_at_start) = lower.at_start(monitor);
        if value > before.lower {
            start = nodes_at_start;
        }
        monitor.tighten(value, upper.at_start());
        lower.collect_garbage(&mut start, monitor);

        let gain = (1.0 - monitor.gap() / (before.upper - before.lower)).max(0.0);
        let work = (monitor.work() - before.work) as f64;
        usages[turn].record(gain, work);
        let best_rate = usages.iter().map(Usage::rate).fold(f64::MIN_POSITIVE, f64::max);
        usages[turn].virtual_time += work / usages[turn].least_share.max(usages[turn].rate() / best_rate);
        if gain > LEAST_GAIN || upper.nodes.len() > nodes {
            last_change = monitor.work();
        }
        if upper.bytes + lower.bytes() > MOST_BYTES {
            break;
        }
    }
    start
}
