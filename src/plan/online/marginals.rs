//! What an episode's belief says of each variable that matters, and states drawn from it.

use std::collections::BTreeMap;

use super::exact::ExactBelief;
use super::particles::ParticleBelief;
use crate::interface::Marginals;
use crate::model::{Factored, Simulator};
use crate::random::{Stream, evenly_drawn};

const STATES_DRAWN: usize = 200;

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

/// Factors are independent, so each is drawn apart from the others.
pub(super) fn drawn_from_exact(simulator: &Simulator, tables: &Factored, belief: &ExactBelief) -> Vec<Vec<i64>> {
    let (known, stream) = (vec![(belief.known, 1.0)], &mut Stream::seeded(0));
    let mut states = vec![vec![0; simulator.slot_count()]; STATES_DRAWN];
    for (factor, marginal) in tables.factors.iter().zip(&belief.marginals).chain([(&tables.known, &known)]) {
        let mut drawn = Vec::from_iter(evenly_drawn(marginal, STATES_DRAWN));
        for state in &mut states {
            let own = drawn.swap_remove(stream.below(drawn.len()));
            factor
                .slots
                .iter()
                .zip(&factor.states.rows()[own as usize])
                .for_each(|(slot, value)| state[*slot] = *value);
        }
    }
    states
}

pub(super) fn drawn_from_particles(simulator: &Simulator, belief: &ParticleBelief) -> Vec<Vec<i64>> {
    let count = STATES_DRAWN.min(belief.len());
    let values = |state: &[u8]| (0..simulator.slot_count()).map(|slot| simulator.value(state, slot)).collect();
    (0..count).map(|draw| values(belief.state(draw * belief.len() / count))).collect()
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
