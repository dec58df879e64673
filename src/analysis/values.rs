//! The values of policies, from the random one to one that sees the state, and the measures that rest on them.

use indexmap::IndexMap;
use serde::Serialize;

use super::memoryless::{BestMemoryless, without_noise};
use crate::model::{Noise, Pomdp};
use crate::plan::{
    Bounds, FullyObserved, OptimalityThresholds, Rounding, Settings, Solution, Unplannable, WindowValue, allowance_for,
    best_windows, bound_memoryless, largest_reward, payoff_delay, solve, sure_chances, without_residue,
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
    pub windows: Vec<WindowValue>,
    pub optimal: Bounds,
    pub fully_observed: Option<f64>,
}

impl Values {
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
    solution: Solution,
    random: Option<f64>,
    fully_observed: f64,
    rounding: Rounding,
    /// That of the values.
    size: f64,
    /// A policy worth this much counts as optimal.
    enough: f64,
    tolerance: f64,
    /// Whether nothing but endings keeps the value finite.
    is_undiscounted: bool,
}

impl<'a> Optimum<'a> {
    pub fn new(
        pomdp: &'a Pomdp,
        horizon: Option<u32>,
        random: Option<f64>,
        fully_observed: f64,
    ) -> Result<Self, Unplannable> {
        // An optimum near 0 says nothing of how large a difference matters.
        let from_random = (RANDOM_SHARE * random.map_or(0.0, f64::abs)).min(largest_reward(pomdp));
        let size = fully_observed.abs().max(from_random).max(f64::MIN_POSITIVE);
        let settings =
            Settings { precision: PRECISION * size, horizon, work: Some(allowance_for(pomdp, PLANNING_WORK)) };
        let mut solution = solve(pomdp, &settings, &mut |_| false)?;
        let rounding = Rounding::new(pomdp, horizon.map(u64::from));
        (_, solution.upper) = rounding.ordered(solution.lower, solution.upper.min(fully_observed))?;
        let tolerance = (TOLERANCE * solution.upper.abs()).max(2.0 * settings.precision);
        let (enough, is_undiscounted) = (solution.upper - tolerance, pomdp.discount == 1.0 && horizon.is_none());
        Ok(Self { pomdp, solution, random, fully_observed, rounding, size, enough, tolerance, is_undiscounted })
    }

    /// What is known of the optimum, given that some policy earns `lower`.
    pub fn valuation(&self, lower: f64) -> Result<Valuation, Unplannable> {
        let lower = lower.max(self.solution.lower);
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
        let mut stochastic = (quiet.stochastic, quiet.chances.clone());
        let mut offer = |value: Option<f64>, chances: &[f64], has_noise: bool| {
            if value > stochastic.0.map(|best| best + PRECISION * best.abs()) {
                stochastic = (value, if has_noise { without_noise(chances, noise, actions) } else { chances.to_vec() });
            }
        };
        noisy.iter().for_each(|(_, found)| offer(found.stochastic, &found.chances, true));

        // If a policy that tosses coins is optimal, so is one that does not, unless it needs them to come to an end.
        // So noise changes the memory depth only then, and otherwise would only slow the search.
        let shown_noise = noisy.as_ref().filter(|_| self.is_undiscounted);
        let (model, first) = shown_noise.map_or((counted, quiet), |(model, found)| (model, found));
        let possibly = quiet.stochastic.into_iter().fold(self.solution.lower, f64::max) - 1.001 * self.tolerance;
        let windows = best_windows(model, mdp, first, OptimalityThresholds { possibly, surely: self.enough });
        offer(windows.memoryless, &sure_chances(&windows.memoryless_policy, actions), shown_noise.is_some());

        let with_noise = noisy.as_ref().map_or(quiet, |(_, found)| found);
        let deterministic = [windows.memoryless, quiet.deterministic, with_noise.deterministic];
        let deterministic = deterministic.into_iter().flatten().reduce(f64::max);
        let found = stochastic.0.into_iter().chain(deterministic).fold(f64::NEG_INFINITY, f64::max);
        let upper = if found >= self.enough { f64::INFINITY } else { bound_memoryless(counted, mdp, found) };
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
        all.payoff_delay = payoff_delay(counted, &self.solution.policy);
        all.exact = Exactness {
            memoryless: is_exact,
            memoryless_stochastic: found.is_finite() && is_best(found),
            payoff_delay: self.solution.lower >= self.enough && all.payoff_delay.is_some(),
            ..all.exact
        };
        let at_least = if self.is_undiscounted && !sees_all { 0 } else { windows.least_depth };
        all.depth = Depth { at_least, at_most: windows.sufficient_depth };
        all.chances = if found.is_finite() { stochastic.1 } else { Vec::new() };
        Ok(all)
    }

    /// The size of the smallest controller found that is optimal.
    fn fewest_nodes(&self) -> Option<usize> {
        let work = allowance_for(self.pomdp, CONTROLLER_WORK);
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
