//! The distributions that one factor may have in a search, and where a kernel and an observation take each.
//!
//! They are rounded, so that different ways to one belief meet, and a wide one is thinned by sampling.

use super::inputs::Inputs;
use crate::interface::Reading;
use crate::model::{Arrival, Factored, Kernel};
use crate::plan::online::space::Feature;
use crate::random::Stream;
use crate::rows::{RowSet, Rows};

/// A state with less probability is dropped.
const NEGLIGIBLE: f64 = 1e-7;
/// Among more than `FEW_STATES`, those with less than a grain are rounded to one or to none.
const FEW_STATES: usize = 32;
pub(super) const GRAIN: f64 = 1e-3;
/// How many of the last bits of a probability are rounded away.
const ROUNDED_BITS: u32 = 10;
/// Noisy sensors with more joint readings are sampled.
const MOST_READINGS: usize = 32;

pub(super) type MarginalId = u32;

pub(super) struct Marginals<'t> {
    tables: &'t Factored,
    inputs: &'t Inputs,
    /// The factor, and then each state with the bits of its probability as an `f32`.
    known: RowSet<(u32, u32)>,
    pub features: Rows<Feature>,
    pub work: u64,
    /// The last prediction, in order of signature and state.
    pub predicted: Vec<(Arrival, f64)>,
    by_arrival: Vec<f64>,
    by_input: Vec<f32>,
    used: Vec<u32>,
    weights: Vec<(u32, f64)>,
    row: Vec<(u32, u32)>,
}

impl<'t> Marginals<'t> {
    pub fn new(tables: &'t Factored, inputs: &'t Inputs) -> Self {
        let (by_arrival, by_input) = (vec![0.0; tables.arrivals.len()], vec![0.0; inputs.count]);
        let (known, features, work, predicted, used, weights, row) = Default::default();
        Self { tables, inputs, known, features, work, predicted, by_arrival, by_input, used, weights, row }
    }

    pub fn clear(&mut self) {
        self.known.clear();
        self.features.clear();
    }

    pub fn bytes(&self) -> usize {
        16 * (self.known.rows().items() + self.features.items())
    }

    pub fn key(&self, marginal: MarginalId) -> &[(u32, u32)] {
        &self.known.rows()[marginal as usize]
    }

    pub fn weights(&self, marginal: MarginalId) -> impl Iterator<Item = (u32, f64)> + Clone {
        let entries = self.key(marginal)[1..].iter().map(|(state, bits)| (*state, f64::from(f32::from_bits(*bits))));
        let share = 1.0 / entries.clone().map(|entry| entry.1).sum::<f64>();
        entries.map(move |(state, weight)| (state, weight * share))
    }

    /// The weights are in order of state, which may repeat, and need not sum to 1.
    pub fn intern(&mut self, factor: usize, weights: &[(u32, f64)], grain: f64, stream: &mut Stream) -> MarginalId {
        let share = 1.0 / weights.iter().map(|entry| entry.1).sum::<f64>();
        let (grain, mut carried) = if weights.len() > FEW_STATES { (grain, stream.unit()) } else { (0.0, 0.0) };
        self.row.clear();
        self.row.push((factor as u32, 0));
        for same in weights.chunk_by(|a, b| a.0 == b.0) {
            let mut probability = share * same.iter().map(|entry| entry.1).sum::<f64>();
            if probability < grain {
                carried += probability / grain;
                (probability, carried) = if carried >= 1.0 { (grain, carried - 1.0) } else { (0.0, carried) };
            }
            if probability >= NEGLIGIBLE {
                let bits = (probability as f32).to_bits() + (1 << (ROUNDED_BITS - 1));
                self.row.push((same[0].0, bits >> ROUNDED_BITS << ROUNDED_BITS));
            }
        }
        let marginal = self.known.intern(&self.row);
        self.work += 40 + 4 * (weights.len() + self.row.len()) as u64;
        if marginal as usize == self.features.len() {
            self.describe(factor);
        }
        marginal
    }

    /// Adds the features of `row`.
    fn describe(&mut self, factor: usize) {
        let (inputs, mut squares, mut likeliest) = (&self.inputs.factors[factor], 0.0, 0.0_f32);
        for &(state, bits) in &self.row[1..] {
            let (probability, own) = (f32::from_bits(bits), &inputs.of_states[state as usize]);
            (squares, likeliest) = (squares + probability * probability, likeliest.max(probability));
            for &input in own {
                if self.by_input[input as usize] == 0.0 {
                    self.used.push(input);
                }
                self.by_input[input as usize] += probability;
            }
            self.work += 3 + 3 * own.len() as u64;
        }
        // Rényi's entropy of order 2, as a share of the most that it can be.
        let states = inputs.of_states.len();
        let entropy = -libm::logf(squares) / libm::logf(states.max(2) as f32);
        let spread = [(inputs.spread, entropy), (inputs.spread + 1, likeliest)];
        let spread = spread.into_iter().take(if states > 2 { 2 } else { 1 }).filter(|feature| feature.1 > 1e-3);
        let own = self.used.drain(..).map(|input| (input, std::mem::take(&mut self.by_input[input as usize])));
        self.features.push(own.chain(spread));
    }

    /// Adds each marginal that may follow, with its probability, and gives the mean reward. `None` if the action is forbidden.
    pub fn advance(
        &mut self,
        kernel: &Kernel,
        from: MarginalId,
        samples: usize,
        branches: &mut Vec<(MarginalId, f64)>,
        stream: &mut Stream,
    ) -> Option<f64> {
        let reward = self.predict(kernel, from)?;
        let predicted = std::mem::take(&mut self.predicted);
        for alike in predicted.chunk_by(|a, b| a.0.signature == b.0.signature) {
            let (tables, mass) = (self.tables, alike.iter().map(|entry| entry.1).sum::<f64>());
            let differs = |noisy: &usize| {
                alike.iter().any(|entry| tables.emission(entry.0)[*noisy] != tables.emission(alike[0].0)[*noisy])
            };
            let telling = Vec::from_iter((0..kernel.noisy.len()).filter(differs));
            if let Some(readings) = joint_readings(tables, alike, &telling) {
                for readings in readings {
                    branches.extend(self.condition(kernel, alike, &telling, &readings, stream));
                }
                continue;
            }
            let count = (mass * samples as f64).ceil().max(1.0);
            let (mut point, mut entries) = (stream.unit() * mass / count, alike.iter());
            let mut entry = entries.next()?;
            for _ in 0..count as usize {
                while point >= entry.1 && entries.len() > 0 {
                    (point, entry) = (point - entry.1, entries.next()?);
                }
                let readings =
                    Vec::from_iter(telling.iter().map(|noisy| tables.distribution(entry.0, *noisy).draw(stream)));
                let found = self.condition(kernel, alike, &telling, &readings, stream);
                branches.extend(found.map(|(marginal, _)| (marginal, mass / count)));
                point += mass / count;
            }
        }
        self.predicted = predicted;
        Some(reward)
    }

    fn predict(&mut self, kernel: &Kernel, from: MarginalId) -> Option<f64> {
        let (mut weights, mut reward) = (std::mem::take(&mut self.weights), 0.0);
        weights.clear();
        weights.extend(self.weights(from));
        kernel.rewards[weights.first()?.0 as usize]?;
        for &(state, weight) in &weights {
            reward += weight * kernel.rewards[state as usize].unwrap_or(0.0);
            for &(arrival, probability) in &kernel.rows[state as usize] {
                if self.by_arrival[arrival as usize] == 0.0 {
                    self.used.push(arrival);
                }
                self.by_arrival[arrival as usize] += weight * probability;
            }
            self.work += 6 + 3 * kernel.rows[state as usize].len() as u64;
        }
        self.predicted.clear();
        let arrivals = self
            .used
            .drain(..)
            .map(|at| (self.tables.arrivals[at as usize], std::mem::take(&mut self.by_arrival[at as usize])));
        self.predicted.extend(arrivals.filter(|entry| entry.1 > 0.0));
        self.predicted.sort_unstable_by_key(|(arrival, _)| *arrival);
        self.work += 60 + 20 * self.predicted.len() as u64;
        self.weights = weights;
        Some(reward)
    }

    /// The marginal after these readings of the `telling` sensors, and their likelihood.
    fn condition(
        &mut self,
        kernel: &Kernel,
        alike: &[(Arrival, f64)],
        telling: &[usize],
        readings: &[Reading],
        stream: &mut Stream,
    ) -> Option<(MarginalId, f64)> {
        let (mut weights, tables) = (std::mem::take(&mut self.weights), self.tables);
        weights.clear();
        for &(arrival, mut weight) in alike {
            let emission = tables.emission(arrival);
            for (noisy, reading) in telling.iter().zip(readings) {
                weight *= tables.distributions[emission[*noisy] as usize].likelihood(*reading);
            }
            weights.extend((weight > 0.0).then_some((arrival.next, weight)));
        }
        let is_real = telling.first().is_some_and(|noisy| tables.distribution(alike[0].0, *noisy).is_real);
        self.work += (alike.len() * (2 + telling.len() * if is_real { 15 } else { 3 })) as u64;
        let total: f64 = weights.iter().map(|entry| entry.1).sum();
        let found = (total > 1e-300).then(|| (self.intern(kernel.factor, &weights, GRAIN, stream), total));
        self.weights = weights;
        found
    }
}

/// All that the `telling` sensors may read together, unless that is too much.
fn joint_readings(tables: &Factored, alike: &[(Arrival, f64)], telling: &[usize]) -> Option<Vec<Vec<Reading>>> {
    let mut joint = vec![Vec::new()];
    for noisy in telling {
        let mut readings = Vec::new();
        for distribution in alike.iter().map(|entry| tables.distribution(entry.0, *noisy)) {
            for (reading, _) in &distribution.atoms {
                if !readings.contains(reading) {
                    readings.push(*reading);
                }
                (readings.len() * joint.len() <= MOST_READINGS).then_some(())?;
            }
            (!distribution.is_real).then_some(())?;
        }
        let longer =
            |earlier: &Vec<Reading>| Vec::from_iter(readings.iter().map(|reading| [earlier, &[*reading][..]].concat()));
        joint = joint.iter().flat_map(longer).collect();
    }
    Some(joint)
}
