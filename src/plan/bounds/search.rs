//! Shares the work among four ways to narrow the gap, by how well each has paid of late.

use super::lower::Lower;
use super::refine::Refiner;
use super::sketch::Sketch;
use super::sweeps::Sweeps;
use super::tolerances::Tolerances;
use super::trials::Trials;
use super::upper::Upper;
use crate::plan::meter::Meter;

/// The search gives up once its tables reach this size.
const MOST_BYTES: usize = 1 << 30;
/// It also gives up if nothing changes during this much work, plus all the work before.
const PATIENCE: u64 = 100_000_000;

#[derive(Clone, Copy)]
enum Method {
    Sweeps,
    Trials,
    Refining,
    Looping,
}

struct Account {
    method: Method,
    /// How much work it gets at the least, next to the method that pays best.
    least_share: f64,
    /// Work done, each piece divided by its share at the time. The least goes next.
    debt: f64,
    total_work: f64,
    /// These fade as more work is done.
    recent_gain: f64,
    recent_work: f64,
}

impl Account {
    fn new(method: Method, least_share: f64) -> Self {
        Self { method, least_share, debt: 0.0, total_work: 0.0, recent_gain: 0.0, recent_work: 0.0 }
    }

    fn record(&mut self, gain: f64, work: f64) {
        let fade = self.total_work / (self.total_work + 3.0 * work);
        self.total_work += work;
        self.recent_gain = fade * self.recent_gain + gain;
        self.recent_work = fade * self.recent_work + work;
    }

    fn rate(&self) -> f64 {
        self.recent_gain / self.recent_work.max(1.0)
    }
}

/// Narrows the meter's bounds, and returns the plan that attains the lower one after each first observation.
/// `value_scale` stands in for a gap that is infinite or absurdly wide.
pub(in crate::plan) fn search(
    lower: &mut Lower,
    upper: &mut Upper,
    precision: f64,
    value_scale: f64,
    meter: &mut Meter,
) -> Vec<(u32, u32)> {
    let dynamics = upper.dynamics;
    let mut accounts = vec![Account::new(Method::Trials, 0.2), Account::new(Method::Refining, 0.2)];
    if dynamics.horizon.is_none() && !dynamics.undiscounted {
        accounts.push(Account::new(Method::Looping, 0.05));
    }
    let sweeps = Sweeps::new(lower, meter);
    if !sweeps.is_empty() {
        accounts.insert(0, Account::new(Method::Sweeps, 0.05));
    }
    let (mut trials, mut refiner) = (Trials::new(), Refiner::new());
    let (value, mut start) = lower.at_start(meter);
    meter.tighten(value, upper.at_start());
    let (begun, first_gap) = (meter.work(), meter.gap().min(value_scale));
    let mut last_change = begun;

    while meter.gap() > precision.max(0.0) && !meter.halted() && meter.work() <= 2 * last_change + PATIENCE {
        let (before, nodes) = (meter.progress(), upper.nodes.len());
        let tolerances = Tolerances::new(meter.gap(), first_gap, dynamics);
        // Each turn grows with the work so far, which keeps the cost of bookkeeping a fixed share.
        let so_far = before.work - begun;
        let turn = (0..accounts.len()).min_by(|&a, &b| accounts[a].debt.total_cmp(&accounts[b].debt)).unwrap_or(0);
        match accounts[turn].method {
            Method::Sweeps => sweeps.run(lower, 0.01 * tolerances.gain, meter),
            Method::Trials => {
                while meter.work() <= before.work + so_far / 50 && !meter.halted() {
                    let from = refiner.suggest_start(meter).map(|node| &upper.nodes[node].belief);
                    trials.run(from, lower, tolerances, meter);
                }
            }
            Method::Refining => refiner.run(upper, lower, tolerances, meter),
            Method::Looping => {
                let sketch = Sketch::draw(lower, 30 + so_far.isqrt() as usize / 25, tolerances.cutoff, meter);
                sketch.adopt(lower, 0.01 * tolerances.gap, 100_000 + so_far / 4, meter);
            }
        }
        let (value, plans) = lower.at_start(meter);
        if value > before.lower {
            start = plans;
        }
        meter.tighten(value, upper.at_start());
        lower.collect_plans(&mut start, meter);

        let gain = (1.0 - meter.gap() / (before.upper - before.lower)).max(0.0);
        let work = (meter.work() - before.work) as f64;
        accounts[turn].record(gain, work);
        let best_rate = accounts.iter().map(Account::rate).fold(f64::MIN_POSITIVE, f64::max);
        accounts[turn].debt += work / accounts[turn].least_share.max(accounts[turn].rate() / best_rate);
        if gain > 1e-9 || upper.nodes.len() > nodes {
            last_change = meter.work();
        }
        if upper.bytes + lower.bytes() > MOST_BYTES {
            break;
        }
    }
    start
}
