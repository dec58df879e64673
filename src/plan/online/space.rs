//! The MDP whose states are beliefs, as the search and the learning of values see it.

use std::ops::Range;

use crate::interface::Action;
use crate::random::Stream;

/// No more beliefs are made once they take this much memory.
pub(super) const MOST_BYTES: usize = 40 << 20;

/// Numbers a belief, until its space is cleared. They count up from 0.
pub(super) type BeliefId = u32;

/// An input of a network, and its value.
pub(super) type Feature = (u32, f32);

pub(super) trait BeliefSpace {
    /// Adds a choice for each allowed action. Where observations are too many to list, about `samples` are drawn.
    fn expand(&mut self, belief: BeliefId, samples: usize, into: &mut Expansion, stream: &mut Stream);

    /// Forgets every belief, and draws a first one. Gives nothing if the episode is over at once.
    fn restart(&mut self, stream: &mut Stream) -> Option<BeliefId>;

    /// Draws the belief that follows an action with these branches, unless the episode ends. Others may be forgotten.
    fn follow(&mut self, _: Action, branches: &[(BeliefId, f64)], stream: &mut Stream) -> Option<BeliefId> {
        let chances = || branches.iter().map(|branch| branch.1);
        Some(branches.get(stream.weighted(chances().chain([1.0 - chances().sum::<f64>()]), 1.0))?.0)
    }

    fn beliefs(&self) -> usize;

    fn has_bounds(&self) -> bool {
        false
    }

    /// The least and the most that it can be worth, if that is known.
    fn bounds(&self, _: BeliefId) -> Option<[f64; 2]> {
        None
    }

    /// How many inputs there are.
    fn inputs(&self) -> usize;

    fn features(&mut self, belief: BeliefId, features: &mut Vec<Feature>);

    /// Since it was made, in about nanoseconds.
    fn work(&self) -> u64;

    fn bytes(&self) -> usize;
}

#[derive(Default)]
pub(super) struct Expansion {
    pub choices: Vec<Choice>,
    /// What a choice's probabilities lack of 1 is the chance that the episode ends.
    pub branches: Vec<(BeliefId, f64)>,
}

#[derive(Clone)]
pub(super) struct Choice {
    pub action: Action,
    pub reward: f64,
    pub branches: Range<usize>,
}

impl Expansion {
    pub fn clear(&mut self) {
        self.choices.clear();
        self.branches.clear();
    }

    /// Makes a choice of the branches that have been added since the last.
    pub fn close(&mut self, action: Action, reward: f64) {
        let first = self.choices.last().map_or(0, |choice| choice.branches.end);
        self.choices.push(Choice { action, reward, branches: first..self.branches.len() });
    }

    pub fn branches_of(&self, choice: &Choice) -> &[(BeliefId, f64)] {
        &self.branches[choice.branches.clone()]
    }
}
