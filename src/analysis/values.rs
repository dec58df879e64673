//! The values of policies, from the random one to one that sees the state, and the measures that rest on them.

use indexmap::IndexMap;
use serde::Serialize;

use super::memoryless::{BestMemoryless, without_noise};
use crate::model::{Noise, Pomdp};
use crate::plan::{
    Bounds, Choices, FullyObserved, OptimalityThresholds, Rounding, Solution, SolverSettings, Unplannable, WindowValue,
    allowance_with, best_windows, bound_by_openings, bound_memoryless, is_state_tracked, largest_reward, payoff_delay,
    solve, sure_chances, without_residue,
};

/// The planner's work on a small model.
const PLANNING_WORK: u64 = 200_000_000;

/// The gap asked of the planner, as a share of the size of the values.
const PRECISION: f64 = 1e-9;
/// That size is at least this share of the random policy's value, unless that is more than any reward.
const RANDOM_SHARE: f64 = 1e-3;
/// A policy that falls short by this share of the optimum still counts as optimal.
pub(super) const TOLERANCE: f64 = 1e-7;

const LARGEST_CONTROLLER: usize = 64;
/// The most work, on a small model, for each size of controller that is tried.
const CONTROLLER_WORK: u64 = 500_000_000;

/// Each is `None` if it was not found. At discount 1 it may be infinite, which JSON gives as null too.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Values {
    pub random: Option<f64>,
    /// The best deterministic memoryless policy found.
    pub memoryless: Option<f64>,
    pub memoryless_stochastic: Option<f64>,
    /// No memoryless policy is worth more.
    pub memoryless_upper: Option<f64>,
    /// No deterministic one is. It is sought only where nothing else settles whether memory is needed.
    pub memoryless_deterministic_upper: Option<f64>,
    pub windows: Vec<WindowValue>,
    pub optimal: Bounds,
    pub fully_observed: Option<f64>,
}

impl Values {
    /// The most that a deterministic memoryless policy can be worth, by all that is known.
    pub fn deterministic_upper(&self, exact: Exactness) -> f64 {
        let best = self.memoryless.filter(|_| exact.memoryless);
        let bounds = [best, self.memoryless_deterministic_upper, self.memoryless_upper, self.optimal.upper];
        bounds.into_iter().flatten().fold(f64::INFINITY, f64::min)
    }

    /// The names of the infinite ones, each with its sign.
    pub(super) fn infinite(&self) -> IndexMap<&'static str, &'static str> {
        let all = [
            ("random", self.random),
            ("memoryless", self.memoryless),
            ("memoryless_stochastic", self.memoryless_stochastic),
            ("optimal", self.optimal.lower),
            ("fully_observed", self.fully_observed),
        ];
        let signed = |value: f64| value.is_infinite().then_some(if value < 0.0 { "-inf" } else { "+inf" });
        all.into_iter().filter_map(|(name, value)| Some((name, signed(value?)?))).collect()
    }
}

/// Which figures are exact. The random and fully observed values always are, and each window says for itself.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Exactness {
    /// If not, the value is a lower bound.
    pub memoryless: bool,
    /// Likewise.
    pub memoryless_stochastic: bool,
    /// Whether the bounds have met.
    pub optimal: bool,
    /// If not, it is that of a policy not known to be optimal.
    pub payoff_delay: bool,
    /// If not, the size is an upper bound.
    pub controller_nodes: bool,
}

/// Bounds on the smallest window with which some policy is optimal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Depth {
    pub at_least: usize,
    pub at_most: Option<usize>,
}

impl Depth {
    pub fn exactly(self) -> Option<usize> {
        self.at_most.filter(|most| *most == self.at_least)
    }

    /// `None` if the bounds do not settle it.
    pub fn needs_memory(self) -> Option<bool> {
        (self.at_least > 0 || self.at_most == Some(0)).then_some(self.at_least > 0)
    }
}

#[derive(Default)]
pub(super) struct Valuation {
    pub values: Values,
    pub exact: Exactness,
    pub depth: Depth,
    pub payoff_delay: Option<f64>,
    pub controller_nodes: Option<usize>,
    /// The best stochastic memoryless policy found, if any has a finite value.
    pub chances: Vec<f64>,
}

/// The planner's bounds, and what they settle.
pub(super) struct Optimum<'a> {
    pomdp: &'a Pomdp,
    horizon: Option<u32>,
    solution: Solution,
    /// Some policy earns this. It is above the planner's own bound if the state can be tracked.
    lower: f64,
    random: Option<f64>,
    fully_observed: f64,
    rounding: Rounding,
    /// That of the values.
    size: f64,
    /// A policy worth this much counts as optimal.
    enough: f64,
    tolerance: f64,
    /// Multiplies every budget of work.
    effort: f64,
}

impl<'a> Optimum<'a> {
    pub fn new(
        pomdp: &'a Pomdp,
        horizon: Option<u32>,
        random: Option<f64>,
        fully_observed: f64,
        effort: f64,
    ) -> Result<Self, Unplannable> {
        // An optimum near 0 says nothing of how large a difference matters.
        let from_random = (RANDOM_SHARE * random.map_or(0.0, f64::abs)).min(largest_reward(pomdp));
        let size = fully_observed.abs().max(from_random).max(f64::MIN_POSITIVE);
        let settings = SolverSettings {
            precision: PRECISION * size,
            horizon,
            work: Some(allowance_with(pomdp, PLANNING_WORK, effort)),
        };
        let mut solution = solve(pomdp, &settings, &mut |_| false)?;
        let rounding = Rounding::new(pomdp, horizon.map(u64::from));
        (_, solution.upper) = rounding.ordered(solution.lower, solution.upper.min(fully_observed))?;
        let tolerance = (TOLERANCE * solution.upper.abs()).max(2.0 * settings.precision);
        let enough = solution.upper - tolerance;
        let lower = if solution.lower < enough && is_state_tracked(pomdp) { solution.upper } else { solution.lower };
        Ok(Self { pomdp, horizon, solution, lower, random, fully_observed, rounding, size, enough, tolerance, effort })
    }

    /// What is known of the optimum, given that some policy earns `lower`.
    pub fn valuation(&self, lower: f64) -> Result<Valuation, Unplannable> {
        let lower = lower.max(self.lower);
        let mut optimal = self.rounding.bounds(lower, self.solution.upper, self.size)?;
        if lower >= self.enough && (lower..=self.solution.upper).contains(&0.0) {
            optimal = Bounds { lower: Some(0.0), upper: Some(0.0) };
        }
        let controller_nodes = (self.solution.lower >= self.enough).then(|| self.fewest_nodes()).flatten();
        let (random, fully_observed) = (self.random, Some(self.fully_observed));
        Ok(Valuation {
            values: Values { random, optimal, fully_observed, ..Values::default() },
            exact: Exactness {
                optimal: lower >= self.enough,
                controller_nodes: controller_nodes == Some(1),
                ..Exactness::default()
            },
            controller_nodes,
            ..Valuation::default()
        })
    }

    /// Adds the policies with little memory. Under a horizon, the states of `counted` hold the time.
    pub fn with_simple_policies(
        &self,
        (counted, mdp): (&Pomdp, &FullyObserved),
        noise: &Noise,
        memoryless: &BestMemoryless,
    ) -> Result<Valuation, Unplannable> {
        let (actions, BestMemoryless { quiet, noisy, .. }) = (counted.actions.len(), memoryless);
        let mut stochastic = match self.random.filter(|value| value.is_finite() && quiet.stochastic.is_none()) {
            Some(random) => (Some(random), counted.random_chances()),
            None => (quiet.stochastic, quiet.chances.clone()),
        };
        let mut offer = |value: Option<f64>, chances: &[f64], has_noise: bool| {
            if value > stochastic.0.map(|best| best + PRECISION * best.abs()) {
                stochastic = (value, if has_noise { without_noise(chances, noise, actions) } else { chances.to_vec() });
            }
        };
        noisy.iter().for_each(|(_, found)| offer(found.stochastic, &found.chances, true));

        // If a policy that tosses coins is optimal, so is one that does not, unless it needs them to come to an end.
        // So noise changes the memory depth only then, and otherwise would only slow the search.
        let is_undiscounted = self.pomdp.discount == 1.0 && self.horizon.is_none();
        let shown_noise = noisy.as_ref().filter(|_| is_undiscounted);
        let (model, first) = shown_noise.map_or((counted, quiet), |(model, found)| (model, found));
        let possibly = self.short_of(quiet.stochastic.into_iter().fold(self.lower, f64::max));
        let windows =
            best_windows(model, mdp, first, OptimalityThresholds { possibly, surely: self.enough }, self.effort);
        offer(windows.memoryless, &sure_chances(&windows.memoryless_policy, actions), shown_noise.is_some());

        let with_noise = noisy.as_ref().map_or(quiet, |(_, found)| found);
        let deterministic = [windows.memoryless, quiet.deterministic, with_noise.deterministic];
        let deterministic = deterministic.into_iter().flatten().reduce(f64::max);
        let found = stochastic.0.into_iter().chain(deterministic).fold(f64::NEG_INFINITY, f64::max);
        let upper =
            if found >= self.enough { f64::INFINITY } else { bound_memoryless(counted, mdp, found, self.effort) };
        let (_, upper) = self.rounding.ordered(found, upper.min(self.solution.upper))?;
        let is_best =
            |value: f64| value >= self.enough.min(upper - (TOLERANCE * upper.abs()).max(PRECISION * self.size));
        let is_exact = with_noise.is_exact && !noise.is_partial || deterministic.is_some_and(is_best);

        let tidy = |value: f64| without_residue(value, self.size);
        let sees_all = !noise.is_present() || shown_noise.is_some() && !noise.is_partial;
        let window = |window: &WindowValue| {
            let value = window.value.into_iter().chain(deterministic).reduce(f64::max);
            let exact = window.exact && sees_all || value.is_some_and(|value| value >= self.enough);
            WindowValue { steps: window.steps, value: value.map(tidy), exact }
        };
        let mut all = self.valuation(windows.values.iter().filter_map(|window| window.value).fold(found, f64::max))?;
        all.values = Values {
            memoryless: deterministic.map(tidy).or(is_exact.then_some(f64::NEG_INFINITY)),
            memoryless_stochastic: found.is_finite().then(|| tidy(found)),
            memoryless_upper: Some(tidy(upper)),
            windows: windows.values.iter().map(window).collect(),
            ..all.values
        };
        all.payoff_delay = payoff_delay(counted, &self.solution.policy, self.effort);
        all.exact = Exactness {
            memoryless: is_exact,
            memoryless_stochastic: found.is_finite() && is_best(found),
            payoff_delay: self.solution.lower >= self.enough && all.payoff_delay.is_some_and(f64::is_finite),
            ..all.exact
        };
        let at_least = if is_undiscounted && !sees_all { 0 } else { windows.least_depth };
        all.depth = Depth { at_least, at_most: windows.sufficient_depth };
        all.chances = if found.is_finite() { stochastic.1 } else { Vec::new() };
        Ok(self.with_need_for_memory(all, Some((counted, mdp)), noise))
    }

    /// Raises the least depth by all the bounds together, and seeks one more if it is still open whether memory is needed.
    /// `whole` is the model with any horizon in its states, unless that is too large.
    pub fn with_need_for_memory(
        &self,
        mut all: Valuation,
        whole: Option<(&Pomdp, &FullyObserved)>,
        noise: &Noise,
    ) -> Valuation {
        let Some(short) = all.values.optimal.lower.map(|lower| self.short_of(lower)) else { return all };
        let falls_short = |all: &Valuation| all.values.deterministic_upper(all.exact) <= short;
        if all.depth.needs_memory().is_none() && !falls_short(&all) && all.values.memoryless <= Some(short) {
            // With noise for a coin, a deterministic policy is as good as a stochastic one.
            let choices = if noise.is_present() { Choices::Stochastic } else { Choices::Deterministic };
            let bound =
                bound_by_openings((self.pomdp, self.horizon), whole, choices, self.short_of(short), self.effort);
            let is_news = bound < all.values.deterministic_upper(all.exact).min(self.enough);
            all.values.memoryless_deterministic_upper = is_news.then(|| without_residue(bound, self.size));
        }
        let too_short = all.values.windows.iter().rfind(|window| window.exact && window.value <= Some(short));
        let at_least = too_short.map_or(falls_short(&all).into(), |window| window.steps + 1);
        all.depth.at_least = all.depth.at_least.max(at_least);
        all
    }

    /// If some policy earns `value`, none that earns this or less is optimal.
    fn short_of(&self, value: f64) -> f64 {
        value - 1.001 * self.tolerance
    }

    /// The size of the smallest controller found that is optimal.
    fn fewest_nodes(&self) -> Option<usize> {
        let work = allowance_with(self.pomdp, CONTROLLER_WORK, self.effort);
        let within = |most| {
            let controller = self.solution.controller(self.pomdp, most, work);
            Some(controller.filter(|found| found.value >= self.enough)?.nodes.len())
        };
        let (mut too_few, mut fewest) = (0, within(LARGEST_CONTROLLER)?);
        while too_few + 1 < fewest {
            let middle = usize::midpoint(too_few, fewest);
            match within(middle) {
                Some(nodes) => fewest = nodes,
                None => too_few = middle,
            }
        }
        Some(fewest)
    }
}

impl Valuation {
    /// What is known of a model that cannot be planned.
    pub fn refused(cause: &Unplannable, random: Option<f64>, fully_observed: Option<f64>) -> Self {
        let optimal = match cause {
            Unplannable::EndlessCost => Some(f64::NEG_INFINITY),
            Unplannable::EndlessReward { certain: true, .. } => Some(f64::INFINITY),
            _ => None,
        };
        let memoryless = optimal.filter(|value| *value < 0.0);
        let values = Values {
            random,
            memoryless,
            memoryless_stochastic: memoryless,
            optimal: Bounds { lower: optimal, upper: optimal },
            fully_observed: fully_observed.or(optimal),
            ..Values::default()
        };
        let is_known = memoryless.is_some();
        let exact = Exactness {
            memoryless: is_known,
            memoryless_stochastic: is_known,
            optimal: optimal.is_some(),
            ..Exactness::default()
        };
        Self { values, exact, ..Self::default() }
    }
}
