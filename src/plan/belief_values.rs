//! Quick estimates of what a belief is worth, from the planner's alpha vectors.

use super::bounds::lower::LowerBound;
use super::fully_observed::largest;
use super::policy::PolicyGraph;
use crate::rows::Rows;

/// No estimate is a bound. They are best at the beliefs that the planner's policy meets.
#[derive(Default)]
pub(crate) struct BeliefValues {
    vectors: Option<LowerBound>,
    /// For each state, the blocks that hold it.
    blocks: Rows<u32>,
}

impl BeliefValues {
    pub(super) fn new(vectors: Option<LowerBound>, states: usize) -> Self {
        let Some(mut vectors) = vectors else { return Self::default() };
        vectors.graph = PolicyGraph::default();
        let mut blocks = vec![Vec::new(); states];
        for block in 0..vectors.dynamics.blocks() {
            vectors.dynamics.states(block).iter().for_each(|&state| blocks[state as usize].push(block as u32));
        }
        Self { vectors: Some(vectors), blocks: blocks.into_iter().collect() }
    }

    /// The return to expect from a belief, so many steps into the episode. It is always finite, and 0 if nothing is known.
    /// `belief` has `(state, probability)` for any of the model's states, in any order.
    pub fn at(&self, belief: &[(u32, f64)], steps_taken: u64) -> f64 {
        let Some(vectors) = &self.vectors else { return 0.0 };
        let dynamics = &vectors.dynamics;
        let layer = match dynamics.horizon {
            Some(horizon) if steps_taken >= u64::from(horizon) => return 0.0,
            Some(_) => steps_taken as usize,
            None => 0,
        };
        let live = || belief.iter().filter(|(state, weight)| *weight > 0.0 && !self.blocks[*state as usize].is_empty());
        let Some(&(likeliest, _)) = live().max_by(|a, b| a.1.total_cmp(&b.1)) else { return 0.0 };
        // Where no vector speaks for a state, its informed bound does.
        let informed = |&(state, weight): &(u32, f64)| weight * largest(vectors.informed.at_state(layer, state));
        let (mut weights, mut best) = (Vec::with_capacity(belief.len()), None);
        for cell in self.blocks[likeliest as usize].iter().map(|&block| dynamics.in_layer(block as usize, layer)) {
            let (mut covered, mut rest) = (0.0, 0.0);
            weights.clear();
            for entry in live() {
                match dynamics.states(cell).binary_search(&entry.0) {
                    Ok(place) => {
                        weights.push((place as u32, entry.1));
                        covered += entry.1;
                    }
                    Err(_) => rest += informed(entry),
                }
            }
            let found =
                vectors.value(cell, &weights).filter(|value| value.is_finite()).map(|value| (covered, value + rest));
            best = if found > best { found } else { best };
        }
        best.map_or_else(|| live().map(informed).sum(), |(_, value)| value)
    }
}
