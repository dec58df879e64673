//! The search for the best deterministic policy with a given window.
//!
//! Branch and bound, as in Littman (1994) and Meuleau, Kim, Kaelbling and Cassandra (1999), chooses actions only for
//! contexts that the choices so far can reach. Beyond an open context, our bound lets the agent see the state, after
//! one action that must suit every state behind that context. Local search supplies policies to beat, and carries on
//! where branching cannot finish.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::window_model::{ContextPolicy, OPEN, WindowModel, choose, chosen};
use super::window_policy::Choice;
use crate::plan::belief::{argmax, dot};
use crate::plan::budget::Budget;
use crate::plan::fully_observed::{FullyObserved, largest};
use crate::random::{Purpose, Stream};

/// A relative gain smaller than this is rounding.
const NEGLIGIBLE: f64 = 1e-10;
/// The most choices that one perturbation changes.
const MOST_PERTURBED: usize = 4;

pub(super) struct PolicySearch<'a> {
    pub model: WindowModel<'a>,
    mdp: &'a FullyObserved,
    /// The best policy so far, by context. Until one beats it, this is the inherited policy.
    pub actions: Vec<u32>,
    pub value: f64,
}

/// A context being branched on.
struct Branch {
    context: u32,
    /// The actions not yet tried and a bound for each, best last.
    untried: Vec<(u32, f64)>,
    /// How many choices had been made before it.
    depth: usize,
}

/// The open contexts that a partial policy reaches.
struct Frontier {
    bound: f64,
    /// The discounted chance of meeting each before any other, and the bound's share for each action there.
    contexts: IndexMap<u32, (f64, Vec<f64>), FxBuildHasher>,
}

/// What a value must exceed to count as better.
pub(super) fn just_above(value: f64) -> f64 {
    if value.is_finite() { value + NEGLIGIBLE * value.abs() } else { value }
}

impl<'a> PolicySearch<'a> {
    /// `value` is that of the model's inherited policy, or minus infinity if that is unknown.
    pub fn new(model: WindowModel<'a>, mdp: &'a FullyObserved, value: f64) -> Self {
        Self { model, mdp, actions: Vec::new(), value }
    }

    /// Those of the best policy found.
    pub fn choices(&self) -> impl Iterator<Item = Choice<'_>> {
        let choice = |context| Some((self.model.context(context), chosen(&self.actions, context)?));
        (0..self.model.context_count() as u32).filter_map(choice)
    }

    /// Looks for the best policy, and says whether it is sure to have found it. None is worth more than `enough`.
    pub fn maximise(&mut self, enough: f64, budget: &mut Budget) -> bool {
        budget.lend(budget.left() / 2, |budget| self.hill_climb(self.actions.clone(), budget));
        if budget.lend(budget.left() / 2, |budget| self.branch(f64::NEG_INFINITY, enough, budget)).is_some() {
            return true;
        }
        let mut stream = Stream::new(0, Purpose::Search);
        while self.value < enough && self.perturb(&mut stream, budget).is_some() {}
        self.value >= enough
    }

    /// Evaluates a policy, and keeps it if it is the best so far.
    pub fn offer(&mut self, actions: &[u32], budget: &mut Budget) -> Option<f64> {
        let value = self.model.value(ContextPolicy::Deterministic(actions), budget)?;
        self.keep(actions, value);
        Some(value)
    }

    fn keep(&mut self, actions: &[u32], value: f64) {
        if value > just_above(self.value) {
            (self.actions, self.value) = (actions.to_vec(), value);
        }
    }

    /// Finds the best policy worth more than `least`, if there is one. `None` means that the budget ran out.
    pub fn branch(&mut self, least: f64, enough: f64, budget: &mut Budget) -> Option<()> {
        let (mut actions, mut trail, mut branches) = (Vec::new(), Vec::new(), Vec::<Branch>::new());
        while self.value < enough {
            let frontier = self.frontier(&actions, budget)?;
            if frontier.contexts.is_empty() {
                self.keep(&actions, frontier.bound);
            }
            let threshold = least.max(just_above(self.value));
            if frontier.bound > threshold {
                let forced = frontier.forced(threshold);
                for &(context, action) in &forced {
                    choose(&mut actions, context, action);
                    trail.push(context);
                }
                if !forced.is_empty() {
                    continue;
                }
                branches.extend(frontier.likeliest(trail.len()));
            }
            loop {
                let Some(branch) = branches.last_mut() else { return Some(()) };
                trail.drain(branch.depth..).for_each(|context| actions[context as usize] = OPEN);
                if let Some((action, _)) = branch.untried.pop().filter(|(_, bound)| *bound > threshold) {
                    choose(&mut actions, branch.context, action);
                    trail.push(branch.context);
                    break;
                }
                branches.pop();
            }
        }
        Some(())
    }

    fn frontier(&mut self, actions: &[u32], budget: &mut Budget) -> Option<Frontier> {
        let induced = self.model.induce(ContextPolicy::Partial(actions), false, budget)?;
        let chain = induced.chain.discounted(self.model.pomdp.discount);
        let solved = chain.solve(budget)?;
        let earned = dot(&induced.start, &solved.totals(&induced.rewards, budget)?);
        let mut contexts = IndexMap::<_, _, FxBuildHasher>::default();
        for (place, visits) in solved.visits(&induced.start, budget)?.into_iter().enumerate() {
            let (state, context_chances) = self.model.at(place);
            let values = self.mdp.action_values(state);
            for &(context, chance) in context_chances.iter().filter(|(context, _)| chosen(actions, *context).is_none())
            {
                let (mass, shares) = contexts.entry(context).or_insert_with(|| (0.0, vec![0.0; values.len()]));
                *mass += visits * chance;
                shares.iter_mut().zip(values).for_each(|(share, value)| *share += visits * chance * value);
                budget.spend(15 + values.len());
            }
        }
        budget.spend(600 + 80 * contexts.len());
        let bound = contexts.values().fold(earned, |bound, (_, shares)| bound + largest(shares));
        Some(Frontier { bound, contexts })
    }

    /// Switches to actions that look better when taken once, for as long as that does raise the value.
    fn hill_climb(&mut self, mut actions: Vec<u32>, budget: &mut Budget) -> Option<()> {
        let count = self.model.pomdp.actions.len();
        'climbing: loop {
            let gradient = self.model.gradient(ContextPolicy::Deterministic(&actions), budget)?;
            self.keep(&actions, gradient.value);
            let mut switches = Vec::new();
            for (context, values) in (0..).zip(gradient.action_values.chunks(count)) {
                let (now, best) = (values[self.model.action(&actions, context) as usize], argmax(values) as u32);
                if values[best as usize] > just_above(now) {
                    switches.push((context, best, values[best as usize] - now));
                }
            }
            switches.sort_by(|a, b| b.2.total_cmp(&a.2));
            // Switches interfere with each other: try them all, then ever fewer, then each alone.
            let sizes = std::iter::successors(Some(switches.len()), |size| Some(size / 2)).take_while(|size| *size > 1);
            for batch in sizes.map(|size| &switches[..size]).chain(switches.chunks(1)) {
                let mut trial = actions.clone();
                batch.iter().for_each(|&(context, action, _)| choose(&mut trial, context, action));
                budget.spend(trial.len());
                if self.offer(&trial, budget)? > just_above(gradient.value) {
                    actions = trial;
                    continue 'climbing;
                }
            }
            return Some(());
        }
    }

    /// Changes a few of the best policy's choices at random, and climbs from there.
    fn perturb(&mut self, stream: &mut Stream, budget: &mut Budget) -> Option<()> {
        let mut actions = self.actions.clone();
        let reached =
            self.model.induce(ContextPolicy::Deterministic(&actions), false, budget)?.reached.checked_sub(1)? + 1;
        for _ in 0..=stream.below(MOST_PERTURBED) {
            let (_, context_chances) = self.model.at(stream.below(reached));
            let (context, _) = context_chances[stream.weighted(context_chances.iter().map(|(_, chance)| *chance), 1.0)];
            choose(&mut actions, context, stream.below(self.model.pomdp.actions.len()) as u32);
        }
        self.hill_climb(actions, budget)
    }
}

impl Frontier {
    /// The actions at one context with the bound after each, best last.
    fn options(&self, shares: &[f64]) -> Vec<(u32, f64)> {
        let best = largest(shares);
        let mut options: Vec<_> =
            (0..).zip(shares).map(|(action, share)| (action, self.bound - (best - share))).collect();
        options.sort_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)));
        options
    }

    /// The contexts in which only one action keeps the bound above `threshold`.
    fn forced(&self, threshold: f64) -> Vec<(u32, u32)> {
        let is_forced = |shares: &[f64]| {
            let best = largest(shares);
            shares.iter().filter(|share| self.bound - (best - **share) > threshold).count() == 1
        };
        let forced = self.contexts.iter().filter(|(_, (_, shares))| is_forced(shares));
        forced.map(|(&context, (_, shares))| (context, argmax(shares) as u32)).collect()
    }

    fn likeliest(&self, depth: usize) -> Option<Branch> {
        let (&context, (_, shares)) = self.contexts.iter().rev().max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
        Some(Branch { context, untried: self.options(shares), depth })
    }
}
