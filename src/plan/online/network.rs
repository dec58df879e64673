//! A small network with many inputs, few of which are on at once, and one output.
//!
//! It has two layers of rectified linear units. Adam visits only the rows of the inputs that a batch had.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::space::Feature;
use crate::lanes::{Lanes, WIDTH, all, at, at_mut};
use crate::optimiser::Optimiser;
use crate::random::Stream;

/// The widths of the layers, in `Lanes`.
const FIRST: usize = 6;
const SECOND: usize = 2;
/// The dense weights are those of the second layer, by unit of the first, then its biases, then the output's weights.
const BIASES: usize = FIRST * WIDTH * SECOND;
const OUTPUT: usize = BIASES + SECOND;
const DENSE: usize = OUTPUT + SECOND;

#[derive(Clone)]
pub(super) struct Network {
    level: Level,
    /// One for each input, and then the biases.
    rows: Vec<[Lanes; FIRST]>,
    dense: Vec<Lanes>,
    /// The output is `shift + scale * sum`, which keeps the sum near the size of 1.
    shift: f64,
    scale: f64,
}

struct Activity {
    first: [Lanes; FIRST],
    second: [Lanes; SECOND],
    sum: f32,
}

/// Products are rounded before they are added, so that every processor gives the same bits.
#[inline(always)]
fn add_times<S: Simd, const N: usize>(simd: S, sums: &mut [f32x16<S>; N], row: &[Lanes], factor: f32) {
    let (row, factor) = (&row[..N], f32x16::splat(simd, factor));
    for lanes in 0..N {
        sums[lanes] += f32x16::simd_from(simd, row[lanes].0) * factor;
    }
}

#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, row: &[Lanes]) -> [f32x16<S>; N] {
    let mut vectors = [f32x16::splat(simd, 0.0); N];
    add_times(simd, &mut vectors, row, 1.0);
    vectors
}

#[inline(always)]
fn store<S: Simd, const N: usize>(vectors: [f32x16<S>; N], row: &mut [Lanes]) {
    for lanes in 0..N {
        row[lanes] = Lanes(vectors[lanes].into());
    }
}

#[inline(always)]
fn add_to<S: Simd, const N: usize>(simd: S, sums: &mut [Lanes], row: &[Lanes; N], factor: f32) {
    let mut vectors = load::<S, N>(simd, sums);
    add_times(simd, &mut vectors, row, factor);
    store(vectors, sums);
}

#[inline(always)]
fn rectified<S: Simd, const N: usize>(simd: S, mut vectors: [f32x16<S>; N]) -> [Lanes; N] {
    let mut units = [Lanes::default(); N];
    for vector in &mut vectors {
        *vector = vector.max(f32x16::splat(simd, 0.0));
    }
    store(vectors, &mut units);
    units
}

#[inline(always)]
fn dot<S: Simd>(simd: S, one: &[Lanes], other: &[Lanes; SECOND]) -> f32 {
    let (one, other, mut products) =
        (load::<S, SECOND>(simd, one), load::<S, SECOND>(simd, other), f32x16::splat(simd, 0.0));
    for lanes in 0..SECOND {
        products += one[lanes] * other[lanes];
    }
    let (low, high) = products.split();
    let (low, high) = (low + high).split();
    let sums: [f32; 4] = (low + high).into();
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// The units that are on, and how many they are.
#[inline(always)]
fn active(units: &[Lanes; FIRST]) -> ([u8; FIRST * WIDTH + 1], usize) {
    let (mut on, mut count) = ([0; FIRST * WIDTH + 1], 0);
    for unit in 0..FIRST * WIDTH {
        on[count] = unit as u8;
        count += usize::from(at(units, unit) > 0.0);
    }
    (on, count)
}

impl Network {
    /// It begins by giving `shift` for every input.
    pub fn new(inputs: usize, shift: f64, scale: f64, stream: &mut Stream) -> Self {
        let mut random = |size: f64| Lanes(std::array::from_fn(|_| (size * (2.0 * stream.unit() - 1.0)) as f32));
        let rows = (0..=inputs).map(|_| std::array::from_fn(|_| random(0.1))).collect();
        let dense = (0..DENSE)
            .map(|at| {
                random(if at < BIASES {
                    0.25
                } else if at < OUTPUT {
                    0.1
                } else {
                    0.0
                })
            })
            .collect();
        Self { level: Level::new(), rows, dense, shift, scale }
    }

    /// In about nanoseconds.
    pub fn work(features: &[Feature]) -> u64 {
        150 + 5 * features.len() as u64
    }

    pub fn output(&self, features: &[Feature]) -> f64 {
        self.shift + self.scale * f64::from(dispatch!(self.level, simd => self.forward(simd, features).sum))
    }

    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, features: &[Feature]) -> Activity {
        let mut sums = load(simd, &self.rows[self.rows.len() - 1]);
        for (input, value) in features {
            add_times(simd, &mut sums, &self.rows[*input as usize], *value);
        }
        let (first, mut sums) = (rectified(simd, sums), load(simd, &self.dense[BIASES..]));
        let (on, count) = active(&first);
        for unit in &on[..count] {
            add_times(simd, &mut sums, &self.dense[usize::from(*unit) * SECOND..], at(&first, usize::from(*unit)));
        }
        let second = rectified(simd, sums);
        Activity { first, second, sum: dot(simd, &self.dense[OUTPUT..], &second) }
    }

    /// Changes the scale of the sum and leaves the output as it is, as in PopArt (van Hasselt and others, 2016).
    pub fn rescale(&mut self, scale: f64) {
        let ratio = all((self.scale / scale) as f32);
        self.dense[OUTPUT..].iter_mut().for_each(|weights| *weights = *weights * ratio);
        self.scale = scale;
    }
}

/// Fits a network to targets by least squares.
pub(super) struct Trainer {
    pub network: Network,
    row_gradients: Vec<[Lanes; FIRST]>,
    row_optimisers: Vec<Optimiser>,
    /// The rows that this batch has used.
    used: Vec<usize>,
    is_used: Vec<bool>,
    gradient: Vec<Lanes>,
    optimiser: Optimiser,
}

impl Trainer {
    pub fn new(network: Network) -> Self {
        let rows = network.rows.len();
        Self {
            network,
            row_gradients: vec![Default::default(); rows],
            row_optimisers: vec![Optimiser::new(FIRST, None); rows],
            used: Vec::new(),
            is_used: vec![false; rows],
            gradient: vec![Lanes::default(); DENSE],
            optimiser: Optimiser::new(DENSE, None),
        }
    }

    /// Takes one step on a batch, and gives its work.
    pub fn step<'f>(&mut self, batch: impl Iterator<Item = (&'f [Feature], f64)>, rate: f32) -> u64 {
        dispatch!(self.network.level, simd => self.step_inline(simd, batch, rate))
    }

    #[inline(always)]
    fn step_inline<'f, S: Simd>(
        &mut self,
        simd: S,
        batch: impl Iterator<Item = (&'f [Feature], f64)>,
        rate: f32,
    ) -> u64 {
        let mut work = 1500;
        for (features, target) in batch {
            self.add_gradient(simd, features, target);
            work += 3 * Network::work(features);
        }
        self.optimiser.step(&mut self.network.dense, &mut self.gradient, rate);
        work += 60 * self.used.len() as u64;
        while let Some(row) = self.used.pop() {
            self.row_optimisers[row].step(&mut self.network.rows[row], &mut self.row_gradients[row], rate);
            self.is_used[row] = false;
        }
        work
    }

    #[inline(always)]
    fn add_gradient<S: Simd>(&mut self, simd: S, features: &[Feature], target: f64) {
        let (network, mut of_first) = (&self.network, [Lanes::default(); FIRST]);
        let Activity { first, second, sum } = network.forward(simd, features);
        let (error, mut of_second) = (sum - ((target - network.shift) / network.scale) as f32, second);
        for unit in 0..SECOND * WIDTH {
            let is_on = f32::from(at(&second, unit) > 0.0);
            *at_mut(&mut of_second, unit) = is_on * error * at(&network.dense[OUTPUT..], unit);
        }
        add_to(simd, &mut self.gradient[OUTPUT..], &second, error);
        add_to(simd, &mut self.gradient[BIASES..], &of_second, 1.0);
        let (on, count) = active(&first);
        for unit in &on[..count] {
            let unit = usize::from(*unit);
            add_to(simd, &mut self.gradient[unit * SECOND..], &of_second, at(&first, unit));
            *at_mut(&mut of_first, unit) = dot(simd, &network.dense[unit * SECOND..], &of_second);
        }
        for &(row, value) in features.iter().chain(&[(network.rows.len() as u32 - 1, 1.0)]) {
            add_to(simd, &mut self.row_gradients[row as usize], &of_first, value);
            if !std::mem::replace(&mut self.is_used[row as usize], true) {
                self.used.push(row as usize);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FEATURES: [Feature; 2] = [(0, 0.7), (2, -1.3)];

    /// After it has been shown the exclusive or of two inputs.
    fn trained(level: Level) -> Trainer {
        let mut trainer = Trainer::new(Network { level, ..Network::new(3, 1.0, 2.0, &mut Stream::seeded(1)) });
        let examples = [(&[][..], 0.0), (&[(0, 1.0)], 5.0), (&[(1, 1.0)], 5.0), (&[(0, 1.0), (1, 1.0)], 0.0)];
        (0..600).for_each(|_| _ = trainer.step(examples.into_iter(), 0.003));
        for (features, target) in examples {
            assert!((trainer.network.output(features) - target).abs() < 0.1, "{features:?}");
        }
        trainer
    }

    #[test]
    fn every_processor_learns_the_same_bits_and_rescaling_changes_no_output() {
        let [mut own, plain] = [Level::new(), Level::fallback()].map(|level| trained(level).network);
        let before = own.output(&FEATURES);
        assert_eq!(before, plain.output(&FEATURES));
        own.rescale(37.0);
        assert!((own.output(&FEATURES) - before).abs() < 1e-4);
    }

    #[test]
    fn the_gradient_is_the_finite_difference() {
        let mut trainer = trained(Level::new());
        dispatch!(Level::new(), simd => trainer.add_gradient(simd, &FEATURES, 9.0));
        let loss = |network: &Network| ((network.output(&FEATURES) - 9.0) / network.scale).powi(2) / 2.0;
        let slope = |weight: &dyn Fn(&mut Network) -> &mut f32| {
            let [up, down] = [1e-3, -1e-3].map(|nudge| {
                let mut network = trainer.network.clone();
                *weight(&mut network) += nudge;
                loss(&network)
            });
            (up - down) / 2e-3
        };
        let rows = (0..FIRST * WIDTH)
            .map(|unit| (at(&trainer.row_gradients[2], unit), slope(&|own| at_mut(&mut own.rows[2], unit))));
        let dense =
            (0..DENSE * WIDTH).map(|one| (at(&trainer.gradient, one), slope(&|own| at_mut(&mut own.dense, one))));
        let pairs = Vec::from_iter(rows.chain(dense));
        assert!(pairs.iter().filter(|(found, _)| found.abs() > 0.1).count() > 50);
        // A nudge may cross the bend of a unit.
        assert!(pairs.iter().filter(|(found, slope)| (f64::from(*found) - slope).abs() > 0.01).count() < 5);
    }
}
