//! Sparse beliefs over the states of one block.

/// `(place in the block, weight)`, in order of place, every weight positive. The weights need not sum to 1.
pub(super) type Weights = [(u32, f64)];

/// The least probability that a belief keeps. Smaller ones are lost in the rounding of a sum.
pub(super) const NEGLIGIBLE: f64 = 1e-12;
/// Sums that differ by less than this share differ by rounding.
pub(super) const ROUNDING: f64 = 1e-13;

#[derive(Clone)]
pub(super) struct Belief {
    pub cell: usize,
    pub weights: Vec<(u32, f64)>,
}

impl Belief {
    /// Scales the weights to sum to 1, without those below `cutoff` times the largest.
    ///
    /// Bounds hold at whatever beliefs they are computed, so this costs no soundness.
    pub fn trimmed(cell: usize, weights: &Weights, cutoff: f64) -> Self {
        let largest = weights.iter().fold(0.0_f64, |largest, entry| largest.max(entry.1));
        let least = (cutoff * largest).max(NEGLIGIBLE * mass(weights));
        let mut weights: Vec<(u32, f64)> = weights.iter().copied().filter(|entry| entry.1 >= least).collect();
        let total = mass(&weights);
        weights.iter_mut().for_each(|entry| entry.1 /= total);
        Self { cell, weights }
    }
}

pub(super) fn mass(weights: &Weights) -> f64 {
    weights.iter().map(|entry| entry.1).sum()
}

#[inline]
pub(super) fn dot(weights: &Weights, values: &[f64]) -> f64 {
    weights.iter().fold(0.0, |sum, &(place, weight)| sum + weight * values[place as usize])
}

/// The positive entries of a dense vector.
pub(super) fn sparse(dense: &[f64]) -> impl Iterator<Item = (u32, f64)> {
    (0..).zip(dense.iter().copied()).filter(|entry| entry.1 > 0.0)
}

/// The place of the first of the largest values.
pub(super) fn argmax(values: &[f64]) -> usize {
    (1..values.len()).fold(0, |best, place| if values[place] > values[best] { place } else { best })
}
