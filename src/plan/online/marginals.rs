//! What an episode's belief says of each variable.

use std::collections::BTreeMap;

use super::exact::ExactBelief;
use super::particles::ParticleBelief;
use crate::interface::{Scalar, Word};
use crate::model::{Factored, Simulator};

/// For each variable that matters, in the task's order: each value that it may have, with its probability.
pub(crate) type Marginals = Vec<(Word, Vec<(Scalar, f64)>)>;

pub(super) fn of_exact(simulator: &Simulator, tables: &Factored, belief: &ExactBelief) -> Marginals {
    let (known, mut chances) = (vec![(belief.known, 1.0)], Chances::default());
    for (factor, marginal) in tables.factors.iter().zip(&belief.marginals).chain([(&tables.known, &known)]) {
        for (state, probability) in marginal {
            let values = factor.slots.iter().zip(&factor.states.rows()[*state as usize]);
            values.for_each(|(slot, value)| chances.add(*slot, *value, *probability));
        }
    }
    chances.named(simulator, 1.0)
}

pub(super) fn of_particles(simulator: &Simulator, belief: &ParticleBelief) -> Marginals {
    let mut chances = Chances::default();
    for particle in 0..belief.len() {
        simulator.slots.iter().for_each(|slot| chances.add(*slot, simulator.value(belief.state(particle), *slot), 1.0));
    }
    chances.named(simulator, belief.len() as f64)
}

#[derive(Default)]
struct Chances(BTreeMap<usize, BTreeMap<i64, f64>>);

impl Chances {
    fn add(&mut self, slot: usize, value: i64, weight: f64) {
        *self.0.entry(slot).or_default().entry(value).or_default() += weight;
    }

    fn named(self, simulator: &Simulator, total: f64) -> Marginals {
        let named = |(slot, weights): (usize, BTreeMap<i64, f64>)| {
            let chances = weights.into_iter().map(|(value, weight)| (simulator.decode(slot, value), weight / total));
            (simulator.name(slot).clone(), chances.collect())
        };
        self.0.into_iter().map(named).collect()
    }
}
