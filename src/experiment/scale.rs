//! The values that a return is measured against.

use crate::model::Model;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub random: f64,
    pub memoryless: Option<f64>,
    pub optimal: f64,
}

impl Scale {
    pub(super) fn of(_: &Model) -> Option<Self> {
        None
    }

    pub fn score(&self, mean_return: f64) -> Option<f64> {
        self.share(self.random, mean_return)
    }

    pub fn memory_gain(&self, mean_return: f64) -> Option<f64> {
        self.share(self.memoryless?, mean_return)
    }

    fn share(&self, floor: f64, mean_return: f64) -> Option<f64> {
        let gap = self.optimal - floor;
        (gap > 1e-6 * self.optimal.abs().max(floor.abs())).then(|| (mean_return - floor) / gap)
    }
}
