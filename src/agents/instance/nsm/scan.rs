//! The paper's search for neighbours: a pass over the whole chain at each step.

use super::search::{Cause, Rules, Search, Triple};
use crate::agents::instance::window::Window;
use crate::interface::{Action, Observation};
use crate::stored::{Restored, Stored};

/// The nearness of a record that shares the present percept, and not the way to it.
const PERCEPT_ALONE: f64 = 0.5;

/// Keeps how each record's moment was arrived at, and says how like the present arrival that is.
pub(super) trait Metric {
    type Arrival: Default;

    fn perceive(&self, cause: Cause, observation: &mut Observation<'_>, arrival: &mut Self::Arrival);

    fn keep(&mut self, arrival: &Self::Arrival, capacity: usize);

    /// For each record, newest first: how alike the arrivals are, and how alike their percepts alone, from 0 to 1.
    fn likenesses(&self, now: &Self::Arrival) -> impl Iterator<Item = [f64; 2]>;

    fn store(&self, stored: &mut Stored);

    fn restore(&mut self, stored: &Stored, records: usize) -> Restored;
}

#[derive(Default)]
pub(super) struct Exact(Window<Triple>);

impl Metric for Exact {
    type Arrival = Triple;

    fn perceive(&self, cause: Cause, observation: &mut Observation<'_>, arrival: &mut Triple) {
        *arrival = Triple::new(cause, observation.id());
    }

    fn keep(&mut self, arrival: &Triple, capacity: usize) {
        self.0.push(&[*arrival], capacity);
    }

    fn likenesses(&self, now: &Triple) -> impl Iterator<Item = [f64; 2]> {
        let now = *now;
        self.0.iter().rev().map(move |triple| [*triple == now, triple.observation == now.observation].map(f64::from))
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
    rules: Rules,
}

#[derive(Default)]
pub(super) struct Nearness<A> {
    now: A,
    /// Of the record before the oldest, and then of each record.
    of_records: Window<f64>,
    /// For each action: its nearest records so far, nearest first, and what another must pass to join them.
    nearest: Vec<Vec<(f64, usize)>>,
    bars: Vec<f64>,
}

impl<M> Scan<M> {
    pub fn new(metric: M, rules: Rules) -> Self {
        Self { metric, actions: Window::default(), made: 0, rules }
    }
}

impl<M: Metric> Search for Scan<M> {
    type Recall = Nearness<M::Arrival>;

    /// Equation 1: a record is one nearer than its predecessor was a step ago, times its own likeness.
    fn elect(&self, recall: &mut Self::Recall, cause: Cause, seen: &mut Observation<'_>, voters: &mut [Vec<usize>]) {
        let Nearness { now, of_records, nearest, bars } = recall;
        let (Rules { k, literal, .. }, kept) = (self.rules, self.actions.len());
        self.metric.perceive(cause, seen, now);
        if cause.is_none() {
            of_records.reset(0.0, kept + 1);
        }
        nearest.resize(voters.len(), Vec::new());
        bars.clear();
        bars.resize(voters.len(), if literal { -1.0 } else { 0.0 });
        let of_records = &mut of_records[..=kept];
        let for_percept = if literal { 0.0 } else { PERCEPT_ALONE };
        for ((place, action), [likeness, of_percept]) in
            self.actions.iter().enumerate().rev().zip(self.metric.likenesses(now))
        {
            // What matched among records that have since been discarded no longer counts.
            let (before, most) = (of_records[place], f64::from(place as u32));
            let nearness = likeness * (1.0 + if before < most { before } else { most });
            of_records[place + 1] = nearness;
            let nearness = if nearness > for_percept * of_percept { nearness } else { for_percept * of_percept };
            let bar = &mut bars[*action as usize];
            if nearness > *bar {
                let nearest = &mut nearest[*action as usize];
                nearest.truncate(k - 1);
                nearest.insert(nearest.partition_point(|(other, _)| *other >= nearness), (nearness, place));
                *bar = nearest.get(k - 1).map_or(*bar, |(farthest, _)| *farthest);
            }
        }
        for (voters, nearest) in voters.iter_mut().zip(nearest) {
            voters.clear();
            voters.extend(nearest.drain(..).map(|(_, place)| self.made - kept + place));
            voters.sort_unstable_by(|a, b| b.cmp(a));
        }
    }

    fn keep(&mut self, recall: &mut Self::Recall, action: Action) {
        self.metric.keep(&recall.now, self.rules.capacity);
        self.actions.push(&[action as u32], self.rules.capacity);
        recall.of_records.push(&[0.0], self.rules.capacity + 1);
        self.made += 1;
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
