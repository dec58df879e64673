//! A policy that the user gives, as a table over the sensors that it reads.

use crate::interface::{Action, Interface, Reading};
use crate::stored::{Restored, Stored, require};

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

    /// An action is stored as one more than its position, and 0 is none.
    pub(super) fn store(&self, stored: &mut Stored) {
        stored.put("preset_sensors", self.sensors.iter().map(|(sensor, _)| sensor));
        stored.put("preset_actions", self.actions.iter().map(|action| action.map_or(0, |action| action + 1)));
    }

    pub(super) fn restore(stored: &Stored, interface: &Interface) -> Restored<Option<Self>> {
        if !stored.has("preset_sensors") {
            return Ok(None);
        }
        let count = |sensor: usize| (interface.sensors[sensor].values.bounds().1 as usize).saturating_add(1);
        let sensors = stored.below("preset_sensors", interface.sensors.len())?;
        let actions = stored.below("preset_actions", interface.actions.len() + 1)?;
        let cases = sensors.iter().fold(1usize, |cases, sensor| cases.saturating_mul(count(*sensor)));
        require("preset_actions", actions.len() == cases)?;
        Ok(Some(Self {
            sensors: sensors.into_iter().map(|sensor| (sensor, count(sensor))).collect(),
            actions: actions.into_iter().map(|action| action.checked_sub(1)).collect(),
        }))
    }
}
