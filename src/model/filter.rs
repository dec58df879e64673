//! The exact belief of an observer who knows the task, and sees what an agent sees.

use std::collections::BTreeMap;

use super::{Finite, Outcome, Step};
use crate::interface::{Action, Marginals, Reading};

/// A reward that a person has written may be off by this share of itself.
const REWARD_ROUNDING: f64 = 1e-5;

#[derive(Clone)]
pub(crate) struct Filter<'m> {
    finite: &'m Finite,
    sees_rewards: bool,
    /// The probability of each node that is possible, in order of node.
    pub belief: Vec<(u32, f64)>,
    /// What the last step paid, if the evidence leaves no doubt.
    pub reward: Option<f64>,
}

/// What is known of one step, or of the start if there is no action. `None` is a thing that was not seen.
#[derive(Clone)]
pub(crate) struct Evidence {
    pub action: Option<Action>,
    /// By sensor.
    pub readings: Vec<Option<Reading>>,
    pub reward: Option<f64>,
    pub terminal: Option<bool>,
}

impl Evidence {
    pub fn whole(action: Option<Action>, Step { reward, terminal }: Step, readings: &[Reading]) -> Self {
        let readings = readings.iter().copied().map(Some).collect();
        Self { action, readings, reward: Some(reward), terminal: Some(terminal) }
    }

    #[inline]
    pub fn fits_reading(&self, sensor: usize, reading: Reading) -> bool {
        self.readings[sensor].is_none_or(|seen| seen == reading)
    }

    pub fn fits_reward(&self, reward: f64) -> bool {
        self.reward.is_none_or(|paid| Self::is_about(reward, paid))
    }

    /// Whether a real is the one that was seen, but for how a person may have rounded it.
    pub fn is_about(value: f64, seen: f64) -> bool {
        (value - seen).abs() <= REWARD_ROUNDING * seen.abs()
    }
}

impl<'m> Filter<'m> {
    pub fn new(finite: &'m Finite, sees_rewards: bool) -> Self {
        Self { finite, sees_rewards, belief: Vec::new(), reward: None }
    }

    pub fn with_belief(self, belief: Vec<(u32, f64)>) -> Self {
        Self { belief, ..self }
    }

    /// Gives whether the evidence is possible. If it is not, the belief is left as it was.
    pub fn update(&mut self, evidence: &Evidence) -> bool {
        let (finite, sensing) = (self.finite, &self.finite.sensing);
        let seen = evidence.readings.iter().enumerate().filter_map(|(sensor, reading)| Some((sensor, (*reading)?)));
        let (informative, noise): (Vec<_>, Vec<_>) = seen.partition(|(sensor, _)| sensing.informs(*sensor));
        let chance = |emission: u32, &(sensor, reading): &(usize, Reading)| {
            let shown = sensing.distribution(emission as usize, sensor);
            shown.iter().find(|(own, _)| *own == reading).map_or(0.0, |(_, chance)| *chance)
        };
        let mut arrivals = Vec::new();
        let mut weigh = |prior: f64, Outcome { next, emission, probability, reward }| {
            let weight = prior * probability * informative.iter().map(|seen| chance(emission, seen)).product::<f64>();
            if weight > 0.0 && evidence.terminal.is_none_or(|ends| ends == finite.node(next as usize).terminal) {
                arrivals.push((next, weight, reward));
            }
        };
        match evidence.action {
            None => finite.start.iter().for_each(|outcome| weigh(1.0, *outcome)),
            Some(action) => {
                for &(node, prior) in &self.belief {
                    finite.outcomes(node as usize, action).for_each(|outcome| weigh(prior, outcome));
                }
            }
        }
        if let Some(paid) = evidence.reward.filter(|_| self.sees_rewards) {
            let nearest = arrivals.iter().map(|arrival| (arrival.2 - paid).abs()).fold(f64::INFINITY, f64::min);
            arrivals.retain(|arrival| (arrival.2 - paid).abs() == nearest && nearest <= REWARD_ROUNDING * paid.abs());
        }
        if arrivals.is_empty() || noise.iter().any(|seen| chance(0, seen) == 0.0) {
            return false;
        }
        self.reward = Some(arrivals[0].2).filter(|first| arrivals.iter().all(|arrival| arrival.2 == *first));
        arrivals.sort_by_key(|arrival| arrival.0);
        let by_node = arrivals.chunk_by(|a, b| a.0 == b.0);
        self.belief = by_node.map(|same| (same[0].0, same.iter().map(|arrival| arrival.1).sum())).collect();
        let total: f64 = self.belief.iter().map(|entry| entry.1).sum();
        self.belief.iter_mut().for_each(|entry| entry.1 /= total);
        true
    }

    /// The action mask, unless the possible states differ in it.
    pub fn mask(&self) -> Option<Vec<Reading>> {
        let holds = |action| {
            let mut each = self.belief.iter().map(|(node, _)| self.finite.allows(*node as usize, action));
            let first = each.next()?;
            each.all(|other| other == first).then_some(Reading::from(first))
        };
        (0..self.finite.actions).map(holds).collect()
    }

    /// Each possible state's name and probability, the likeliest first.
    pub fn states(&self) -> impl Iterator<Item = (String, f64)> {
        let mut states = self.belief.clone();
        states.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        states.into_iter().map(|(node, chance)| (self.finite.name(node as usize), chance))
    }

    pub fn marginals(&self) -> Marginals {
        let variables = self.finite.variables();
        let mut chances = vec![BTreeMap::new(); variables.len()];
        for &(node, chance) in &self.belief {
            for (chances, position) in chances.iter_mut().zip(self.finite.positions(node as usize, &variables)) {
                *chances.entry(position).or_insert(0.0) += chance;
            }
        }
        let named = variables.into_iter().zip(chances).map(|((name, values), chances)| {
            (name, chances.into_iter().map(|(position, chance)| (values.value(position), chance)).collect())
        });
        named.collect()
    }
}
