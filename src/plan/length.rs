//! How long an episode may last, and the model that keeps count of it in its state.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::outcomes::{depths, expected_reward, possible};
use crate::model::{Outcome, Pomdp};
use crate::rows::Rows;

/// An episode is cut off as soon as it has taken any of these numbers of steps. By default it never is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct EpisodeLength<'a> {
    /// From a horizon or a limit, whichever is less.
    pub steps: Option<u64>,
    pub overt_steps: Option<u64>,
    pub perceptual_steps: Option<u64>,
    /// For each action, whether it is perceptual. Empty means that none is.
    pub perceptual: &'a [bool],
}

impl EpisodeLength<'_> {
    pub fn steps(steps: Option<u64>) -> Self {
        Self { steps, ..Self::default() }
    }

    /// The same episodes, without any count that cannot be the first to run out.
    pub(super) fn simplified(self, pomdp: &Pomdp) -> Self {
        if self.is_never_reached(pomdp) {
            return Self::default();
        }
        let actions = pomdp.actions.len();
        let least = |other: Option<u64>| self.steps.into_iter().chain(other).min();
        let binding = |count: Option<u64>| count.filter(|count| self.steps.is_none_or(|steps| *count < steps));
        match (0..actions).filter(|&action| self.is_perceptual(action)).count() {
            0 => Self::steps(least(self.overt_steps)),
            looks if looks == actions => Self::steps(least(self.perceptual_steps)),
            _ => Self {
                overt_steps: binding(self.overt_steps),
                perceptual_steps: binding(self.perceptual_steps),
                ..self
            },
        }
    }

    /// Whether every episode ends by itself in time, as it does if the task keeps a clock of its own.
    pub fn is_never_reached(&self, pomdp: &Pomdp) -> bool {
        let is_within = |steps| depths(pomdp).is_some_and(|all| all.into_iter().all(|depth| u64::from(depth) <= steps));
        self.earliest_end().is_none_or(is_within)
    }

    pub(super) fn is_perceptual(&self, action: usize) -> bool {
        self.perceptual.get(action) == Some(&true)
    }

    /// Whether it matters of which kind each step is.
    pub(super) fn counts_kinds(&self) -> bool {
        self.overt_steps.or(self.perceptual_steps).is_some()
    }

    fn limits(&self) -> [Option<u64>; 3] {
        [self.steps, self.overt_steps, self.perceptual_steps]
    }

    pub(super) fn is_over(&self, overt: u64, perceptual: u64) -> bool {
        self.is_reached([overt + perceptual, overt, perceptual])
    }

    fn is_reached(&self, counts: [u64; 3]) -> bool {
        self.limits().into_iter().zip(counts).any(|(limit, count)| limit.is_some_and(|limit| count >= limit))
    }

    /// The fewest steps after which an episode may be cut off.
    pub(super) fn earliest_end(&self) -> Option<u64> {
        self.limits().into_iter().flatten().min()
    }

    /// No episode takes more steps.
    pub(super) fn longest(&self) -> Option<u64> {
        let both = self.overt_steps.zip(self.perceptual_steps).map(|(overt, looks)| overt.saturating_add(looks));
        self.steps.into_iter().chain(both).min()
    }

    /// The most weight that the discount leaves to what is cut off.
    pub fn weight_cut_off(&self, discount: f64) -> f64 {
        self.earliest_end().map_or(0.0, |steps| libm::pow(discount, steps as f64))
    }

    /// Roughly how many times larger a model becomes if its states hold these counts.
    pub(super) fn combinations(&self) -> u64 {
        let others = self.steps.into_iter().chain(self.perceptual_steps).min();
        self.overt_steps.unwrap_or(1).saturating_mul(others.unwrap_or(1))
    }

    /// Ever more of these counts, from none to all. Each comes with the counts that it leaves out.
    pub(super) fn relaxations(self) -> Vec<(Self, Self)> {
        let overt = Self { steps: None, perceptual_steps: None, ..self };
        let mut all = vec![(Self::default(), self)];
        all.extend(self.overt_steps.map(|_| (overt, Self { overt_steps: None, ..self })));
        all.extend(self.steps.or(self.perceptual_steps).map(|_| (self, Self::default())));
        all
    }

    /// The model whose states also hold these counts, unless it has more than `most_outcomes`. Its observations do not
    /// show the counts. Its first state is the one ending, and the others keep their names.
    pub fn unrolled(&self, pomdp: &Pomdp, most_outcomes: usize) -> Option<Pomdp> {
        self.unrolled_and_paid(pomdp, most_outcomes, |_| 0.0)
    }

    /// As `unrolled`, but an episode that is cut off is paid the `worth` of the state that it has come to.
    pub(super) fn unrolled_and_paid(
        &self,
        pomdp: &Pomdp,
        most_outcomes: usize,
        worth: impl Fn(u32) -> f64,
    ) -> Option<Pomdp> {
        let mut pairs = IndexSet::<(u32, [u64; 3]), FxBuildHasher>::default();
        let arrive = |pairs: &mut IndexSet<_, _>, outcome: &Outcome, counts| {
            if pomdp.terminal[outcome.next as usize] {
                Outcome { next: 0, ..*outcome }
            } else if self.is_reached(counts) {
                Outcome { next: 0, reward: outcome.reward + pomdp.discount * worth(outcome.next), ..*outcome }
            } else {
                Outcome { next: pairs.insert_full((outcome.next, counts)).0 as u32 + 1, ..*outcome }
            }
        };
        let start = possible(&pomdp.start).map(|first| arrive(&mut pairs, first, [0; 3])).collect();
        let (mut states, mut transitions) = (vec!["ended".into()], Rows::default());
        pomdp.actions.iter().for_each(|_| transitions.push([]));
        let mut substitutes = Vec::from_iter((0..pomdp.actions.len() as u32).filter(|_| pomdp.has_guards()));
        while let Some(&(state, counts)) = pairs.get_index(states.len() - 1) {
            for action in 0..pomdp.actions.len() {
                let action = pomdp.taken(state as usize, action);
                substitutes.extend(pomdp.has_guards().then_some(action as u32));
                let applies = [true, !self.is_perceptual(action), self.is_perceptual(action)];
                let counts =
                    [0, 1, 2].map(|kind| counts[kind] + u64::from(applies[kind] && self.limits()[kind].is_some()));
                transitions
                    .push(possible(pomdp.outcomes(state as usize, action)).map(|to| arrive(&mut pairs, to, counts)));
            }
            states.push(pomdp.states[state as usize].clone());
            if transitions.items() > most_outcomes {
                return None;
            }
        }
        Some(Pomdp {
            discount: pomdp.discount,
            terminal: (0..states.len()).map(|state| state == 0).collect(),
            states,
            actions: pomdp.actions.clone(),
            observations: pomdp.observations.clone(),
            start,
            transitions,
            substitutes,
            emissions: pomdp.emissions.clone(),
        })
    }
}

/// The least and the most that any policy can earn from any state, in so many steps.
#[derive(Clone, Copy)]
pub(crate) struct ReturnRange {
    least_reward: f64,
    most_reward: f64,
    discount: f64,
}

impl ReturnRange {
    pub fn new(pomdp: &Pomdp) -> Self {
        let rewards = || pomdp.transitions.iter().map(expected_reward);
        let (least_reward, most_reward) = (rewards().fold(0.0, f64::min), rewards().fold(0.0, f64::max));
        Self { least_reward, most_reward, discount: pomdp.discount }
    }

    /// Both ends are multiplied by `weight`.
    pub fn within(self, steps: Option<u64>, weight: f64) -> (f64, f64) {
        let steps = (1.0 / (1.0 - self.discount)).min(steps.map_or(f64::INFINITY, |steps| steps as f64));
        let total = |reward: f64| if reward == 0.0 || weight == 0.0 { 0.0 } else { reward * steps * weight };
        (total(self.least_reward), total(self.most_reward))
    }
}
