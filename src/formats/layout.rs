//! A model recast so that an observation depends only on the action and the state arrived in, as files need.
//!
//! A state that shows different things after one action, according to how it was reached, is split into copies.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::interface::Word;
use crate::model::{Outcome, Pomdp};
use crate::rows::{RowSet, Rows};

/// What to do with the outcomes of one step that reach the same state.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeats {
    Keep,
    /// One arrow stands for them all, and pays their mean reward for each observation.
    Merge,
}

pub(super) struct Arrow {
    pub to: u32,
    pub probability: f64,
    pub payment: Payment,
}

pub(super) enum Payment {
    Flat(f64),
    ByObservation(Vec<(u32, f64)>),
}

pub(super) struct Layout<'a> {
    pomdp: &'a Pomdp,
    /// For each state here, the model's state. The copies come after the originals.
    pub origins: Vec<u32>,
    pub start: Vec<Arrow>,
    /// By the model's state, then action.
    arrows: Rows<Arrow>,
    /// For each of the model's states, those that stand for it here.
    copies: Vec<Vec<u32>>,
    /// By state, then action with the start last: the emission on arrival, if one can arrive.
    shows: Vec<Option<u32>>,
    /// The distinct distributions over observations.
    pub emissions: Rows<(u32, f64)>,
    /// The same, rounded so that those that differ only in their last bits are one.
    rounded: RowSet<(u32, u64)>,
}

impl<'a> Layout<'a> {
    pub fn new(pomdp: &'a Pomdp, repeats: Repeats) -> Self {
        let (states, actions) = (pomdp.states.len(), pomdp.actions.len());
        let origins: Vec<u32> = (0..states as u32).collect();
        let copies = origins.iter().map(|&state| vec![state]).collect();
        let (start, arrows, emissions, rounded) = Default::default();
        let shows = vec![None; states * (actions + 1)];
        let mut layout = Self { pomdp, origins, start, arrows, copies, shows, emissions, rounded };
        layout.start = layout.recast(&pomdp.start, actions, repeats);
        for (row, outcomes) in pomdp.transitions.iter().enumerate() {
            let arrows = layout.recast(outcomes, row % actions, repeats);
            layout.arrows.push(arrows);
        }
        layout
    }

    pub fn arrows(&self, state: usize, action: usize) -> &[Arrow] {
        &self.arrows[self.origins[state] as usize * self.pomdp.actions.len() + action]
    }

    pub fn is_terminal(&self, state: usize) -> bool {
        self.pomdp.terminal[self.origins[state] as usize]
    }

    /// The emission on arriving by each action, and lastly at the start.
    pub fn shows(&self, state: usize) -> &[Option<u32>] {
        let width = self.pomdp.actions.len() + 1;
        &self.shows[state * width..][..width]
    }

    /// Of an arrow of this action, over the observations.
    pub fn mean_reward(&self, arrow: &Arrow, action: usize) -> f64 {
        match (&arrow.payment, self.shows(arrow.to as usize)[action]) {
            (Payment::Flat(reward), _) => *reward,
            (Payment::ByObservation(rewards), emission) => {
                let chances = emission.iter().flat_map(|emission| &self.emissions[*emission as usize]);
                chances.zip(rewards).map(|((_, chance), (_, reward))| chance * reward).sum()
            }
        }
    }

    /// A copy repeats the name of its original.
    pub fn state_names(&self) -> Vec<Word> {
        self.origins.iter().map(|&origin| self.pomdp.states[origin as usize].clone()).collect()
    }

    /// The model with its copies as states of their own, unless it needs none.
    pub fn split(&self) -> Option<Pomdp> {
        let (pomdp, states, actions) = (self.pomdp, 0..self.origins.len(), self.pomdp.actions.len());
        let outcome = |arrow: &Arrow, action: usize| Outcome {
            next: arrow.to,
            emission: self.shows(arrow.to as usize)[action].unwrap_or(0),
            probability: arrow.probability,
            reward: self.mean_reward(arrow, action),
        };
        let row = |(state, action)| self.arrows(state, action).iter().map(move |arrow| outcome(arrow, action));
        let name = |(state, name): (usize, Word)| {
            if state < pomdp.states.len() { name } else { format!("{name} ({state})").into() }
        };
        (states.len() > pomdp.states.len()).then(|| Pomdp {
            states: self.state_names().into_iter().enumerate().map(name).collect(),
            terminal: states.clone().map(|state| self.is_terminal(state)).collect(),
            start: self.start.iter().map(|arrow| outcome(arrow, actions)).collect(),
            transitions: states.flat_map(|state| (0..actions).map(move |action| (state, action))).map(row).collect(),
            substitutes: Vec::new(),
            emissions: self.emissions.clone(),
            ..pomdp.clone()
        })
    }

    /// A comment for the file, if any state was split.
    pub fn note(&self) -> &'static str {
        match self.origins.len() > self.pomdp.states.len() {
            true => "# Some states have numbered copies, since what they show depends on how they are reached.\n",
            false => "",
        }
    }

    fn recast(&mut self, outcomes: &[Outcome], action: usize, repeats: Repeats) -> Vec<Arrow> {
        let mut bundles = IndexMap::<_, Vec<&Outcome>, FxBuildHasher>::default();
        for outcome in outcomes.iter().filter(|outcome| outcome.probability > 0.0) {
            let apart = (repeats == Repeats::Keep).then_some((outcome.emission, outcome.reward.to_bits()));
            bundles.entry((outcome.next, apart)).or_default().push(outcome);
        }
        bundles.values().map(|bundle| self.arrow(bundle, action)).collect()
    }

    fn arrow(&mut self, bundle: &[&Outcome], action: usize) -> Arrow {
        let probability: f64 = bundle.iter().map(|outcome| outcome.probability).sum();
        // For each observation, its chance and the mean reward that comes with it.
        let mut sights = BTreeMap::<u32, (f64, f64)>::new();
        for outcome in bundle {
            for &(observation, chance) in &self.pomdp.emissions[outcome.emission as usize] {
                let weight = chance * (outcome.probability / probability);
                if weight > 0.0 {
                    let (total, mean) = sights.entry(observation).or_insert((0.0, outcome.reward));
                    *total += weight;
                    *mean += (outcome.reward - *mean) * (weight / *total);
                }
            }
        }
        let rewards: Vec<_> = sights.iter().map(|(&observation, &(_, reward))| (observation, reward)).collect();
        let payment = match rewards.iter().all(|(_, reward)| *reward == rewards[0].1) {
            true => Payment::Flat(rewards[0].1),
            false => Payment::ByObservation(rewards),
        };
        let rounded: Vec<_> =
            sights.iter().map(|(&seen, (chance, _))| (seen, (chance * 1e13).round() as u64)).collect();
        let emission = self.rounded.intern(&rounded);
        if emission as usize == self.emissions.len() {
            self.emissions.push(sights.iter().map(|(&observation, &(chance, _))| (observation, chance)));
        }
        Arrow { to: self.copy_showing(bundle[0].next, action, emission), probability, payment }
    }

    fn copy_showing(&mut self, origin: u32, action: usize, emission: u32) -> u32 {
        let width = self.pomdp.actions.len() + 1;
        let copies = &mut self.copies[origin as usize];
        let suits = |copy: &u32| self.shows[*copy as usize * width + action].is_none_or(|shown| shown == emission);
        let copy = copies.iter().copied().find(suits).unwrap_or_else(|| {
            copies.push(self.origins.len() as u32);
            self.origins.push(origin);
            self.origins.len() as u32 - 1
        });
        self.shows.resize(self.origins.len() * width, None);
        self.shows[copy as usize * width + action] = Some(emission);
        copy
    }
}
