//! A policy that the user gives, as a table over the sensors that it reads.

use serde::{Deserialize, Serialize};

use crate::interface::{Action, Reading};

#[derive(Serialize, Deserialize)]
pub(crate) struct Preset {
    /// Each sensor that the policy reads, and how many readings it has. The last changes fastest in `actions`.
    pub sensors: Vec<(usize, usize)>,
    /// `None` where the policy says nothing.
    pub actions: Vec<Option<Action>>,
}

impl Preset {
    pub fn action(&self, readings: &[Reading]) -> Option<Action> {
        self.actions[self.sensors.iter().fold(0, |row, (sensor, count)| row * count + readings[*sensor] as usize)]
    }
}
