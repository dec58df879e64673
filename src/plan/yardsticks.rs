//! The values that a return is measured against, for the very episodes that are run.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use super::belief_values::BeliefValues;
use super::budget::{Budget, allowance_for};
use super::expected_return::expected_return;
use super::finite_history::evaluate::random_value;
use super::finite_history::lifting::{Choices, LIFTING_WORK, memoryless_upper_bound};
use super::finite_history::memoryless::{MEMORYLESS_WORK, search_memoryless};
use super::fully_observed::fully_observed;
use super::length::{EpisodeLength, ReturnRange};
use super::monitor::Progress;
use super::policy::Policy;
use super::rounding::{Bounds, CANCELLED, RELATIVE_ERROR, Rounding};
use super::solution::{Solution, StopReason};
use super::solve::solve_within;
use super::solver::Solver;
use super::unplannable::Unplannable;
use super::visible_rewards::{RewardObservations, visible_rewards};
use crate::model::Pomdp;

/// The gap at which planning stops.
pub(crate) const YARDSTICK_PRECISION: f64 = 1e-7;
/// Bounds that close around 0 say nothing of a small value, so they are narrowed again, to this share of their gap.
const NEAR_ZERO: f64 = 1e-6;
/// The work that planning may take, on a small model, and that valuing one policy may take on any.
const PLANNING_WORK: u64 = 400_000_000;
const EVALUATION_WORK: u64 = 2_000_000_000;
/// The largest model with counts in its states in which memoryless policies are searched.
const MOST_OUTCOMES: usize = 1 << 17;
/// Steps are not counted in that search if they could close no more than this share of its gap.
const WORTH_COUNTING: f64 = 0.01;

#[derive(Clone, Copy, Debug)]
pub(crate) struct YardstickSettings<'a> {
    /// Whether a policy may depend on past rewards. A memoryless one never does.
    pub rewards_visible: bool,
    pub length: EpisodeLength<'a>,
    /// Multiplies every budget of work. The usual is 1.
    pub effort: f64,
    /// Multiplies that of the search for the optimum again.
    pub search_effort: f64,
}

pub(crate) struct Yardsticks {
    /// The exact value of acting at random. `None` if it is infinite, or takes too long to find.
    pub random: Option<f64>,
    /// Of the best policy that sees only the current observation. It may be stochastic, but has no clock.
    pub memoryless: Bounds,
    /// Of the best policy of all, which knows the time left.
    pub optimal: Bounds,
    /// Earns at least the optimum's lower bound.
    pub policy: Policy,
    /// Turns an observation and a reward into what the policy observes. It ignores rewards if the policy must.
    pub reward_observations: RewardObservations,
    pub belief_values: BeliefValues,
}

/// Work is counted and not timed, so results repeat. If `stop` ends it early, all that is given is still sound.
pub(crate) fn yardsticks(
    pomdp: &Pomdp,
    settings: &YardstickSettings,
    stop: &mut dyn FnMut(&Progress) -> bool,
) -> Result<Yardsticks, Unplannable> {
    let (actions, length) = (pomdp.actions.len(), settings.length.simplified(pomdp));
    let visible = settings.rewards_visible.then(|| visible_rewards(pomdp));
    let work = (allowance_for(pomdp, PLANNING_WORK) as f64 * settings.effort * settings.search_effort) as u64;
    let solution = plan(visible.as_ref().map_or(pomdp, |visible| &visible.pomdp), length, work, stop)?;

    let progress = Progress { lower: solution.lower, upper: solution.upper, work: solution.work };
    let (stop, stopped) = (RefCell::new(stop), Cell::new(solution.ending == StopReason::Stopped));
    let stop = || {
        stopped.set(stopped.get() || stop.borrow_mut()(&progress));
        stopped.get()
    };
    let episodes = Episodes { pomdp, length, effort: settings.effort, stop: &stop };
    let random = episodes.random_value();
    // Planning that stops before its first sweep has no upper bound of its own.
    let upper = solution.upper.min(ReturnRange::new(pomdp).within(settings.length.longest(), 1.0).1);
    let memoryless = episodes.memoryless(random, upper);

    let rounding = Rounding::new(pomdp, length.longest());
    let lower = solution.lower.max(memoryless.lower);
    let size = [random.unwrap_or(0.0), lower].into_iter().filter(|value| value.is_finite());
    let size = size.fold(0.0, |size, value| value.abs().max(size));
    // Where planning stops early, a memoryless policy may be the best known.
    let (policy, visible) = match memoryless.lower - solution.lower > CANCELLED * size {
        true => (Policy::memoryless(memoryless.chances, actions), None),
        false => (solution.policy, visible),
    };
    Ok(Yardsticks {
        random,
        memoryless: rounding.bounds(memoryless.lower, memoryless.upper, size)?,
        optimal: rounding.bounds(lower, upper, size)?,
        policy,
        reward_observations: visible.map_or_else(|| RewardObservations::hidden(pomdp), |seen| seen.reward_observations),
        belief_values: BeliefValues::new(solution.vectors, pomdp.states.len()),
    })
}

fn plan(
    pomdp: &Pomdp,
    length: EpisodeLength,
    work: u64,
    stop: &mut dyn FnMut(&Progress) -> bool,
) -> Result<Solution, Unplannable> {
    let mut solve = |precision, work| solve_within(Solver::new(precision), pomdp, length, Some(work), stop);
    let first = solve(YARDSTICK_PRECISION, work)?;
    let gap = first.upper - first.lower;
    if first.ending != StopReason::Converged || gap == 0.0 || first.lower > 0.0 || first.upper < 0.0 {
        return Ok(first);
    }
    let second = solve(NEAR_ZERO * gap, work.saturating_sub(first.work) / 8)?;
    Ok(if second.upper - second.lower < gap { second } else { Solution { ending: second.ending, ..first } })
}

/// The exact value of acting at random. `None` if it is infinite, or takes too long to find.
pub(crate) fn random_return(pomdp: &Pomdp, length: EpisodeLength) -> Option<f64> {
    Episodes { pomdp, length, effort: 1.0, stop: &|| false }.random_value()
}

struct Episodes<'a> {
    pomdp: &'a Pomdp,
    length: EpisodeLength<'a>,
    effort: f64,
    stop: &'a dyn Fn() -> bool,
}

struct BestMemoryless {
    lower: f64,
    upper: f64,
    /// The policy that earns the lower bound.
    chances: Vec<f64>,
}

impl Episodes<'_> {
    fn budget(&self, work: u64) -> Budget<'_> {
        Budget::new((work as f64 * self.effort) as u64).until(self.stop)
    }

    fn value(&self, policy: &Policy) -> (f64, f64) {
        let budget = &mut Budget::new((EVALUATION_WORK as f64 * self.effort.max(1.0)) as u64).until(self.stop);
        expected_return(self.pomdp, self.length, policy, budget)
    }

    fn random_value(&self) -> Option<f64> {
        let (least, most) = ReturnRange::new(self.pomdp).within(None, self.length.weight_cut_off(self.pomdp.discount));
        let unlimited =
            (self.length.weight_cut_off(self.pomdp.discount) <= CANCELLED).then(|| random_value(self.pomdp));
        match unlimited.flatten().filter(|value| most - least <= CANCELLED * value.abs()) {
            None if self.length.earliest_end().is_some() => {
                let actions = self.pomdp.actions.len();
                let (lower, upper) = self.value(&match self.pomdp.has_guards() {
                    true => Policy::memoryless(self.pomdp.random_chances(), actions),
                    false => Policy::blind(None, actions),
                });
                (lower == upper).then_some(lower)
            }
            value => value,
        }
    }

    /// Searches the model without its limit, and then with ever more of it, for as long as that could matter.
    /// `upper` bounds every policy.
    fn memoryless(&self, random: Option<f64>, upper: f64) -> BestMemoryless {
        let (pomdp, actions) = (self.pomdp, self.pomdp.actions.len());
        let chances = pomdp.random_chances();
        let mut best = BestMemoryless { lower: random.unwrap_or(f64::NEG_INFINITY), upper, chances };
        let range = ReturnRange::new(pomdp);
        for (counted, ignored) in self.length.relaxations() {
            let model = match counted.earliest_end() {
                None => Some(Cow::Borrowed(pomdp)),
                Some(_) => counted.unrolled(pomdp, MOST_OUTCOMES).map(Cow::Owned),
            };
            let Some(model) = model.filter(|_| !(self.stop)()) else { break };
            let Ok(mdp) = fully_observed(&model, None) else { continue };
            let (least, most) = range.within(None, ignored.weight_cut_off(pomdp.discount));
            let found = search_memoryless(&model, &mdp, self.budget(allowance_for(pomdp, MEMORYLESS_WORK)));
            let relaxed = found.stochastic.unwrap_or(f64::NEG_INFINITY);
            let value = match most - least <= CANCELLED * relaxed.abs() && relaxed.is_finite() {
                true => relaxed,
                false if self.length.earliest_end().is_none() => relaxed,
                false => self.value(&Policy::memoryless(found.chances.clone(), actions)).0,
            };
            if value > best.lower {
                (best.lower, best.chances) = (value, found.chances);
            }
            let is_settled = |best: &BestMemoryless| best.upper - best.lower <= RELATIVE_ERROR * best.lower.abs();
            if least.is_finite() && !(best.lower.is_finite() && is_settled(&best)) {
                let budget = &mut self.budget(allowance_for(pomdp, LIFTING_WORK));
                let bound = memoryless_upper_bound(&model, &mdp, Choices::Stochastic, relaxed, budget);
                best.upper = best.upper.min(bound - least);
            }
            if best.lower.is_finite()
                && (is_settled(&best) || most - least <= WORTH_COUNTING * (best.upper - best.lower))
            {
                break;
            }
        }
        best
    }
}
