//! Planning for episodes that are cut off after some number of steps.
//!
//! Keeping count of the steps multiplies the model, and is often needless: the discount leaves little weight to what is
//! cut off, or a good policy has finished by then. So we first plan as if there were no limit, and bound what the limit
//! can change. Only if that leaves a gap are the steps counted.

use std::borrow::Cow;

use super::bounds::induction::LONG_HORIZON;
use super::bounds::lower::LowerBound;
use super::budget::Budget;
use super::expected_return::expected_return;
use super::fully_observed::fully_observed;
use super::length::{EpisodeLength, ReturnRange};
use super::monitor::{Monitor, Progress};
use super::problem::longest_horizon;
use super::rounding::{CANCELLED, Rounding};
use super::solution::Solution;
use super::solver::Solver;
use super::traps::solve_model;
use super::unplannable::Unplannable;
use crate::model::Pomdp;

/// The largest model with counts in its states that is planned.
const MOST_OUTCOMES: usize = 1 << 20;
/// A model that leaves out a count gets one part in this many of the work, and no more than the second figure,
/// unless its own gap is wider than all that the count could change.
const RELAXED_PARTS: u64 = 3;
const MOST_RELAXED_WORK: u64 = 200_000_000;
/// What the limit can change is bounded more closely only if it is this share of the gap.
const WORTH_NARROWING: f64 = 0.01;
/// The work for valuing a policy under the limit, beyond a share of what its search took.
const EVALUATION_WORK: u64 = 100_000_000;
/// Where less weight than this is cut off, and there is a budget, counting the steps gets only as much work as
/// has been done already, plus the second figure.
const SLIGHT_WEIGHT: f64 = 1e-3;
const SLIGHT_WORK: u64 = 50_000_000;

pub(super) fn solve_limited(
    solver: Solver,
    pomdp: &Pomdp,
    length: EpisodeLength,
    monitor: &mut Monitor,
) -> Result<Solution, Unplannable> {
    let most = longest_horizon(pomdp);
    let steps = length.steps.filter(|_| !length.counts_kinds()).map(|steps| u32::try_from(steps).unwrap_or(u32::MAX));
    let horizon = steps.filter(|steps| *steps <= most);
    if horizon.is_some_and(|horizon| horizon < LONG_HORIZON) {
        return solve_model(solver, pomdp, horizon, monitor);
    }
    if length.is_never_reached(pomdp) {
        return solve_model(solver, pomdp, None, monitor);
    }
    let mut limited = Limited { solver, pomdp, length, range: ReturnRange::new(pomdp), best: None };
    let (least, greatest) = limited.range.within(length.longest(), 1.0);
    monitor.tighten(least, greatest);
    let (mut refusal, mut work) = (Unplannable::HorizonTooLong { most }, u64::MAX);
    let fits = |counted: &EpisodeLength| match counted.earliest_end() {
        None => true,
        Some(_) if steps.is_some() => horizon.is_some(),
        Some(_) => counted.combinations().saturating_mul(pomdp.transitions.items() as u64) <= MOST_OUTCOMES as u64,
    };
    let relaxations: Vec<_> = length.relaxations().into_iter().filter(|(counted, _)| fits(counted)).collect();
    for (number, (counted, ignored)) in (1..).zip(&relaxations) {
        if limited.best.is_some() && (monitor.gap() <= solver.precision || monitor.halted()) {
            break;
        }
        let (model, horizon) = match counted.earliest_end() {
            None => (Some(Cow::Borrowed(pomdp)), None),
            Some(_) if steps.is_some() => (Some(Cow::Borrowed(pomdp)), horizon),
            Some(_) => (counted.unrolled(pomdp, MOST_OUTCOMES).map(Cow::Owned), None),
        };
        let Some(model) = model else { continue };
        let is_last = number == relaxations.len();
        let weight = ignored.weight_cut_off(pomdp.discount);
        match limited.solve_relaxed(Relaxed { model: &model, horizon, weight, is_last }, work, monitor) {
            Ok(()) if weight <= SLIGHT_WEIGHT && monitor.budget() < u64::MAX => work = monitor.work() + SLIGHT_WORK,
            Ok(()) => {}
            Err(cause @ (Unplannable::NoActions | Unplannable::OutOfRange)) => return Err(cause),
            Err(cause) if weight == 0.0 => refusal = cause.unless_fault()?,
            Err(cause) => _ = cause.unless_fault()?,
        }
    }
    let best = limited.best.ok_or(refusal)?;
    if horizon.is_none() && monitor.gap() > solver.precision && !monitor.stopped() {
        let seeing = steps.filter(|steps| *steps < u32::MAX).and_then(|steps| fully_observed(pomdp, Some(steps)).ok());
        monitor.tighten(least, seeing.map_or(greatest, |mdp| mdp.value));
    }
    Solution { horizon: steps, ..best }.concluded(solver.precision, monitor)
}

struct Limited<'a> {
    solver: Solver,
    pomdp: &'a Pomdp,
    length: EpisodeLength<'a>,
    range: ReturnRange,
    /// Its policy earns the monitor's lower bound.
    best: Option<Solution>,
}

/// A model whose episodes may go on after the true ones are cut off.
#[derive(Clone, Copy)]
struct Relaxed<'a> {
    model: &'a Pomdp,
    horizon: Option<u32>,
    /// The most weight that the discount leaves to those further steps.
    weight: f64,
    /// Whether no model that counts more will be planned.
    is_last: bool,
}

impl Limited<'_> {
    fn solve_relaxed(&mut self, relaxed: Relaxed, work: u64, monitor: &mut Monitor) -> Result<(), Unplannable> {
        let Relaxed { model, horizon, weight, is_last } = relaxed;
        let (precision, before) = (self.solver.precision, monitor.progress().lower);
        let (least, most) = self.range.within(None, weight);
        let solver = Solver { precision: (precision - (most - least)).max(precision / 2.0), ..self.solver };
        let share = MOST_RELAXED_WORK.min(monitor.budget() / RELAXED_PARTS);
        let mut watch = |monitor: &mut Monitor, now: &Progress| {
            monitor.tighten(now.lower - most, now.upper - least);
            monitor.gap() <= precision || !is_last && now.work >= share && now.upper - now.lower <= most - least
        };
        let rounding = Rounding::new(model, horizon.map(u64::from));
        let mut found =
            monitor.delegate(work, rounding, &mut watch, |inner| solve_model(solver, model, horizon, inner))?;

        // Any policy can be carried on after it is cut off, and then loses no more than the worst state is worth.
        let (mut lower, mut upper) = (found.lower - most, found.upper - least);
        let negligible = WORTH_NARROWING * (found.upper - found.lower) + CANCELLED * found.lower.abs();
        if weight > 0.0 && most - least >= negligible {
            let worst = found.vectors.as_ref().filter(|_| !found.is_of_stand_in).map(LowerBound::worst_value);
            upper = upper.min(found.upper - weight * worst.unwrap_or(f64::NEG_INFINITY).min(0.0));
            let allowance = EVALUATION_WORK + found.work / 4;
            let budget = &mut Budget::new(allowance);
            lower = lower.max(expected_return(self.pomdp, self.length, &found.policy, budget).0);
            monitor.spend((allowance - budget.left()) as usize);
        }
        monitor.tighten(lower, upper);
        if lower > before || self.best.is_none() {
            // Vectors over the states of another model are of no use to the caller.
            if !std::ptr::eq(model, self.pomdp) {
                found.vectors = self.best.take().and_then(|best| best.vectors);
            }
            self.best = Some(found);
        }
        Ok(())
    }
}
