//! The paper's search for neighbours: a pass over the whole chain at each step.

use super::search::{LastStep, Parameters, Search, Triple};
use crate::agents::instance::window::Window;
use crate::interface::{Action, Observation};
use crate::stored::{Restored, Stored};

/// The nearness of a record that shares the present percept, and not the way to it.
const PERCEPT_ALONE: f64 = 0.5;

/// Keeps how each record's moment was arrived at, and says how like the present arrival that is.
pub(super) trait Metric: Send + Sync {
    type Arrival: Default + Send + Sync;

    fn perceive(&self, last_step: LastStep, observation: &mut Observation<'_>, arrival: &mut Self::Arrival);

    fn keep(&mut self, arrival: &Self::Arrival, capacity: usize);

    /// For each record, newest first: how alike the arrivals are, and how alike their percepts alone, from 0 to 1.
    fn similarities(&self, now: &Self::Arrival) -> impl Iterator<Item = [f64; 2]>;

    /// The arrival of the record at this place, counted from the oldest, if it is kept exactly.
    fn triple(&self, _place: usize) -> Option<Triple> {
        None
    }

    fn store(&self, stored: &mut Stored);

    fn restore(&mut self, stored: &Stored, records: usize) -> Restored;
}

#[derive(Default)]
pub(super) struct Exact(Window<Triple>);

impl Metric for Exact {
    type Arrival = Triple;

    fn perceive(&self, last_step: LastStep, observation: &mut Observation<'_>, arrival: &mut Triple) {
        *arrival = Triple::new(last_step, observation.id());
    }

    fn keep(&mut self, arrival: &Triple, capacity: usize) {
        self.0.push(&[*arrival], capacity);
    }

    fn similarities(&self, now: &Triple) -> impl Iterator<Item = [f64; 2]> {
        let now = *now;
        self.0.iter().rev().map(move |triple| [*triple == now, triple.observation == now.observation].map(f64::from))
    }

    fn triple(&self, place: usize) -> Option<Triple> {
        Some(self.0[place])
    }

    fn store(&self, stored: &mut Stored) {
        Triple::store(self.0.iter().copied(), stored);
    }

    fn restore(&mut self, stored: &Stored, records: usize) -> Restored {
        Triple::restore(stored, records)?.for_each(|triple| self.keep(&triple, records));
        Ok(())
    }
}

pub(super) struct Scan<M> {
    metric: M,
    actions: Window<u32>,
    made: usize,
    parameters: Parameters,
}

#[derive(Default)]
pub(super) struct MatchLengths<A> {
    now: A,
    /// Of the record before the oldest, and then of each record.
    of_records: Window<f64>,
    /// For each action: its nearest records so far, nearest first, and what another must pass to join them.
    nearest: Vec<Vec<(f64, usize)>>,
    thresholds: Vec<f64>,
}

impl<M> Scan<M> {
    pub fn new(metric: M, parameters: Parameters) -> Self {
        Self { metric, actions: Window::default(), made: 0, parameters }
    }
}

impl<M: Metric> Search for Scan<M> {
    type MatchState = MatchLengths<M::Arrival>;

    /// Equation 1: a record is one nearer than its predecessor was a step ago, times its own similarity.
    fn find_neighbours(
        &self,
        state: &mut Self::MatchState,
        last_step: LastStep,
        seen: &mut Observation<'_>,
        voters: &mut [Vec<usize>],
    ) {
        let MatchLengths { now, of_records, nearest, thresholds } = state;
        let (Parameters { k, literal, lags, .. }, kept) = (self.parameters, self.actions.len());
        self.metric.perceive(last_step, seen, now);
        if last_step.is_none() {
            of_records.reset(0.0, kept + 1);
        }
        nearest.resize(voters.len(), Vec::new());
        nearest.iter_mut().for_each(Vec::clear);
        thresholds.clear();
        thresholds.resize(voters.len(), if literal { -1.0 } else { 0.0 });
        let of_records = &mut of_records[..=kept];
        let for_percept = if literal || lags { 0.0 } else { PERCEPT_ALONE };
        for ((place, action), [similarity, of_percept]) in
            self.actions.iter().enumerate().rev().zip(self.metric.similarities(now))
        {
            // What matched among records that have since been discarded no longer counts.
            let (before, most) = (of_records[place], f64::from(place as u32));
            let nearness = similarity * (1.0 + if before < most { before } else { most });
            let a_step_ago = std::mem::replace(&mut of_records[place + 1], nearness);
            let nearness = if lags { a_step_ago } else { nearness };
            let nearness = if nearness > for_percept * of_percept { nearness } else { for_percept * of_percept };
            let threshold = &mut thresholds[*action as usize];
            if nearness > *threshold {
                let nearest = &mut nearest[*action as usize];
                nearest.truncate(k - 1);
                nearest.insert(nearest.partition_point(|(other, _)| *other >= nearness), (nearness, place));
                *threshold = nearest.get(k - 1).map_or(*threshold, |(farthest, _)| *farthest);
            }
        }
        for (voters, nearest) in voters.iter_mut().zip(nearest) {
            voters.clear();
            voters.extend(nearest.iter().map(|(_, place)| self.made - kept + place));
            voters.sort_unstable_by(|a, b| b.cmp(a));
        }
    }

    fn keep(&mut self, state: &mut Self::MatchState, action: Action) {
        self.metric.keep(&state.now, self.parameters.capacity);
        self.actions.push(&[action as u32], self.parameters.capacity);
        // A record matches its own history all the way back, which counts only where the query lags.
        state.of_records.push(&[self.actions.len() as f64], self.parameters.capacity + 1);
        self.made += 1;
    }

    fn nearness(&self, state: &Self::MatchState, record: usize) -> f64 {
        let place = record + self.actions.len() - self.made;
        let ranked = state.nearest.iter().flatten().find(|(_, other)| *other == place).filter(|_| self.parameters.lags);
        ranked.map_or(state.of_records[place + 1], |(nearness, _)| *nearness)
    }

    fn triple(&self, record: usize) -> Option<Triple> {
        self.metric.triple(record + self.actions.len() - self.made)
    }

    fn actions(&self) -> &[u32] {
        &self.actions
    }

    fn store(&self, stored: &mut Stored) {
        self.metric.store(stored);
    }

    fn restore(&mut self, stored: &Stored, actions: &[u32]) -> Restored {
        self.actions.push(actions, 1);
        self.made = actions.len();
        self.metric.restore(stored, actions.len())
    }
}
