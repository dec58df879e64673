//! What the scan and the index both do: keep the records' histories, and find the nearest.

use crate::agents::Arrival;
use crate::agents::explore::Explore;
use crate::agents::schedule::Schedule;
use crate::interface::{Action, Observation, ObservationId};
use crate::stored::{Restored, Stored};

#[derive(Clone, Copy)]
pub(super) struct Parameters {
    pub actions: usize,
    pub k: usize,
    pub capacity: usize,
    pub literal: bool,
    /// Whether the query is the history as it was a step ago.
    pub lags: bool,
    pub joins_episodes: bool,
    pub sees_rewards: bool,
    pub learning_rate: Schedule,
    pub explore: Explore,
    pub discount: f64,
}

/// The action and the reward that led to a moment. The start of an episode has none.
pub(super) type LastStep = Option<(Action, f64)>;

/// Keeps the histories of the last `capacity` records, which are numbered from the first ever made.
pub(super) trait Search: Send + Sync {
    /// The short-term memory.
    type MatchState: Default + Send + Sync;

    /// Moves on to a new moment, and lists each action's voters, newest first.
    fn find_neighbours(
        &self,
        state: &mut Self::MatchState,
        last_step: LastStep,
        seen: &mut Observation<'_>,
        voters: &mut [Vec<usize>],
    );

    /// Makes a record of the present moment, in which this action was taken.
    fn keep(&mut self, state: &mut Self::MatchState, action: Action);

    /// The length of a voter's match with the query.
    fn nearness(&self, state: &Self::MatchState, record: usize) -> f64;

    /// How a record that is kept was arrived at, if the match is exact.
    fn triple(&self, record: usize) -> Option<Triple>;

    /// The action of each record that is kept, oldest first.
    fn actions(&self) -> &[u32];

    /// Stores how each of those records was arrived at.
    fn store(&self, stored: &mut Stored);

    fn restore(&mut self, stored: &Stored, actions: &[u32]) -> Restored;
}

/// The triple of equation 1.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Triple {
    /// One more than the action, and 0 at the start of an episode.
    action: u32,
    pub observation: ObservationId,
    reward: u64,
}

impl Triple {
    pub fn new(last_step: LastStep, observation: ObservationId) -> Self {
        // Adding 0 turns −0 into 0, so that equal rewards have equal bits.
        let (action, reward) =
            last_step.map_or((0, 0), |(action, reward)| (action as u32 + 1, (reward + 0.0).to_bits()));
        Self { action, observation, reward }
    }

    pub fn is_start(self) -> bool {
        self.action == 0
    }

    pub fn arrival(self) -> Arrival {
        let after = self.action.checked_sub(1).map(|action| (action as Action, f64::from_bits(self.reward)));
        Arrival { after, observation: self.observation }
    }

    pub fn store(triples: impl Iterator<Item = Self> + Clone, stored: &mut Stored) {
        stored.put("causes", triples.clone().map(|triple| triple.action));
        stored.put("observations", triples.clone().map(|triple| triple.observation));
        stored.put("rewards", triples.map(|triple| f64::from_bits(triple.reward)));
    }

    pub fn restore(stored: &Stored, count: usize) -> Restored<impl Iterator<Item = Self>> {
        let (actions, observations) = (stored.exactly("causes", count)?, stored.exactly("observations", count)?);
        let rewards = stored.exactly("rewards", count)?.into_iter().map(f64::to_bits);
        let parts = actions.into_iter().zip(observations).zip(rewards);
        Ok(parts.map(|((action, observation), reward)| Self { action, observation, reward }))
    }
}
