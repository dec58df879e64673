//! What is assumed beyond the counts, and how exactly inference is done.

use super::experience::Experience;

#[derive(Clone, Debug)]
pub struct Prior {
    /// Imagined tries of each state and action, spread evenly over all rewards and next states. Above 0.
    pub transitions: f64,
    /// For each sensor, imagined readings in each state, spread evenly over its values. Above 0.
    /// A sensor with infinitely many tells nothing, and is left out of the likelihood.
    pub sensors: Vec<f64>,
    /// A count `n` weighs `n² / (n + sparsity)` against the others in its row, so that Baum-Welch drops faint edges
    /// quickly, as variational Bayes does with 0.5. With 0 it maximises the likelihood.
    pub sparsity: f64,
    /// States with less than this share of a belief are dropped. With 0, inference is exact.
    pub beam: f64,
}

impl Prior {
    /// Plain Baum-Welch with this much smoothing.
    pub fn flat(experience: &Experience, smoothing: f64) -> Self {
        Self { transitions: smoothing, sensors: vec![smoothing; experience.alphabets.len()], sparsity: 0.0, beam: 0.0 }
    }

    /// The sensors that tell something.
    pub fn heeded(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.sensors.len()).filter(|sensor| self.sensors[*sensor].is_finite())
    }

    pub(super) fn weight(&self, count: f64) -> f64 {
        if count > 0.0 { count * count / (count + self.sparsity) } else { 0.0 }
    }
}
