//! The search for the best deterministic policy with a given window.
//!
//! Branch and bound chooses actions only for contexts that the choices so far can reach. Beyond an open context,
//! the bound lets the agent see the state, after one action that must suit every state behind that context.
//! Local search supplies policies to beat, and carries on where branching cannot finish.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::effort::Effort;
use super::unfolding::{Acting, OPEN, Unfolding, choose, chosen};
use super::window_policy::Choice;
use crate::plan::belief::dot;
use crate::plan::fully_observed::{FullyObserved, largest};
use crate::random::{Purpose, Stream};

/// A relative gain smaller than this is rounding.
const NEGLIGIBLE: f64 = 1e-10;

pub(super) struct Search<'a> {
    pub unfolding: Unfolding<'a>,
    ceiling: &'a FullyObserved,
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

impl<'a> Search<'a> {
    /// `value` is that of the unfolding's inherited policy, or minus infinity if that is unknown.
    pub fn new(unfolding: Unfolding<'a>, ceiling: &'a FullyObserved, value: f64) -> Self {
        Self { unfolding, ceiling, actions: Vec::new(), value }
    }

    /// Those of the best policy found.
    pub fn choices(&self) -> impl Iterator<Item = Choice<'_>> {
        let choice = |context| Some((self.unfolding.context(context), chosen(&self.actions, context)?));
        (0..self.unfolding.context_count() as u32).filter_map(choice)
    }

    /// Looks for the best policy, and says whether it is sure to have found it. None is worth more than `enough`.
    pub fn maximise(&mut self, enough: f64, effort: &mut Effort) -> bool {
        effort.lend(effort.left() / 2, |effort| self.climb(self.actions.clone(), effort));
        if effort.lend(effort.left() / 2, |effort| self.branch(f64::NEG_INFINITY, enough, effort)).is_some() {
            return true;
        }
        let mut stream = Stream::new(0, Purpose::Search);
        while self.value < enough && self.shake(&mut stream, effort).is_some() {}
        self.value >= enough
    }

    /// Evaluates a policy, and keeps it if it is the best so far.
    pub fn offer(&mut self, actions: &[u32], effort: &mut Effort) -> Option<f64> {
        let value = self.unfolding.value(Acting::Surely(actions), effort)?;
        self.keep(actions, value);
        Some(value)
    }

    fn keep(&mut self, actions: &[u32], value: f64) {
        if value > just_above(self.value) {
            (self.actions, self.value) = (actions.to_vec(), value);
        }
    }

    /// Finds the best policy worth more than `floor`, if there is one. `None` means that the effort ran out.
    pub fn branch(&mut self, floor: f64, enough: f64, effort: &mut Effort) -> Option<()> {
        let (mut actions, mut trail, mut branches) = (Vec::new(), Vec::new(), Vec::<Branch>::new());
        while self.value < enough {
            let frontier = self.frontier(&actions, effort)?;
            if frontier.contexts.is_empty() {
                self.keep(&actions, frontier.bound);
            }
            let threshold = floor.max(just_above(self.value));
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

    fn frontier(&mut self, actions: &[u32], effort: &mut Effort) -> Option<Frontier> {
        let walk = self.unfolding.walk(Acting::Partly(actions), false, effort)?;
        let chain = walk.chain.discounted(self.unfolding.pomdp.discount);
        let solved = chain.solve(effort)?;
        let earned = dot(&walk.start, &solved.totals(&walk.rewards, effort)?);
        let mut contexts = IndexMap::<_, _, FxBuildHasher>::default();
        for (place, visits) in solved.visits(&walk.start, effort)?.into_iter().enumerate() {
            let (state, sights) = self.unfolding.at(place);
            let values = self.ceiling.action_values(state);
            for &(context, chance) in sights.iter().filter(|(context, _)| chosen(actions, *context).is_none()) {
                let (mass, shares) = contexts.entry(context).or_insert_with(|| (0.0, vec![0.0; values.len()]));
                *mass += visits * chance;
                shares.iter_mut().zip(values).for_each(|(share, value)| *share += visits * chance * value);
                effort.spend(15 + values.len());
            }
        }
        effort.spend(600 + 80 * contexts.len());
        let bound = contexts.values().fold(earned, |bound, (_, shares)| bound + largest(shares));
        Some(Frontier { bound, contexts })
    }

    /// Switches to actions that look better when taken once, for as long as that does raise the value.
    fn climb(&mut self, mut actions: Vec<u32>, effort: &mut Effort) -> Option<()> {
        let count = self.unfolding.pomdp.actions.len();
        'climbing: loop {
            let slopes = self.unfolding.slopes(Acting::Surely(&actions), effort)?;
            self.keep(&actions, slopes.value);
            let mut switches = Vec::new();
            for (context, values) in (0..).zip(slopes.action_values.chunks(count)) {
                let (now, best) = (values[self.unfolding.action(&actions, context) as usize], best_action(values));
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
                effort.spend(trial.len());
                if self.offer(&trial, effort)? > just_above(slopes.value) {
                    actions = trial;
                    continue 'climbing;
                }
            }
            return Some(());
        }
    }

    /// Changes a few of the best policy's choices at random, and climbs from there.
    fn shake(&mut self, stream: &mut Stream, effort: &mut Effort) -> Option<()> {
        let mut actions = self.actions.clone();
        let reached = self.unfolding.walk(Acting::Surely(&actions), false, effort)?.reached.checked_sub(1)? + 1;
        for _ in 0..=stream.below(4) {
            let (_, sights) = self.unfolding.at(stream.below(reached));
            let (context, _) = sights[stream.weighted(sights.iter().map(|(_, chance)| *chance), 1.0)];
            choose(&mut actions, context, stream.below(self.unfolding.pomdp.actions.len()) as u32);
        }
        self.climb(actions, effort)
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
        forced.map(|(&context, (_, shares))| (context, best_action(shares))).collect()
    }

    fn likeliest(&self, depth: usize) -> Option<Branch> {
        let (&context, (_, shares)) = self.contexts.iter().rev().max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
        Some(Branch { context, untried: self.options(shares), depth })
    }
}

/// The first of the largest.
pub(super) fn best_action(values: &[f64]) -> u32 {
    (1..values.len()).fold(0, |best, action| if values[action] > values[best] { action } else { best }) as u32
}
