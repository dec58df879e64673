//! What the sensors of some copies show, laid out as Gymnasium's arrays are.

use crate::diagnostic::{Diagnostic, counted};
use crate::interface::{Allowed, Interface, Reading, Scalar, Values};

/// Only one of `bits` and `positions` has any sensors.
pub struct Observations {
    /// Where every discrete sensor is a condition, unless the task has only that one sensor.
    pub bits: Columns<i8>,
    /// Of each discrete sensor, among its values.
    pub positions: Columns<i64>,
    pub reals: Columns<f64>,
    /// The action mask, with no columns in a task without guards. It allows all where an ending has left nothing, since
    /// a policy that samples from a mask cannot take an empty one.
    pub allowed: Columns<i8>,
}

/// A row for each copy, and a column for each of some sensors.
pub struct Columns<T> {
    sensors: Vec<usize>,
    pub values: Vec<T>,
}

impl Observations {
    pub(super) fn new(interface: &Interface, copies: usize) -> Self {
        let sensors = interface.own_sensors();
        let (real, discrete): (Vec<_>, Vec<_>) =
            (0..sensors.len()).partition(|at| sensors[*at].values == Values::Reals);
        let condition = Values::Listed([false, true].map(Scalar::Bool).into());
        let are_bits = sensors.len() > 1 && discrete.iter().all(|at| sensors[*at].values == condition);
        let (bits, positions) = if are_bits { (discrete, Vec::new()) } else { (Vec::new(), discrete) };
        Self {
            bits: Columns::new(bits, copies),
            positions: Columns::new(positions, copies),
            reals: Columns::new(real, copies),
            allowed: Columns::new(interface.mask_sensors().collect(), copies),
        }
    }

    #[inline(always)]
    pub(super) fn note(&mut self, copy: usize, readings: &[Reading]) {
        self.bits.note(copy, readings, |reading| reading as i8);
        self.positions.note(copy, readings, |reading| reading);
        self.reals.note(copy, readings, |reading| f64::from_bits(reading as u64));
        if let Some(first) = self.allowed.sensors.first() {
            let is_none = Allowed(&readings[*first..]).is_none();
            self.allowed.note(copy, readings, |holds| holds as i8 | i8::from(is_none));
        }
    }
}

impl<T: Clone + Default> Columns<T> {
    fn new(sensors: Vec<usize>, copies: usize) -> Self {
        Self { values: vec![T::default(); sensors.len() * copies], sensors }
    }

    pub fn width(&self) -> usize {
        self.sensors.len()
    }

    #[inline(always)]
    fn note(&mut self, copy: usize, readings: &[Reading], shown: impl Fn(Reading) -> T) {
        if !self.sensors.is_empty() {
            let row = &mut self.values[copy * self.sensors.len()..];
            row.iter_mut().zip(&self.sensors).for_each(|(value, sensor)| *value = shown(readings[*sensor]));
        }
    }
}

/// Takes, for each of the task's own sensors, the position of its value or its real, as an environment shows them.
pub(super) fn readings(interface: &Interface, shown: &[f64]) -> Result<Vec<Reading>, Diagnostic> {
    let refusal = |message| Diagnostic::error("usage", message);
    if shown.len() != interface.own_sensors().len() {
        let wanted = counted(interface.own_sensors().len(), "reading");
        return Err(refusal(format!("an observation of this task has {wanted}, but this has {}", shown.len())));
    }
    let readings = interface.own_sensors().iter().zip(shown).map(|(sensor, &number)| match sensor.values.bounds().1 {
        _ if sensor.values == Values::Reals => Ok((number + 0.0).to_bits() as Reading),
        most if number.fract() == 0.0 && (0.0..=most as f64).contains(&number) => Ok(number as Reading),
        most => Err(refusal(format!("the readings of `{}` go from 0 to {most}, but this is {number}", sensor.name))),
    });
    readings.collect()
}

/// The readings of the action mask, from one that an environment has given. A task without guards has none.
pub(super) fn mask(interface: &Interface, given: &[bool]) -> Result<Vec<Reading>, Diagnostic> {
    if given.len() != interface.actions.len() || !given.contains(&true) {
        let entries = interface.actions.len();
        return Err(Diagnostic::error(
            "usage",
            format!("an action mask of this task has a length of {entries}, and allows some action"),
        ));
    }
    Ok(given.iter().take(interface.mask_sensors().len()).map(|holds| Reading::from(*holds)).collect())
}
