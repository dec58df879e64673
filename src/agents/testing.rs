//! Lets a test show an agent whatever it likes.

use crate::interface::{ActionInfo, Interface, Observation, Observer, Reading, SensorInfo, UNNUMBERED, Values};

pub(super) fn interface(actions: usize, sensors: &[Values]) -> Interface {
    let action = ActionInfo { name: "a".into(), family: "a".into(), arguments: Vec::new(), perceptual: false };
    let sensor = |values: &Values| SensorInfo { name: "s".into(), values: values.clone(), cost: 0.0 };
    Interface {
        actions: vec![action; actions],
        sensors: sensors.iter().map(sensor).collect(),
        discount: 0.5,
        rewards: None,
        horizon: None,
        has_guards: false,
    }
}

pub(super) struct Senses(Observer);

impl Senses {
    pub fn new(interface: &Interface) -> Self {
        Self(Observer::new(interface))
    }

    pub fn show<T>(&mut self, readings: &[Reading], look: impl FnOnce(&mut Observation<'_>) -> T) -> T {
        look(&mut Observation::new(readings, &mut { UNNUMBERED }, &mut self.0))
    }
}
