//! Bounds on the value of each action at a belief: of taking it, and acting optimally from then on.
//!
//! The search of `solve` is started from the beliefs that follow the actions. One search serves them all, in a model
//! whose first observation also says which action was taken.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::bounds::induction::LONG_HORIZON;
use super::length::ReturnRange;
use super::monitor::{Monitor, Progress};
use super::outcomes::{expected_reward, largest_reward, possible};
use super::problem::{Problem, longest_horizon};
use super::rounding::Rounding;
use super::solution::StopReason;
use super::solve::{SolverSettings, solve};
use super::solver::Solver;
use super::unplannable::Unplannable;
use crate::model::{Outcome, Pomdp};

/// The work of the first round: a few hundredths of a second, and more for each outcome of the model.
const FIRST_WORK: u64 = 7_000_000;
const WORK_PER_OUTCOME: u64 = 1500;
/// A model with no more outcomes gets only that round, so that its answer is quick and repeats.
const SMALL_MODEL: u64 = 2000;
const GROWTH: u64 = 4;
const USUAL_PRECISION: f64 = 1e-6;
/// Actions whose values differ by less than this share of the largest reward are equally good.
const TIE: f64 = 1e-6;

/// Bounds on what follows each action, and whether more work could narrow them.
type Futures = (Vec<[f64; 2]>, bool);

#[derive(Clone, Copy)]
pub(crate) enum Effort {
    /// One round on a small model. On any other, until the best action is known.
    Usual,
    /// Until the best action is known.
    UntilSettled,
    /// Until every action's bounds are this close.
    Precision(f64),
}

pub(crate) struct ActionValues {
    /// Those that every state of the belief allows.
    pub actions: Vec<usize>,
    /// By action. Any that is not among those is worth minus infinity.
    pub bounds: Vec<[f64; 2]>,
    tie: f64,
}

impl ActionValues {
    /// The first of those that are sure of the most.
    pub fn best(&self) -> usize {
        let most = self.bounds.iter().map(|[lower, _]| *lower).fold(f64::NEG_INFINITY, f64::max);
        self.actions.iter().copied().find(|action| self.bounds[*action][0] >= most - self.tie).unwrap_or(0)
    }

    /// The most that another action may be worth beyond this one. It is 0 if none can be better.
    pub fn regret(&self, action: usize) -> f64 {
        let others = self.bounds.iter().enumerate().filter(|(other, _)| *other != action);
        let lead = others.map(|(_, [_, upper])| upper - self.bounds[action][0]).fold(0.0, f64::max);
        if lead > 2.0 * self.tie { lead } else { 0.0 }
    }

    fn contenders(&self) -> Vec<usize> {
        let sure = self.bounds[self.best()][0];
        self.actions.iter().copied().filter(|&action| self.bounds[action][1] >= sure).collect()
    }
}

/// `horizon` counts the steps that are left, the action's own among them. Ends early once `stop` says so.
pub(crate) fn action_values(
    pomdp: &Pomdp,
    belief: &[(u32, f64)],
    horizon: Option<u32>,
    effort: Effort,
    stop: &mut dyn FnMut() -> bool,
) -> Result<ActionValues, Unplannable> {
    let (later, all) = (horizon.map(|steps| steps.saturating_sub(1)), 0..pomdp.actions.len());
    let is_allowed = |action: &usize| belief.iter().all(|(state, _)| pomdp.allows(*state as usize, *action));
    let mut actions = Vec::from_iter(all.clone().filter(is_allowed));
    let reward = |action: usize| -> f64 {
        belief.iter().map(|&(state, weight)| weight * expected_reward(pomdp.outcomes(state as usize, action))).sum()
    };
    let rewards: Vec<f64> = all.map(reward).collect();
    let (least, most) = ReturnRange::new(pomdp).within(later.map(u64::from), pomdp.discount);
    let mut bounds = vec![[f64::NEG_INFINITY; 2]; rewards.len()];
    actions.iter().for_each(|&action| bounds[action] = [rewards[action] + least, rewards[action] + most]);
    let mut values = ActionValues { actions: actions.clone(), bounds, tie: TIE * largest_reward(pomdp) };
    if least == most || actions.is_empty() {
        return Ok(values);
    }

    let size = pomdp.transitions.items() as u64 * u64::from(later.unwrap_or(1));
    let (precision, mut work) = match effort {
        Effort::Precision(precision) => (precision, u64::MAX),
        _ => (USUAL_PRECISION.min(values.tie), FIRST_WORK + WORK_PER_OUTCOME * size),
    };
    let mut search = Search { pomdp, after: pomdp.clone(), belief, horizon: later, precision, stop };
    loop {
        let (found, could_go_on) = search.futures(&actions, work)?;
        for (&action, future) in actions.iter().zip(found) {
            let ([lower, upper], known) =
                (future.map(|end| rewards[action] + pomdp.discount * end), values.bounds[action]);
            let (lower, upper) =
                Rounding::new(pomdp, horizon.map(u64::from)).ordered(known[0].max(lower), known[1].min(upper))?;
            values.bounds[action] = [lower, upper];
        }
        let is_enough = matches!(effort, Effort::Usual) && size <= SMALL_MODEL || values.regret(values.best()) == 0.0;
        if is_enough || !could_go_on || (search.stop)() {
            return Ok(values);
        }
        (actions, work) = (values.contenders(), work.saturating_mul(GROWTH));
    }
}

struct Search<'a> {
    pomdp: &'a Pomdp,
    /// The model, with a start that follows some actions at the belief.
    after: Pomdp,
    belief: &'a [(u32, f64)],
    horizon: Option<u32>,
    precision: f64,
    stop: &'a mut dyn FnMut() -> bool,
}

impl Search<'_> {
    /// Bounds on the value after each action, and whether more work could narrow them.
    fn futures(&mut self, actions: &[usize], work: u64) -> Result<Futures, Unplannable> {
        if let Some(found) = self.together(actions, work)? {
            return Ok(found);
        }
        let (mut futures, mut could_go_on) = (vec![[f64::NEG_INFINITY, f64::INFINITY]; actions.len()], false);
        // Without a budget, a first action whose bounds never meet would leave no time for the others.
        let mut share = if work == u64::MAX { FIRST_WORK } else { work / actions.len() as u64 };
        loop {
            for (&action, future) in actions.iter().zip(&mut futures) {
                if (self.stop)() || future[1] - future[0] <= self.precision || future[1] == f64::NEG_INFINITY {
                    continue;
                }
                self.start_after(&[action]);
                let settings = SolverSettings { precision: self.precision, horizon: self.horizon, work: Some(share) };
                match solve(&self.after, &settings, &mut |_| (self.stop)()) {
                    Err(Unplannable::EndlessCost) => *future = [f64::NEG_INFINITY; 2],
                    solution => {
                        let solution = solution?;
                        *future = [future[0].max(solution.lower), future[1].min(solution.upper)];
                        could_go_on |= solution.ending == StopReason::OutOfWork;
                    }
                }
            }
            if work < u64::MAX || !std::mem::take(&mut could_go_on) {
                return Ok((futures, could_go_on));
            }
            share = share.saturating_mul(GROWTH);
        }
    }

    /// Gives nothing where planning takes more than one search, as under a long horizon or with traps at discount 1.
    fn together(&mut self, actions: &[usize], work: u64) -> Result<Option<Futures>, Unplannable> {
        if self.horizon.is_some_and(|steps| steps >= LONG_HORIZON || steps > longest_horizon(self.pomdp)) {
            return Ok(None);
        }
        let (taken, count) = (self.start_after(actions), actions.len() as f64);
        let mut stop = |_: &Progress| (self.stop)();
        let rounding = Rounding::new(&self.after, self.horizon.map(u64::from));
        let monitor = &mut Monitor::new(work, Some(&mut stop)).allowing(rounding);
        let problem = Problem::new(&self.after, self.horizon, monitor)?;
        if problem.may_never_end {
            return Ok(None);
        }
        let solution = Solver::new(self.precision / count).search(&problem, monitor)?;
        let mut futures = vec![[0.0; 2]; actions.len()];
        for (seen, shares) in &solution.shares {
            let future = &mut futures[taken[*seen as usize - self.pomdp.observations.len()]];
            *future = [0, 1].map(|end| future[end] + count * shares[end]);
        }
        Ok((!solution.shares.is_empty()).then_some((futures, solution.ending == StopReason::OutOfWork)))
    }

    /// Each action is equally likely. Gives, for each new observation, the position of its action.
    fn start_after(&mut self, actions: &[usize]) -> Vec<usize> {
        let (pomdp, after) = (self.pomdp, &mut self.after);
        let (mut emissions, mut observations) = <(IndexSet<_, FxBuildHasher>, IndexSet<_, FxBuildHasher>)>::default();
        after.start.clear();
        for (position, &action) in actions.iter().enumerate() {
            for &(state, weight) in self.belief {
                after.start.extend(possible(pomdp.outcomes(state as usize, action)).map(|outcome| Outcome {
                    next: outcome.next,
                    emission: (pomdp.emissions.len() + emissions.insert_full((position, outcome.emission)).0) as u32,
                    probability: weight * outcome.probability / actions.len() as f64,
                    reward: 0.0,
                }));
            }
        }
        (after.emissions, after.observations) = (pomdp.emissions.clone(), pomdp.observations.clone());
        for (position, emission) in emissions {
            let mut number = |seen| (pomdp.observations.len() + observations.insert_full((position, seen)).0) as u32;
            after
                .emissions
                .push(pomdp.emissions[emission as usize].iter().map(|&(seen, chance)| (number(seen), chance)));
        }
        after.observations.extend(observations.iter().map(|&(_, seen)| pomdp.observations[seen as usize].clone()));
        observations.into_iter().map(|(position, _)| position).collect()
    }
}
