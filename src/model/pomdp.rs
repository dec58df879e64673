//! A finite model with numbered states, actions and observations: what planning and analysis work on.

use crate::interface::Word;
use crate::rows::Rows;

/// The name of what an agent sees before its first action, in a file that shows it nothing.
pub(crate) const NO_OBSERVATION: &str = "(nothing)";
/// The name of the one observation of a task whose sensors say nothing.
pub(super) const NO_SENSORS: &str = "nothing";

#[derive(Clone, Debug)]
pub(crate) struct Pomdp {
    pub discount: f64,
    pub states: Vec<Word>,
    pub actions: Vec<Word>,
    pub observations: Vec<Word>,
    /// For each state, whether reaching it ends the episode. Such a state has no outcomes.
    pub terminal: Vec<bool>,
    /// The first state and the first observation. Their rewards are 0.
    /// Where there is no first observation, all share an emission that is sure of one observation.
    pub start: Vec<Outcome>,
    /// One row for each state and action; see [`Pomdp::outcomes`]. A row may name one next state twice.
    pub transitions: Rows<Outcome>,
    /// Empty without guards. With them, for each state and action, the action that is really taken: a forbidden one has
    /// the row of the first that is allowed. Observations show which are, so this changes no optimal value.
    pub substitutes: Vec<u32>,
    /// Distributions over observations, as `(observation, probability)`, which outcomes share.
    pub emissions: Rows<(u32, f64)>,
}

/// One way that a step may go. A reward that depends on the observation takes one outcome for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Outcome {
    pub next: u32,
    /// A row of [`Pomdp::emissions`].
    pub emission: u32,
    pub probability: f64,
    pub reward: f64,
}

impl Pomdp {
    /// Whether an emission stands for no observation at all, so that it makes no states look alike.
    pub fn shows_nothing(&self, emission: u32) -> bool {
        matches!(self.emissions[emission as usize], [(seen, _)] if *self.observations[seen as usize] == *NO_OBSERVATION)
    }

    pub fn has_guards(&self) -> bool {
        !self.substitutes.is_empty()
    }

    /// The action itself, or its substitute if it is forbidden.
    #[inline]
    pub fn taken(&self, state: usize, action: usize) -> usize {
        self.substitutes.get(state * self.actions.len() + action).map_or(action, |taken| *taken as usize)
    }

    #[inline]
    pub fn allows(&self, state: usize, action: usize) -> bool {
        self.taken(state, action) == action
    }

    pub fn allowed(&self, state: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.actions.len()).filter(move |action| self.allows(state, *action))
    }

    /// For each observation, a state that shows it and is not terminal. All such states allow the same actions.
    /// Without guards there is no need to know, and none is given.
    pub fn states_showing(&self) -> Vec<Option<usize>> {
        let (mut states, mut is_known) = (vec![None; self.observations.len()], vec![false; self.emissions.len()]);
        if !self.has_guards() {
            return states;
        }
        for &Outcome { next, emission, .. } in self.start.iter().chain(self.transitions.iter().flatten()) {
            if !self.terminal[next as usize] && !std::mem::replace(&mut is_known[emission as usize], true) {
                self.emissions[emission as usize]
                    .iter()
                    .for_each(|(seen, _)| states[*seen as usize] = Some(next as usize));
            }
        }
        states
    }

    /// The policy that takes each allowed action equally often, as a probability for each observation and action.
    pub fn random_chances(&self) -> Vec<f64> {
        let actions = self.actions.len();
        let states = self.states_showing();
        let row = |state: Option<usize>| {
            let share = 1.0 / state.map_or(actions, |state| self.allowed(state).count()) as f64;
            (0..actions)
                .map(move |action| if state.is_none_or(|state| self.allows(state, action)) { share } else { 0.0 })
        };
        states.into_iter().flat_map(row).collect()
    }

    #[inline]
    pub fn outcomes(&self, state: usize, action: usize) -> &[Outcome] {
        &self.transitions[state * self.actions.len() + action]
    }
}
