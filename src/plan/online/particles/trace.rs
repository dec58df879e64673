//! A particle as the random numbers that made it, so that a change to a few of them can be played through the history.

use std::sync::Arc;

use super::record::{Fit, Record};
use crate::model::Stepper;
use crate::random::Stream;

#[derive(Clone)]
pub(super) struct Trace {
    pub origin: Origin,
    /// One for each step since, in a task whose steps draw.
    pub seeds: Vec<u32>,
    pub fit: Fit,
}

#[derive(Clone)]
pub(super) enum Origin {
    /// The numbers from which the first state was drawn, and that state. The history's first record is of the start.
    Start(Arc<(Vec<u64>, Vec<u8>)>),
    /// What came before this state has been forgotten.
    State(Arc<[u8]>),
}

impl Trace {
    /// Draws a first state, using the numbers given before any new ones.
    pub fn start(mut tape: Vec<u64>, record: &Record, stepper: &mut Stepper<'_>, stream: &mut Stream) -> Self {
        let step = stepper.start(&mut tape, stream);
        let origin = Origin::Start(Arc::new((tape, stepper.state().to_vec())));
        Self { origin, seeds: Vec::new(), fit: record.judge(stepper, step, u32::MAX) }
    }

    pub fn first_state(&self) -> &[u8] {
        match &self.origin {
            Origin::Start(start) => &start.1,
            Origin::State(state) => state,
        }
    }

    /// Goes on from the stepper's state, which is its first, through the records of steps. It stops short once there are
    /// more than `most_misfits`.
    pub fn replay(&mut self, steps: &[Record], stepper: &mut Stepper<'_>, most_misfits: u32) {
        let mut stream = Stream::seeded(0);
        for (at, record) in steps.iter().enumerate() {
            let Some(room) = most_misfits.checked_sub(self.fit.misfits) else { return };
            self.seeds.get(at).into_iter().for_each(|seed| stream = Stream::seeded((*seed).into()));
            let step = stepper.step(record.action.unwrap_or(0), &mut stream);
            self.fit = self.fit + record.judge(stepper, step, room);
        }
    }
}
