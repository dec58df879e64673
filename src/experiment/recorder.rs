//! What is measured as episodes go by.

use super::cut_off::NEGLIGIBLE_WEIGHT;
use super::episodes::Recorder;
use crate::interface::{Action, Ending, Observation, ObservationId};

/// The sum of discounted returns, with steps and successes counted.
pub(super) struct Returns {
    discount: f64,
    weight: f64,
    pub total: f64,
    pub steps: u64,
    pub successes: u64,
}

impl Returns {
    pub fn new(discount: f64) -> Self {
        Self { discount, weight: 1.0, total: 0.0, steps: 0, successes: 0 }
    }
}

impl Recorder for Returns {
    fn paid(&mut self, reward: f64) {
        self.total += self.weight * reward;
        self.steps += 1;
        // Arithmetic on subnormal numbers is very slow.
        self.weight = if self.weight > 1e-200 { self.weight * self.discount } else { 0.0 };
    }

    fn ended(&mut self, _: Ending, succeeded: bool) {
        self.weight = 1.0;
        self.successes += u64::from(succeeded);
    }
}

/// The returns that really followed each observation and action: Whitehead & Lin's "sampled" values.
pub(super) struct SampledValues {
    discount: f64,
    actions: usize,
    choices: Vec<usize>,
    rewards: Vec<f64>,
    /// For each observation and action, the sum of the returns and their number.
    sums: Vec<(f64, f64)>,
}

impl SampledValues {
    pub fn new(discount: f64, actions: usize) -> Self {
        Self { discount, actions, choices: Vec::new(), rewards: Vec::new(), sums: Vec::new() }
    }

    pub fn forget(&mut self) {
        self.sums.clear();
    }

    pub fn sums(&self, observation: ObservationId) -> Vec<(f64, f64)> {
        let first = observation as usize * self.actions;
        (first..first + self.actions).map(|cell| self.sums.get(cell).copied().unwrap_or_default()).collect()
    }
}

impl Recorder for SampledValues {
    fn chose(&mut self, observation: &mut Observation<'_>, action: Action) {
        self.choices.push(observation.id_without_charge() as usize * self.actions + action);
    }

    fn paid(&mut self, reward: f64) {
        self.rewards.push(reward);
    }

    fn ended(&mut self, ending: Ending, _: bool) {
        let (mut value, mut unseen) = (0.0, if ending == Ending::Terminal { 0.0 } else { 1.0 });
        for (cell, reward) in self.choices.drain(..).zip(self.rewards.drain(..)).rev() {
            (value, unseen) = (reward + self.discount * value, unseen * self.discount);
            // A return that the limit cut short would bias the mean.
            if unseen < NEGLIGIBLE_WEIGHT {
                self.sums.resize(self.sums.len().max(cell + 1), (0.0, 0.0));
                self.sums[cell] = (self.sums[cell].0 + value, self.sums[cell].1 + 1.0);
            }
        }
    }
}
