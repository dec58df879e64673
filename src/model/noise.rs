//! Sensors that are pure noise: random, but the same whatever the world does.

use super::pomdp::NO_SENSORS;
use super::{Finite, Pomdp};
use crate::interface::{Interface, Reading, Word};

/// The joint readings of some such sensors. By default there are none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Noise {
    pub sensors: Vec<usize>,
    pub draws: Vec<NoiseDraw>,
    /// Whether a sensor that was asked for is left out, to keep the draws few.
    pub is_partial: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct NoiseDraw {
    /// One for each of the sensors.
    pub readings: Vec<Reading>,
    pub probability: f64,
    name: String,
}

impl Noise {
    /// Takes those of the `wanted` sensors that are pure noise, as long as they make no more than `most_draws`.
    pub fn new(finite: &Finite, interface: &Interface, wanted: impl Iterator<Item = usize>, most_draws: usize) -> Self {
        let (mut noise, mut count) = (Self::default(), 1);
        for sensor in wanted.filter(|sensor| finite.sensing.emissions() > 0 && !finite.sensing.informs(*sensor)) {
            let readings = finite.sensing.distribution(0, sensor).len();
            if readings > 1 && count * readings > most_draws {
                noise.is_partial = true;
            } else if readings > 1 {
                noise.sensors.push(sensor);
                count *= readings;
            }
        }
        let draws = finite.sensing.joint(0, &noise.sensors, count).unwrap_or_default();
        let named = |(readings, probability): (Vec<Reading>, f64)| {
            let name = interface.describe(noise.sensors.iter().copied().zip(readings.iter().copied()));
            NoiseDraw { readings, probability, name }
        };
        Self { draws: draws.into_iter().filter(|draw| !draw.0.is_empty()).map(named).collect(), ..noise }
    }

    /// Whether the task has any such sensor.
    pub fn is_present(&self) -> bool {
        self.is_partial || !self.draws.is_empty()
    }

    /// The model in which each observation comes with a draw, numbered by observation and then by draw.
    /// Gives nothing if there are no draws.
    pub fn added_to(&self, pomdp: &Pomdp) -> Option<Pomdp> {
        let count = Some(self.draws.len() as u32).filter(|count| *count > 0)?;
        let name = |seen: &Word, draw: &NoiseDraw| -> Word {
            if **seen == *NO_SENSORS { draw.name.as_str().into() } else { format!("{seen},{}", draw.name).into() }
        };
        let observations =
            pomdp.observations.iter().flat_map(|seen| self.draws.iter().map(move |draw| name(seen, draw)));
        let split = |&(seen, chance): &(u32, f64)| {
            (seen * count..).zip(&self.draws).map(move |(number, draw)| (number, chance * draw.probability))
        };
        let emissions = pomdp.emissions.iter().map(|row| row.iter().flat_map(split)).collect();
        Some(Pomdp { observations: observations.collect(), emissions, ..pomdp.clone() })
    }
}
