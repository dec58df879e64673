//! Planning at discount 1 where some episodes cannot end, so that a policy may be worth minus infinity.
//!
//! The search needs finite numbers, so it is run on models that stand in for the true one. Ending the episode at a large
//! cost in place of each trap gives an upper bound. The lower bound is the exact value, in the true model, of a
//! controller found that way or with a slight discount.

use super::almost_sure::is_surely_trapped;
use super::loops::Loops;
use super::monitor::{Monitor, Progress};
use super::outcomes::largest_reward;
use super::policy::Policy;
use super::problem::Problem;
use super::rounding::Rounding;
use super::solution::{Solution, StopReason};
use super::solver::Solver;
use super::unplannable::Unplannable;
use crate::model::{Outcome, Pomdp};

const SLIGHT_DISCOUNT: f64 = 0.9999;
/// The most work for the discounted model, which gives no upper bound.
const DISCOUNTED_WORK: u64 = 200_000_000;
/// The costs of a trap that are tried, as multiples of the largest reward.
const PENALTIES: [f64; 2] = [1e4, 1e8];
const MOST_NODES: usize = 100_000;
/// A controller may take this much work, beyond a share of what its search took.
const CONTROLLER_WORK: u64 = 50_000_000;

/// Plans for one model as it stands, with a table for each step if there is a horizon.
pub(super) fn solve_model(
    solver: Solver,
    pomdp: &Pomdp,
    horizon: Option<u32>,
    monitor: &mut Monitor,
) -> Result<Solution, Unplannable> {
    let problem = Problem::new(pomdp, horizon, monitor)?;
    if problem.may_never_end { solve_with_traps(solver, &problem, monitor) } else { solver.search(&problem, monitor) }
}

fn solve_with_traps(solver: Solver, problem: &Problem, monitor: &mut Monitor) -> Result<Solution, Unplannable> {
    let pomdp = problem.pomdp;
    let mut best = Solution::unsearched(Policy::blind(None, problem.actions), None);
    let Some(loops) = Loops::find(problem, monitor)? else { return best.concluded(solver.precision, monitor) };
    if is_surely_trapped(problem, &loops, monitor) {
        return Err(Unplannable::EndlessCost);
    }
    let largest = largest_reward(pomdp);
    for penalty in [None].into_iter().chain(PENALTIES.map(Some)) {
        if monitor.gap() <= solver.precision || monitor.halted() {
            break;
        }
        let left = monitor.budget() - monitor.work();
        let (model, work) = match penalty {
            None => (Pomdp { discount: SLIGHT_DISCOUNT, ..pomdp.clone() }, DISCOUNTED_WORK.min(left / 4)),
            Some(penalty) => (penalised(problem, &loops, penalty * largest), left),
        };
        let upper = |upper: f64| if penalty.is_some() { upper } else { f64::INFINITY };
        let mut watch = |monitor: &mut Monitor, now: &Progress| {
            monitor.tighten(f64::NEG_INFINITY, upper(now.upper));
            monitor.gap() <= solver.precision
        };
        let found = monitor.delegate(work, Rounding::new(&model, None), &mut watch, |monitor| {
            solver.search(&Problem::new(&model, None, monitor)?, monitor)
        })?;
        let controller = found.controller(pomdp, MOST_NODES, CONTROLLER_WORK + found.work / 4);
        let controller = controller.filter(|controller| controller.value > monitor.progress().lower);
        monitor.tighten(controller.as_ref().map_or(f64::NEG_INFINITY, |found| found.value), upper(found.upper));
        let is_stuck = penalty.is_some() && found.ending != StopReason::Converged;
        if let Some(controller) = controller {
            best = Solution { policy: controller.policy(problem.actions), is_of_stand_in: true, ..found };
        }
        if is_stuck {
            break;
        }
    }
    best.concluded(solver.precision, monitor)
}

/// The same model, but each action that risks a trap ends the episode at a cost.
fn penalised(problem: &Problem, loops: &Loops, cost: f64) -> Pomdp {
    let (pomdp, actions) = (problem.pomdp, problem.actions);
    let fall = [Outcome { next: pomdp.states.len() as u32, emission: 0, probability: 1.0, reward: -cost }];
    let rows =
        pomdp.transitions.iter().enumerate().map(|(choice, row)| {
            if loops.is_fatal(problem, choice / actions, choice % actions) { &fall[..] } else { row }
        });
    let transitions = rows.chain(std::iter::repeat_n(&[][..], actions)).map(|row| row.iter().copied()).collect();
    let mut model = Pomdp { transitions, ..pomdp.clone() };
    model.states.push("trap".into());
    model.terminal.push(true);
    model
}
