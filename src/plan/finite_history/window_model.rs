//! A model joined with a window on the agent's past, built only as far as policies go.
//!
//! A *past* is the last few observations, each with the action taken on it. A *context* is a past and the current
//! observation: all that the policy sees. An *arrival* is a state, a past and an emission yet to be drawn.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::window_policy::{WindowPolicy, latest};
use crate::model::{Outcome, Pomdp};
use crate::plan::belief::dot;
use crate::plan::budget::Budget;
use crate::plan::markov::Chain;
use crate::plan::outcomes::{expected_reward, possible};
use crate::rows::{RowSet, Rows};

/// In place of an action that has not been chosen, or a number that has not been worked out.
pub(super) const OPEN: u32 = u32::MAX;
/// The work of storing one new thing. It also bounds memory.
const STORING: usize = 100;
/// About as many steps as fit in the processor's cache.
const CACHED_STEPS: usize = 1 << 15;

#[derive(Clone, Copy)]
pub(super) enum ContextPolicy<'p> {
    /// An action for each context. The episode stops at an open one.
    Partial(&'p [u32]),
    /// An action for each context. An open one takes the inherited policy's.
    Deterministic(&'p [u32]),
    /// A probability for each observation and action.
    Stochastic(&'p [f64]),
}

pub(super) struct WindowModel<'a> {
    pub pomdp: &'a Pomdp,
    window: usize,
    inherited: &'a WindowPolicy,
    pasts: RowSet<(u32, u32)>,
    /// `(past, observation)`.
    contexts: IndexSet<(u32, u32), FxBuildHasher>,
    /// The inherited action of each context.
    defaults: Vec<u32>,
    /// For each context and action, the past that follows.
    shifts: Vec<u32>,
    /// `(past, emission)`, and for each the contexts that it may turn out to be.
    views: IndexSet<(u32, u32), FxBuildHasher>,
    context_chances: Rows<(u32, f64)>,
    /// `(state, view)`.
    arrivals: IndexSet<(u32, u32), FxBuildHasher>,
    /// By state, action and the past that follows.
    steps: FxHashMap<[u32; 3], Step>,
    destinations: Rows<(u32, f64)>,
    /// For each arrival, its place in the latest induced chain.
    places: Vec<u32>,
    /// The arrivals of the latest induced chain.
    arrival_order: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Step {
    /// A row of `destinations`.
    row: usize,
    reward: f64,
    ending: f64,
}

/// The chain that a policy makes, without the discount. Its nodes are places in the latest induced chain.
#[derive(Default)]
pub(super) struct InducedChain {
    pub chain: Chain,
    pub start: Vec<(u32, f64)>,
    pub rewards: Vec<f64>,
    /// How many of the places the policy itself reaches. They come first.
    pub reached: usize,
}

impl<'a> WindowModel<'a> {
    pub fn new(pomdp: &'a Pomdp, window: usize, inherited: &'a WindowPolicy) -> Self {
        let mut pasts = RowSet::default();
        pasts.intern(&[]);
        let (contexts, defaults, shifts, views, context_chances) = Default::default();
        let (arrivals, steps, destinations, places, arrival_order) = Default::default();
        Self {
            pomdp,
            window,
            inherited,
            pasts,
            contexts,
            defaults,
            shifts,
            views,
            context_chances,
            arrivals,
            steps,
            destinations,
            places,
            arrival_order,
        }
    }

    pub fn context_count(&self) -> usize {
        self.contexts.len()
    }

    /// The past and the current observation.
    pub fn context(&self, context: u32) -> (&[(u32, u32)], u32) {
        let (past, observation) = self.contexts[context as usize];
        (&self.pasts.rows()[past as usize], observation)
    }

    pub fn action(&self, actions: &[u32], context: u32) -> u32 {
        chosen(actions, context).unwrap_or(self.defaults[context as usize])
    }

    /// The state at a place in the latest induced chain, and the chance of each context there.
    pub fn at(&self, place: usize) -> (usize, &[(u32, f64)]) {
        let (state, view) = self.arrivals[self.arrival_order[place] as usize];
        (state as usize, &self.context_chances[view as usize])
    }

    /// Follows a policy from the start and, with `deviations`, also from wherever one other action would lead.
    pub fn induce(&mut self, policy: ContextPolicy<'_>, deviations: bool, budget: &mut Budget) -> Option<InducedChain> {
        self.arrival_order.drain(..).for_each(|arrival| self.places[arrival as usize] = OPEN);
        let mut induced = InducedChain::default();
        let pomdp = self.pomdp;
        for outcome in possible(&pomdp.start).filter(|outcome| !pomdp.terminal[outcome.next as usize]) {
            let arrival = self.arrival(outcome, 0, budget);
            induced.start.push((self.place(arrival), outcome.probability));
        }
        self.extend(&mut induced, policy, budget)?;
        induced.reached = self.arrival_order.len();
        if deviations {
            for place in 0..induced.reached {
                self.for_each_step(place, budget, |model, _, _, step| {
                    for index in 0..model.destinations[step.row].len() {
                        model.place(model.destinations[step.row][index].0);
                    }
                })?;
            }
            self.extend(&mut induced, policy, budget)?;
        }
        Some(induced)
    }

    /// For each context and action, the sum over visits of the value of taking that action once.
    /// `values` and `visits` are those of the latest induced chain, which had deviations.
    pub fn action_values(
        &mut self,
        induced: &InducedChain,
        values: &[f64],
        visits: &[f64],
        budget: &mut Budget,
    ) -> Option<Vec<f64>> {
        let actions = self.pomdp.actions.len();
        let mut sums = vec![0.0; self.contexts.len() * actions];
        let mut by_arrival = vec![0.0; self.arrivals.len()];
        self.arrival_order.iter().zip(values).for_each(|(&arrival, &value)| by_arrival[arrival as usize] = value);
        budget.spend(sums.len() + by_arrival.len());
        for (place, &visits) in visits[..induced.reached].iter().enumerate().filter(|(_, visits)| **visits > 0.0) {
            self.for_each_step(place, budget, |model, context_chances, action, step| {
                let value = step.reward + model.pomdp.discount * dot(&model.destinations[step.row], &by_arrival);
                for &(context, chance) in &model.at(place).1[context_chances] {
                    sums[context as usize * actions + action] += visits * chance * value;
                }
            })?;
        }
        Some(sums)
    }

    /// Visits every step from a place, with the range of its contexts that share it and its action.
    fn for_each_step(
        &mut self,
        place: usize,
        budget: &mut Budget,
        mut visit: impl FnMut(&mut Self, std::ops::Range<usize>, usize, Step),
    ) -> Option<()> {
        let (state, count) = (self.at(place).0, self.at(place).1.len());
        // Without a window, what follows an action does not depend on what was seen.
        let sharing = if self.window == 0 { count } else { 1 };
        for first in (0..count).step_by(sharing.max(1)) {
            for action in 0..self.pomdp.actions.len() {
                let step = self.step(state, self.at(place).1[first].0, action, budget);
                budget.spend(2 * sharing);
                visit(self, first..first + sharing, action, step);
            }
            budget.check()?;
        }
        Some(())
    }

    /// Adds to the chain every place that is not yet in it.
    fn extend(&mut self, induced: &mut InducedChain, policy: ContextPolicy<'_>, budget: &mut Budget) -> Option<()> {
        let (mut moves, mut edges) = (Vec::new(), Vec::new());
        while induced.rewards.len() < self.arrival_order.len() {
            let place = induced.rewards.len();
            let (mut stop, mut reward) = (self.moves(place, policy, &mut moves, budget), 0.0);
            for &(context, action, weight) in &moves {
                let step = self.step(self.at(place).0, context, action as usize, budget);
                (stop, reward) = (stop + weight * step.ending, reward + weight * step.reward);
                for index in 0..self.destinations[step.row].len() {
                    let (arrival, probability) = self.destinations[step.row][index];
                    edges.push((self.place(arrival), weight * probability));
                }
                // In a window each observation leads on to all the others, so one place can cost their square.
                if self.window > 0 {
                    budget.check()?;
                }
            }
            induced.chain.push(edges.drain(..).filter(|(_, weight)| *weight > 0.0), stop);
            induced.rewards.push(reward);
            budget.check()?;
        }
        Some(())
    }

    /// Fills `moves` with `(context, action, probability)`, and gives the chance that no action is taken.
    fn moves(
        &self,
        place: usize,
        policy: ContextPolicy<'_>,
        moves: &mut Vec<(u32, u32, f64)>,
        budget: &mut Budget,
    ) -> f64 {
        let (actions, context_chances) = (self.pomdp.actions.len(), self.at(place).1);
        moves.clear();
        if self.window == 0 {
            moves.extend((0..actions as u32).map(|action| (0, action, 0.0)));
        }
        let mut add = |context, action: u32, weight| match self.window {
            0 => moves[action as usize].2 += weight,
            _ => moves.push((context, action, weight)),
        };
        let mut idle = 0.0;
        for &(context, chance) in context_chances {
            match policy {
                ContextPolicy::Partial(actions) => match chosen(actions, context) {
                    Some(action) => add(context, action, chance),
                    None => idle += chance,
                },
                ContextPolicy::Deterministic(actions) => add(context, self.action(actions, context), chance),
                ContextPolicy::Stochastic(table) => {
                    let row = &table[self.contexts[context as usize].1 as usize * actions..][..actions];
                    (0..).zip(row).for_each(|(action, probability)| add(context, action, chance * probability));
                    budget.spend(2 * actions);
                }
            }
        }
        budget.spend(40 + 4 * context_chances.len() + 2 * moves.len());
        moves.retain(|(.., weight)| *weight > 0.0);
        idle
    }

    fn place(&mut self, arrival: u32) -> u32 {
        if self.places[arrival as usize] == OPEN {
            self.places[arrival as usize] = self.arrival_order.len() as u32;
            self.arrival_order.push(arrival);
        }
        self.places[arrival as usize]
    }

    fn step(&mut self, state: usize, context: u32, action: usize, budget: &mut Budget) -> Step {
        // The past holds what was really done, or a forbidden action would serve as a note to oneself.
        let action = self.pomdp.taken(state, action);
        let past = self.shift(context, action, budget);
        let key = [state as u32, action as u32, past];
        let step = self.steps.get(&key).copied().unwrap_or_else(|| {
            let pomdp = self.pomdp;
            let outcomes = pomdp.outcomes(state, action);
            let (mut ending, mut destinations) = (0.0, Vec::with_capacity(outcomes.len()));
            for outcome in possible(outcomes) {
                if pomdp.terminal[outcome.next as usize] {
                    ending += outcome.probability;
                } else {
                    destinations.push((self.arrival(outcome, past, budget), outcome.probability));
                }
            }
            let step = Step { row: self.destinations.len(), reward: expected_reward(outcomes), ending };
            self.destinations.push(destinations);
            self.steps.insert(key, step);
            budget.spend(2 * STORING);
            step
        });
        // A look-up in a table that has outgrown the cache takes several times as long.
        let lookup = if self.steps.len() < CACHED_STEPS { 30 } else { 130 };
        budget.spend(lookup + 6 * self.destinations[step.row].len());
        step
    }

    fn shift(&mut self, context: u32, action: usize, budget: &mut Budget) -> u32 {
        if self.window == 0 {
            return 0;
        }
        let index = context as usize * self.pomdp.actions.len() + action;
        if self.shifts[index] == OPEN {
            let (past, observation) = self.context(context);
            let longer = [past, &[(observation, action as u32)]].concat();
            self.shifts[index] = self.pasts.intern(latest(&longer, self.window));
            budget.spend(STORING + 8 * longer.len());
        }
        self.shifts[index]
    }

    fn arrival(&mut self, outcome: &Outcome, past: u32, budget: &mut Budget) -> u32 {
        let (view, is_new) = self.views.insert_full((past, outcome.emission));
        if is_new {
            let emission = self.pomdp.emissions[outcome.emission as usize].iter().filter(|(_, chance)| *chance > 0.0);
            self.context_chances.push(emission.map(|&(observation, chance)| {
                let (context, is_new) = self.contexts.insert_full((past, observation));
                if is_new {
                    let past = &self.pasts.rows()[past as usize];
                    self.defaults.push(self.inherited.action(past, observation));
                    self.shifts.extend(std::iter::repeat_n(OPEN, self.pomdp.actions.len()));
                    budget.spend(2 * STORING + 8 * (past.len() + self.pomdp.actions.len()));
                }
                budget.spend(STORING / 4);
                (context as u32, chance)
            }));
        }
        let (arrival, is_new) = self.arrivals.insert_full((outcome.next, view as u32));
        self.places.extend(is_new.then_some(OPEN));
        budget.spend(STORING / 2);
        arrival as u32
    }
}

pub(super) fn chosen(actions: &[u32], context: u32) -> Option<u32> {
    actions.get(context as usize).copied().filter(|action| *action != OPEN)
}

pub(super) fn choose(actions: &mut Vec<u32>, context: u32, action: u32) {
    actions.resize(actions.len().max(context as usize + 1), OPEN);
    actions[context as usize] = action;
}
