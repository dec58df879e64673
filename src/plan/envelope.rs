//! The upper envelope of alpha vectors over two states, as a function of the second state's probability.

/// The values at probabilities 0 and 1.
pub(super) type Vector = [f64; 2];

pub(super) fn at(vector: Vector, probability: f64) -> f64 {
    vector[0] + probability * slope(vector)
}

fn slope(vector: Vector) -> f64 {
    vector[1] - vector[0]
}

fn crossing(left: Vector, right: Vector) -> f64 {
    (left[0] - right[0]) / (slope(right) - slope(left))
}

#[derive(Clone)]
pub(super) struct Envelope {
    /// From left to right.
    pub vectors: Vec<Vector>,
    /// Where each vector but the last gives way to the next.
    corners: Vec<f64>,
}

impl Envelope {
    /// Leaves out the vectors that nowhere lead their neighbours by more than `tolerance`. There must be at least one.
    pub fn of(mut all: Vec<Vector>, tolerance: f64) -> Self {
        all.sort_by(|a, b| slope(*a).total_cmp(&slope(*b)));
        let mut vectors: Vec<Vector> = Vec::new();
        for vector in all {
            if vectors.last().is_some_and(|last| vector[1] <= last[1] + tolerance) {
                continue;
            }
            while let [earlier @ .., last] = &vectors[..] {
                let widest = earlier.last().map_or(0.0, |before| crossing(*before, vector).max(0.0));
                if at(*last, widest) - at(vector, widest) > tolerance {
                    break;
                }
                vectors.pop();
            }
            vectors.push(vector);
        }
        Self { corners: vectors.windows(2).map(|pair| crossing(pair[0], pair[1])).collect(), vectors }
    }

    /// 0, the corners, and 1.
    pub fn breaks(&self) -> impl Iterator<Item = f64> {
        [0.0].into_iter().chain(self.corners.iter().copied()).chain([1.0])
    }

    pub fn at(&self, probability: f64) -> f64 {
        at(self.vectors[self.corners.partition_point(|corner| *corner < probability)], probability)
    }

    pub fn plus(&self, other: &Self, tolerance: f64) -> Self {
        let (mut ours, mut theirs, mut sums) = (0, 0, Vec::new());
        loop {
            sums.push([0, 1].map(|end| self.vectors[ours][end] + other.vectors[theirs][end]));
            match (self.corners.get(ours), other.corners.get(theirs)) {
                (None, None) => return Self::of(sums, tolerance),
                (Some(corner), next) if next.is_none_or(|next| corner <= next) => ours += 1,
                _ => theirs += 1,
            }
        }
    }
}
