//! Adam: Kingma & Ba (2015).

use super::lanes::{Lanes, all};

const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// Keeps the averages of an idle weight from fading into subnormal numbers, which are very slow.
const FLOOR: f32 = 1e-30;

#[derive(Clone, Default)]
pub(super) struct Adam {
    /// For each weight, the running means of its gradient and of that squared.
    moments: Vec<[Lanes; 2]>,
    /// The share of each mean that is still its initial 0.
    unfilled: [f32; 2],
}

impl Adam {
    pub fn new(length: usize) -> Self {
        Self { moments: vec![Default::default(); length], unfilled: [1.0; 2] }
    }

    /// Also zeroes the gradient.
    #[inline(always)]
    pub fn step(&mut self, weights: &mut [Lanes], gradient: &mut [Lanes], rate: f32) {
        self.unfilled = [self.unfilled[0] * MOMENTUM + FLOOR, self.unfilled[1] * MEMORY + FLOOR];
        let rate = all(rate * (1.0 - self.unfilled[1]).sqrt() / (1.0 - self.unfilled[0]));
        for ((weight, slope), [mean, square]) in weights.iter_mut().zip(gradient).zip(&mut self.moments) {
            let slope = std::mem::take(slope);
            *mean = all(MOMENTUM) * *mean + all(1.0 - MOMENTUM) * slope + all(FLOOR);
            *square = all(MEMORY) * *square + all(1.0 - MEMORY) * slope * slope + all(FLOOR);
            *weight = *weight - rate * *mean * (*square + all(EPSILON * EPSILON)).inverse_root();
        }
    }
}
