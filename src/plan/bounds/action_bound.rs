//! What the upper bound knows of one action at one node. These take most of its memory, so they are packed tight.

use crate::plan::belief::ROUNDING;

/// Bounds an action's value by `constant` plus the links' weighted values, and by `cap`.
pub(in crate::plan) struct ActionBound {
    pub cap: f64,
    pub constant: f64,
    pub links: Box<[Link]>,
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(in crate::plan) struct Link {
    pub node: u32,
    /// The discounted probability.
    pub weight: f64,
}

impl ActionBound {
    pub fn unlinked(cap: f64) -> Self {
        Self { cap, constant: f64::INFINITY, links: Box::default() }
    }

    #[inline]
    pub fn linked_value(&self, values: &[f64]) -> f64 {
        let term = |link: &Link| link.weight * values[link.node as usize];
        // Four sums, so that each addition need not wait for the last.
        let (fours, rest) = self.links.as_chunks::<4>();
        let mut sums = [0.0; 4];
        for four in fours {
            (0..4).for_each(|lane| sums[lane] += term(&four[lane]));
        }
        self.constant + rest.iter().fold(0.0, |sum, link| sum + term(link)) + (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    #[inline]
    pub fn value(&self, values: &[f64]) -> f64 {
        self.cap.min(self.linked_value(values))
    }

    /// Without a discount: whether the action pays nothing and surely follows a link.
    pub fn is_idle(&self) -> bool {
        self.constant == 0.0 && self.links.iter().map(|link| link.weight).sum::<f64>() > 1.0 - ROUNDING
    }
}
