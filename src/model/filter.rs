//! The exact belief of an observer who knows the task, and sees what an agent sees.

use std::collections::BTreeMap;

use super::{Finite, Outcome, Step};
use crate::interface::{Action, Reading};

pub(crate) struct Filter<'m> {
    finite: &'m Finite,
    sees_rewards: bool,
    /// The probability of each node that is possible.
    belief: BTreeMap<usize, f64>,
}

impl<'m> Filter<'m> {
    pub fn new(finite: &'m Finite, sees_rewards: bool) -> Self {
        Self { finite, sees_rewards, belief: BTreeMap::new() }
    }

    /// With no action, an episode begins.
    pub fn update(&mut self, action: Option<Action>, step: Step, readings: &[Reading]) {
        let (finite, before) = (self.finite, std::mem::take(&mut self.belief));
        let sensors: Vec<usize> = (0..readings.len()).filter(|sensor| finite.sensing.informs(*sensor)).collect();
        let mut weigh = |prior: f64, Outcome { next, emission, probability, reward }| {
            let chance = |sensor: &usize| {
                let shown = finite.sensing.distribution(emission as usize, *sensor);
                shown.iter().find(|(reading, _)| *reading == readings[*sensor]).map_or(0.0, |(_, chance)| *chance)
            };
            let weight = prior * probability * sensors.iter().map(chance).product::<f64>();
            let fits_reward = !self.sees_rewards || reward == step.reward;
            if weight > 0.0 && fits_reward && finite.node(next as usize).terminal == step.terminal {
                *self.belief.entry(next as usize).or_default() += weight;
            }
        };
        match action {
            None => finite.start.iter().for_each(|outcome| weigh(1.0, *outcome)),
            Some(action) => {
                for (node, prior) in before {
                    finite.outcomes(node, action).for_each(|outcome| weigh(prior, outcome));
                }
            }
        }
        let total: f64 = self.belief.values().sum();
        self.belief.values_mut().for_each(|weight| *weight /= total);
    }

    /// Each possible state's name and probability, the likeliest first.
    pub fn states(&self) -> impl Iterator<Item = (String, f64)> {
        let mut states: Vec<_> = self.belief.iter().collect();
        states.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        states.into_iter().map(|(node, chance)| (self.finite.name(*node), *chance))
    }
}
