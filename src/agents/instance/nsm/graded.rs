//! A graded match between percepts, which section 6 of McCallum (1994) asks for and does not define.
//!
//! Equation 1 becomes `n(i, j) = s(i, j) (1 + n(i − 1, j − 1))`. The similarity `s` of two arrivals is 0 if their
//! actions differ, and otherwise `1 / (1 + c d²)²`. `d²` is the mean over the sensors of their squared differences, plus
//! that of the reward. Numbers are measured in standard deviations of all that training has seen, and two symbols
//! differ as much as the sides of a fair coin. `c` makes `s` the leniency at `d` = 1, and at leniency 0
//! this is the exact match.

use super::scan::Metric;
use super::search::LastStep;
use crate::agents::instance::window::Window;
use crate::interface::{Interface, Observation, Values};
use crate::stats::Spread;
use crate::stored::{Restored, Stored};

/// The sides of a fair coin are two standard deviations apart.
const SYMBOLS_APART: f64 = 2.0;

pub(super) struct Graded {
    /// `c`.
    steepness: f64,
    sensors: Vec<Values>,
    /// A row for each record: the action before it, or −1, then the reward, then each sensor.
    rows: Window<f64>,
    /// One for each column after the action.
    axes: Vec<Axis>,
}

#[derive(Default)]
struct Axis {
    spread: Spread,
    share: f64,
    symbolic: bool,
    /// What a squared difference is multiplied by.
    weight: f64,
}

impl Graded {
    pub fn new(interface: &Interface, leniency: f64) -> Self {
        let sensors: Vec<Values> = interface.sensors.iter().map(|sensor| sensor.values.clone()).collect();
        let axis = |values: &Values| Axis {
            share: 1.0 / sensors.len() as f64,
            symbolic: matches!(values, Values::Listed(listed) if listed.iter().any(|value| value.as_real().is_none())),
            ..Axis::default()
        };
        let axes = [Axis { share: 1.0, ..Axis::default() }].into_iter().chain(sensors.iter().map(axis)).collect();
        Self { steepness: 1.0 / leniency.sqrt() - 1.0, sensors, rows: Window::default(), axes }
    }

    fn similarity(&self, row: &[f64], now: &[f64]) -> [f64; 2] {
        let mut parts = self.axes.iter().zip(row[1..].iter().zip(&now[1..])).map(|(axis, (then, now))| {
            let square = (then - now) * (then - now);
            axis.weight * if axis.symbolic { square.min(1.0) } else { square }
        });
        let (reward, sensors) = (parts.next().unwrap_or(0.0), parts.sum::<f64>());
        // Readings so large that their squares overflow match nothing.
        let fade = |distance: f64| (1.0 / ((1.0 + distance) * (1.0 + distance))).max(0.0);
        [if row[0] == now[0] { fade(reward + sensors) } else { 0.0 }, fade(sensors)]
    }
}

impl Metric for Graded {
    type Arrival = Vec<f64>;

    fn perceive(&self, last_step: LastStep, observation: &mut Observation<'_>, arrival: &mut Vec<f64>) {
        arrival.clear();
        arrival.extend(last_step.map_or([-1.0, 0.0], |(action, reward)| [action as f64, reward]));
        let readings = self.sensors.iter().zip(&self.axes[1..]).zip(observation.features());
        arrival.extend(readings.map(|((values, axis), reading)| {
            (!axis.symbolic).then(|| values.value(*reading).as_real()).flatten().unwrap_or(*reading as f64)
        }));
    }

    fn keep(&mut self, arrival: &Vec<f64>, capacity: usize) {
        self.rows.push(arrival, capacity);
        for (axis, value) in self.axes.iter_mut().zip(&arrival[1..]) {
            axis.spread.add(*value);
            let Spread { count, scatter, .. } = axis.spread;
            let precision = if axis.symbolic { SYMBOLS_APART * SYMBOLS_APART } else { count / scatter };
            // A finite weight lets equal readings match even where nothing has varied yet.
            axis.weight = (axis.share * precision * self.steepness).min(f64::MAX);
        }
    }

    fn similarities(&self, now: &Vec<f64>) -> impl Iterator<Item = [f64; 2]> {
        self.rows.rchunks_exact(now.len()).map(|row| self.similarity(row, now))
    }

    fn store(&self, stored: &mut Stored) {
        stored.put("arrivals", self.rows.iter());
        stored.put("weights", self.axes.iter().map(|axis| axis.weight));
    }

    fn restore(&mut self, stored: &Stored, records: usize) -> Restored {
        self.rows.push(&stored.exactly("arrivals", records * (1 + self.axes.len()))?, 1);
        let weights = stored.exactly("weights", self.axes.len())?;
        self.axes.iter_mut().zip(weights).for_each(|(axis, weight)| axis.weight = weight);
        Ok(())
    }
}
