//! A model and a horizon made ready for planning: the states that bear on the value, and their rewards.

use super::end_components::EndComponents;
use super::monitor::Monitor;
use super::outcomes::{expected_reward, mean, possible};
use super::rounding::UNDISCOUNTED_STEPS;
use super::unplannable::Unplannable;
use crate::model::{Outcome, Pomdp};
use crate::rows::Rows;

/// The most numbers in a table with one for each step, state and action.
const MOST_TABLE_ENTRIES: usize = 1 << 24;
/// A step takes as much memory as this many entries, however small the model.
const LEAST_STEP_ENTRIES: usize = 64;
/// Leaves room to square a sum of rewards.
const LARGEST_REWARD: f64 = 1e100;

pub(super) struct Problem<'a> {
    pub pomdp: &'a Pomdp,
    pub horizon: Option<u32>,
    pub actions: usize,
    /// States that can be reached, and from which some reward can still come. All others count as endings.
    pub live: Vec<bool>,
    pub predecessors: Rows<u32>,
    /// At discount 1 with no horizon, whether there is a live state from which no episode ends.
    pub may_never_end: bool,
    /// The expected reward of each state and action.
    rewards: Vec<f64>,
}

impl<'a> Problem<'a> {
    pub fn new(pomdp: &'a Pomdp, horizon: Option<u32>, monitor: &mut Monitor) -> Result<Self, Unplannable> {
        let (states, actions) = (pomdp.states.len(), pomdp.actions.len());
        if actions == 0 {
            return Err(Unplannable::NoActions);
        }
        let rewards: Vec<f64> = pomdp.transitions.iter().map(expected_reward).collect();
        if !(0.0..=1.0).contains(&pomdp.discount) || !rewards.iter().all(|reward| reward.abs() < LARGEST_REWARD) {
            return Err(Unplannable::OutOfRange);
        }
        let mut problem = Self {
            pomdp,
            horizon,
            actions,
            live: Vec::new(),
            predecessors: Rows::default(),
            may_never_end: false,
            rewards,
        };
        let successors: Rows<u32> = (0..states)
            .map(|state| {
                monitor.spend(30 * actions);
                (0..actions).flat_map(move |action| possible(pomdp.outcomes(state, action)).map(|outcome| outcome.next))
            })
            .collect();
        let predecessors = reversed(&successors);
        let reachable = closure(&successors, possible(&pomdp.start).map(|outcome| outcome.next as usize));
        let paying = (0..states).filter(|&state| (0..actions).any(|action| problem.reward(state, action) != 0.0));
        let can_pay = closure(&predecessors, paying);
        problem.live = (0..states).map(|state| reachable[state] && can_pay[state] && horizon != Some(0)).collect();
        if problem.is_undiscounted() {
            let can_end = closure(&predecessors, (0..states).filter(|&state| !problem.live[state]));
            problem.may_never_end = can_end.contains(&false);
        }
        Ok(Self { predecessors, ..problem })
    }

    /// Whether nothing but endings keeps the value finite.
    pub fn is_undiscounted(&self) -> bool {
        self.horizon.is_none() && self.pomdp.discount == 1.0
    }

    pub fn live_states(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.live.len()).filter(|&state| self.live[state])
    }

    #[inline]
    pub fn reward(&self, state: usize, action: usize) -> f64 {
        self.rewards[state * self.actions + action]
    }

    /// Those of `outcomes` that can happen and lead to a live state.
    pub fn continuing(&self, outcomes: &'a [Outcome]) -> impl Iterator<Item = &'a Outcome> {
        possible(outcomes).filter(|outcome| self.live[outcome.next as usize])
    }

    /// The observations that can come with an outcome, and their probabilities.
    pub fn emitted(&self, emission: u32) -> impl Iterator<Item = (u32, f64)> + use<'a> {
        self.pomdp.emissions[emission as usize].iter().copied().filter(|(_, probability)| *probability > 0.0)
    }

    /// Whether the budget could pay for pairing each first state with each of its observations. If not, it is spent.
    pub fn affords_start(&self, monitor: &mut Monitor) -> bool {
        let pairs = self.continuing(&self.pomdp.start).map(|first| self.pomdp.emissions[first.emission as usize].len());
        let work = 30 * pairs.sum::<usize>();
        let is_affordable = work as u64 <= monitor.budget();
        if !is_affordable {
            monitor.spend(work);
        }
        is_affordable
    }

    /// The discounted mean of `value` over next states.
    #[inline]
    pub fn future(&self, state: usize, action: usize, monitor: &mut Monitor, value: impl Fn(usize) -> f64) -> f64 {
        let outcomes = self.pomdp.outcomes(state, action);
        monitor.spend(3 + outcomes.len());
        self.pomdp.discount * mean(outcomes, value)
    }

    /// Bounds on the value of every policy from every state, which need no iteration.
    pub fn crude_bounds(&self) -> (f64, f64) {
        let rewards = self.live_states().flat_map(|state| &self.rewards[state * self.actions..][..self.actions]);
        let (least, most) =
            rewards.fold((0.0_f64, 0.0_f64), |(least, most), &reward| (least.min(reward), most.max(reward)));
        let steps = (1.0 / (1.0 - self.pomdp.discount)).min(self.horizon.map_or(f64::INFINITY, f64::from));
        let total = |reward: f64| if reward == 0.0 { 0.0 } else { reward * steps };
        (total(least), total(most))
    }

    /// A finite guess at how far values may differ.
    pub fn value_scale(&self) -> f64 {
        let largest = self.rewards.iter().fold(0.0_f64, |largest, reward| largest.max(reward.abs()));
        largest * (2.0 / (1.0 - self.pomdp.discount)).min(UNDISCOUNTED_STEPS)
    }

    /// The end components among the states and actions that are `usable`. Gives nothing if the monitor halts.
    pub fn end_components(
        &self,
        usable: impl Fn(usize, usize) -> bool,
        monitor: &mut Monitor,
    ) -> Option<EndComponents> {
        let successors = self.pomdp.transitions.iter().enumerate().map(|(choice, row)| {
            let stays =
                self.live[choice / self.actions] && possible(row).all(|outcome| self.live[outcome.next as usize]);
            possible(if stays && usable(choice / self.actions, choice % self.actions) { row } else { &[] })
                .map(|outcome| outcome.next)
        });
        EndComponents::find(&successors.collect(), self.actions, monitor)
    }
}

/// The longest horizon for which tables with an entry for each step fit in memory.
pub(super) fn longest_horizon(pomdp: &Pomdp) -> u32 {
    (MOST_TABLE_ENTRIES / pomdp.transitions.len().max(LEAST_STEP_ENTRIES)).max(1) as u32
}

/// The same graph with every edge turned round.
pub(super) fn reversed(successors: &Rows<u32>) -> Rows<u32> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (node, row) in successors.iter().enumerate() {
        for &next in row {
            let known: &mut Vec<u32> = &mut predecessors[next as usize];
            if known.last() != Some(&(node as u32)) {
                known.push(node as u32);
            }
        }
    }
    predecessors.into_iter().collect()
}

/// For each node, whether a path leads to it from one of `seeds`.
pub(super) fn closure(successors: &Rows<u32>, seeds: impl Iterator<Item = usize>) -> Vec<bool> {
    let mut reached = vec![false; successors.len()];
    let mut pending: Vec<usize> = seeds.collect();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node], true) {
            pending.extend(successors[node].iter().map(|&next| next as usize).filter(|&next| !reached[next]));
        }
    }
    reached
}
