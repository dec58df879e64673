//! Action values in a table, with a row for each observation or internal state.

use super::schedule::Schedule;
use crate::interface::ObservationId;
use crate::stored::{Restored, Stored, require};

/// Grows by a row whenever a new observation is met.
#[derive(Clone)]
pub(super) struct ValueTable {
    pub actions: usize,
    pub values: Vec<f64>,
    visits: Vec<u64>,
    /// The row of an observation that has not been met.
    initial: Vec<f64>,
}

impl ValueTable {
    pub fn new(actions: usize, initial: f64) -> Self {
        Self { actions, values: Vec::new(), visits: Vec::new(), initial: vec![initial; actions] }
    }

    pub fn store(&self, name: &str, stored: &mut Stored) {
        stored.put_rows(name, self.values.chunks(self.actions));
    }

    pub fn restore(&mut self, name: &'static str, stored: &Stored) -> Restored {
        let rows: Vec<Vec<f64>> = stored.rows(name)?;
        require(name, rows.iter().all(|row| row.len() == self.actions))?;
        self.values = rows.concat();
        self.visits = vec![0; self.values.len()];
        Ok(())
    }

    /// Where an observation's row begins in `values`.
    #[inline(always)]
    pub fn admit(&mut self, observation: ObservationId) -> usize {
        let first = observation as usize * self.actions;
        if first >= self.values.len() {
            self.grow(first + self.actions);
        }
        first
    }

    #[cold]
    fn grow(&mut self, length: usize) {
        self.values.resize(length, self.initial[0]);
        self.visits.resize(length, 0);
    }

    #[inline(always)]
    pub fn row(&self, observation: ObservationId) -> &[f64] {
        let first = observation as usize * self.actions;
        self.values.get(first..first + self.actions).unwrap_or(&self.initial)
    }

    /// The learning rate for an update of one value.
    #[inline(always)]
    pub fn rate(&mut self, cell: usize, schedule: &Schedule, step: u64) -> f64 {
        schedule.at(step, || {
            self.visits[cell] += 1;
            self.visits[cell]
        })
    }
}
