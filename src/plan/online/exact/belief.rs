//! The exact belief in a factored task: the known state, and a distribution for each factor.

use crate::interface::Action;
use crate::model::{Evidence, Factored, Kernel};

#[derive(Clone)]
pub(in crate::plan::online) struct ExactBelief {
    pub known: u32,
    /// For each factor, its possible states and their probabilities, in order of state.
    pub marginals: Vec<Vec<(u32, f64)>>,
    /// Whether the last step left out a reading that would have told the known state.
    pub lacks_reading: bool,
}

impl ExactBelief {
    /// Before the start.
    pub fn new(tables: &Factored) -> Self {
        Self { known: 0, marginals: vec![vec![(0, 1.0)]; tables.factors.len()], lacks_reading: false }
    }

    /// Whether some possible state does.
    pub fn allows(&self, tables: &Factored, action: Action) -> bool {
        let can_take = |kernel: &Kernel| {
            self.marginals[kernel.factor].iter().any(|(state, _)| kernel.rewards[*state as usize].is_some())
        };
        tables
            .transitions(self.known, Some(action))
            .iter()
            .any(|step| tables.kernels[step.kernels.clone()].iter().all(can_take))
    }

    /// Gives whether the evidence was possible. A factor for which it was not is begun again from what it showed.
    pub fn update(&mut self, tables: &Factored, evidence: &Evidence) -> bool {
        let ways = || tables.transitions(self.known, evidence.action).iter().filter_map(|way| Some((way, way.next?)));
        let mut fitting = ways().filter(|(way, _)| way.fits(evidence));
        let found = fitting.next();
        let Some((transition, next)) = found.or_else(|| ways().next()) else { return false };
        self.lacks_reading = fitting.any(|(_, other)| other != next);
        let mut was_possible = found.is_some() && !self.lacks_reading;
        self.known = next;
        for kernel in &tables.kernels[transition.kernels.clone()] {
            let marginal = &mut self.marginals[kernel.factor];
            let found = posterior(tables, kernel, marginal, evidence);
            was_possible &= found.is_some();
            let anywhere = || Vec::from_iter((0..kernel.rewards.len() as u32).map(|state| (state, 1.0)));
            if let Some(found) = found.or_else(|| posterior(tables, kernel, &anywhere(), evidence)) {
                *marginal = found;
            }
        }
        was_possible
    }
}

fn posterior(tables: &Factored, kernel: &Kernel, prior: &[(u32, f64)], evidence: &Evidence) -> Option<Vec<(u32, f64)>> {
    let mut weights = Vec::new();
    for &(state, weight) in prior {
        for &(arrival, probability) in &kernel.rows[state as usize] {
            let arrival = tables.arrivals[arrival as usize];
            weights.push((arrival.next, weight * probability * tables.likelihood(kernel, arrival, evidence)));
        }
    }
    weights.retain(|entry| entry.1 > 0.0);
    weights.sort_by_key(|entry| entry.0);
    let total: f64 = weights.iter().map(|entry| entry.1).sum();
    let share = |same: &[(u32, f64)]| (same[0].0, same.iter().map(|entry| entry.1).sum::<f64>() / total);
    (total > 0.0).then(|| weights.chunk_by(|a, b| a.0 == b.0).map(share).collect())
}
