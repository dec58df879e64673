//! What each state of a small task is worth to one who sees it, and to one who only ever repeats an action.
//!
//! A belief is worth no more than the mean of the first, and no less than the best mean of the second.

use crate::model::{Factored, Kernel};
use crate::plan::online::outlook::{ENDLESS, Outlook};

/// How many actions are tried for the lower bound.
const MOST_BLIND: usize = 7;
const MOST_NUMBERS: usize = 6_000_000;
/// Of entries of kernels visited. It is a few seconds.
const MOST_WORK: usize = 300_000_000;
const TOLERANCE: f64 = 1e-7;

/// For each state, the upper value and then the lower ones.
type Layer = Vec<[f64; 1 + MOST_BLIND]>;

pub(super) struct StateValues {
    /// By the steps left, from 0. Where those are not counted there is one.
    layers: Vec<Layer>,
}

impl StateValues {
    pub fn new(tables: &Factored, outlook: Outlook) -> Self {
        let (kernels, states) = (&tables.kernels[1..], tables.factors[0].len());
        let sweep_work = kernels.iter().map(|kernel| kernel.rows.items() + states).sum::<usize>() + 1;
        let blind: [usize; MOST_BLIND] = std::array::from_fn(|rank| rank * kernels.len() / MOST_BLIND);
        let backed_up = |state: usize, later: &Layer| {
            let value = |kernel: &Kernel, column: usize| {
                let ahead = kernel.rows[state]
                    .iter()
                    .map(|(arrival, p)| p * later[tables.arrivals[*arrival as usize].next as usize][column]);
                Some(kernel.rewards[state]? + outlook.discount * ahead.sum::<f64>())
            };
            std::array::from_fn(|column| match column.checked_sub(1) {
                None => kernels.iter().filter_map(|kernel| value(kernel, 0)).reduce(f64::max).unwrap_or(0.0),
                Some(rank) => [&kernels[blind[rank]]]
                    .into_iter()
                    .chain(kernels)
                    .find_map(|kernel| value(kernel, column))
                    .unwrap_or(0.0),
            })
        };
        let (mut layers, sweeps) = (vec![vec![Default::default(); states]], (MOST_WORK / sweep_work).max(2));
        if outlook.steps != ENDLESS {
            for left in 0..sweeps.min(outlook.steps as usize).min(MOST_NUMBERS / (1 + MOST_BLIND) / states.max(1)) {
                layers.push((0..states).map(|state| backed_up(state, &layers[left])).collect());
            }
            return Self { layers };
        }
        for sweep in 0..sweeps {
            let mut has_changed = false;
            for state in (0..states).map(|state| if sweep % 2 == 0 { states - 1 - state } else { state }) {
                let values = backed_up(state, &layers[0]);
                let before = std::mem::replace(&mut layers[0][state], values);
                has_changed |= before.iter().zip(values).any(|(old, new)| (new - old).abs() > TOLERANCE * new.abs());
            }
            if !has_changed {
                break;
            }
        }
        Self { layers }
    }

    /// Of some states and their weights.
    pub fn bounds(&self, weights: impl Iterator<Item = (u32, f64)> + Clone, left: u32) -> [f64; 2] {
        let mean = |layer: &Layer| {
            weights.clone().fold([0.0; 1 + MOST_BLIND], |sums, (state, weight)| {
                std::array::from_fn(|column| sums[column] + weight * layer[state as usize][column])
            })
        };
        let last = self.layers.len() - 1;
        let mut means = mean(&self.layers[last.min(left as usize)]);
        if left != ENDLESS && left as usize > last {
            // Each further step is taken to add what the last did.
            let before = mean(&self.layers[last - 1]);
            means = std::array::from_fn(|column| {
                means[column] + (left as usize - last) as f64 * (means[column] - before[column])
            });
        }
        let least = means[1..].iter().copied().fold(f64::MIN, f64::max);
        [least, means[0].max(least)]
    }
}
