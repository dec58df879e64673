//! The beliefs of a factored task: each is the known state, the steps left, and a marginal for each factor.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::belief::ExactBelief;
use super::inputs::Inputs;
use super::marginals::{GRAIN, MarginalId, Marginals};
use super::state_values::StateValues;
use crate::interface::Action;
use crate::model::{Factored, Transition};
use crate::plan::online::outlook::{Outlook, later, time_features};
use crate::plan::online::space::{BeliefId, BeliefSpace, Expansion, Feature};
use crate::random::Stream;
use crate::rows::RowSet;

/// The marginals come after the known state and the steps left.
const MARGINALS: usize = 2;
/// An action with more branches has them sampled.
const MOST_BRANCHES: usize = 64;
/// The belief that a search starts from is thinned so much less than the others.
const FINER: f64 = 0.02;

pub(super) struct ExactSpace<'t> {
    tables: &'t Factored,
    inputs: &'t Inputs,
    state_values: Option<&'t StateValues>,
    outlook: Outlook,
    marginals: Marginals<'t>,
    beliefs: RowSet<u32>,
    bounds: Vec<[f64; 2]>,
    /// By kernel and marginal: the mean reward unless the action is forbidden, and a range of `outcomes`.
    advanced: FxHashMap<(usize, MarginalId), (Option<f64>, Range<usize>)>,
    outcomes: Vec<(MarginalId, f64)>,
    /// For each kernel of the action at hand, its factor and its outcomes.
    parts: Vec<(usize, Range<usize>)>,
    /// The belief that is being expanded, and one that is being made.
    from: Vec<u32>,
    row: Vec<u32>,
    /// The size of the bounds of the first belief, by which those of others are told to the network.
    value_size: f64,
    work: u64,
}

impl<'t> ExactSpace<'t> {
    pub fn new(
        tables: &'t Factored,
        inputs: &'t Inputs,
        state_values: Option<&'t StateValues>,
        outlook: Outlook,
    ) -> Self {
        let (beliefs, bounds, advanced, outcomes, parts, from, row, work) = Default::default();
        let first =
            tables.kernels.first().filter(|_| state_values.is_some()).into_iter().flat_map(|start| &start.rows[0]);
        let first = first.map(|(arrival, p)| (tables.arrivals[*arrival as usize].next, *p));
        let [least, most] = state_values.map_or([0.0; 2], |values| values.bounds(first, outlook.steps));
        let (marginals, value_size) = (Marginals::new(tables, inputs), least.abs().max(most.abs()).max(1e-30));
        Self {
            tables,
            inputs,
            state_values,
            outlook,
            marginals,
            beliefs,
            bounds,
            advanced,
            outcomes,
            parts,
            from,
            row,
            value_size,
            work,
        }
    }

    pub fn enter(&mut self, belief: &ExactBelief, left: u32) -> BeliefId {
        self.row = vec![belief.known, left];
        for (factor, weights) in belief.marginals.iter().enumerate() {
            self.row.push(self.marginals.intern(factor, weights, FINER * GRAIN, &mut Stream::seeded(0)));
        }
        self.intern()
    }

    /// Equal only for beliefs that are equal once rounded.
    pub fn key(&self, belief: BeliefId) -> Vec<u32> {
        let (own, marginals) = self.beliefs.rows()[belief as usize].split_at(MARGINALS);
        let entries = marginals.iter().flat_map(|marginal| self.marginals.key(*marginal));
        own.iter().copied().chain(entries.flat_map(|(state, bits)| [*state, *bits])).collect()
    }

    /// The belief in `row`.
    fn intern(&mut self) -> BeliefId {
        let belief = self.beliefs.intern(&self.row);
        self.work += 30 + 2 * self.row.len() as u64;
        if let Some(values) = self.state_values.filter(|_| belief as usize == self.bounds.len()) {
            self.bounds.push(values.bounds(self.marginals.weights(self.row[MARGINALS]), self.row[1]));
            self.work += 6 * self.marginals.key(self.row[MARGINALS]).len() as u64;
        }
        belief
    }

    /// Adds the branches of an action, or of the start, from the belief in `from`. Gives its reward if it is allowed.
    fn branch(
        &mut self,
        action: Option<Action>,
        samples: usize,
        branches: &mut Vec<(BeliefId, f64)>,
        stream: &mut Stream,
    ) -> Option<f64> {
        let (ways, mut reward) = (self.tables.transitions(self.from[0], action), 0.0);
        let drawn =
            (ways.len() > MOST_BRANCHES).then(|| {
                Vec::from_iter((0..samples).map(|_| {
                    (&ways[stream.weighted(ways.iter().map(|way| way.probability), 1.0)], 1.0 / samples as f64)
                }))
            });
        let listed = ways.iter().filter(|_| drawn.is_none()).map(|way| (way, way.probability));
        for (way, probability) in listed.chain(drawn.iter().flatten().copied()) {
            let first = branches.len();
            self.row.clone_from(&self.from);
            self.row[1] = if action.is_some() { later(self.row[1]) } else { self.row[1] };
            reward += probability * self.follow_way(way, samples, branches, stream)?;
            branches[first..].iter_mut().for_each(|branch| branch.1 *= probability);
        }
        (!ways.is_empty()).then_some(reward)
    }

    /// As `branch`, for one way that it goes from `row`, where the time has moved on already.
    fn follow_way(
        &mut self,
        transition: &Transition,
        samples: usize,
        branches: &mut Vec<(BeliefId, f64)>,
        stream: &mut Stream,
    ) -> Option<f64> {
        let mut reward = transition.reward;
        self.parts.clear();
        for number in transition.kernels.clone() {
            let kernel = &self.tables.kernels[number];
            let (from, first) = (self.row[MARGINALS + kernel.factor], self.outcomes.len());
            let (paid, outcomes) = self.advanced.entry((number, from)).or_insert_with(|| {
                (self.marginals.advance(kernel, from, samples, &mut self.outcomes, stream), first..self.outcomes.len())
            });
            reward += (*paid)?;
            self.parts.push((kernel.factor, outcomes.clone()));
            self.work += 30;
        }
        let Some(next) = transition.next.filter(|_| self.row[1] > 0) else { return Some(reward) };
        self.row[0] = next;
        let count = self.parts.iter().fold(1_usize, |count, (_, outcomes)| count.saturating_mul(outcomes.len()));
        let most = if self.parts.len() == 1 { MOST_BRANCHES } else { 2 * samples };
        let (is_sampled, sampled) = (count > most, most / 2);
        // Each factor's draws are spread evenly over its outcomes, from a point and by a stride of its own.
        let mut points =
            Vec::from_iter(self.parts.iter().filter(|_| is_sampled).map(|_| [stream.unit(), stream.unit()]));
        for mut combination in 0..if is_sampled { sampled } else { count } {
            let mut probability = if is_sampled { 1.0 / sampled as f64 } else { 1.0 };
            for (part, (factor, outcomes)) in self.parts.iter().enumerate() {
                let outcomes = &self.outcomes[outcomes.clone()];
                let (marginal, chance) = if is_sampled {
                    let ([point, stride], weights) = (&mut points[part], outcomes.iter().map(|outcome| outcome.1));
                    let mass: f64 = weights.clone().sum();
                    *point = (*point + *stride).fract();
                    (outcomes[crate::random::pick_weighted(weights, *point * mass)].0, mass)
                } else {
                    let outcome = outcomes[combination % outcomes.len()];
                    combination /= outcomes.len();
                    outcome
                };
                (self.row[MARGINALS + factor], probability) = (marginal, probability * chance);
            }
            self.work += 8 * self.parts.len() as u64;
            branches.push((self.intern(), probability));
        }
        Some(reward)
    }
}

impl BeliefSpace for ExactSpace<'_> {
    fn expand(&mut self, belief: BeliefId, samples: usize, into: &mut Expansion, stream: &mut Stream) {
        self.beliefs.rows()[belief as usize].clone_into(&mut self.from);
        for action in 0..self.tables.actions {
            let (first, outcomes) = (into.branches.len(), self.outcomes.len());
            let Some(mut reward) = self.branch(Some(action), samples, &mut into.branches, stream) else { continue };
            // The upper bound is linear, so its mean over the branches is known. What sampling misses of it is made good.
            if let Some(values) =
                self.state_values.filter(|_| self.outcomes.len() > outcomes && into.branches.len() > first)
            {
                let predicted = self.marginals.predicted.iter().map(|(arrival, weight)| (arrival.next, *weight));
                let sampled = into.branches[first..].iter().map(|(next, p)| p * self.bounds[*next as usize][1]);
                reward += self.outlook.discount * (values.bounds(predicted, self.row[1])[1] - sampled.sum::<f64>());
            }
            into.close(action, reward);
        }
    }

    fn restart(&mut self, stream: &mut Stream) -> Option<BeliefId> {
        if self.tables.states() == 0.0 {
            return None;
        }
        self.marginals.clear();
        self.beliefs.clear();
        self.bounds.clear();
        self.advanced.clear();
        self.outcomes.clear();
        self.from = vec![0, self.outlook.steps];
        for factor in 0..self.tables.factors.len() {
            self.from.push(self.marginals.intern(factor, &[(0, 1.0)], GRAIN, stream));
        }
        let mut branches = Vec::new();
        self.branch(None, 1, &mut branches, stream)?;
        let weights = || branches.iter().map(|branch| branch.1);
        Some(branches.get(stream.weighted(weights(), weights().sum()))?.0)
    }

    fn beliefs(&self) -> usize {
        self.beliefs.rows().len()
    }

    fn has_bounds(&self) -> bool {
        self.state_values.is_some()
    }

    fn bounds(&self, belief: BeliefId) -> Option<[f64; 2]> {
        self.bounds.get(belief as usize).copied()
    }

    fn inputs(&self) -> usize {
        self.inputs.count
    }

    fn features(&mut self, belief: BeliefId, features: &mut Vec<Feature>) {
        let (own, marginals) = self.beliefs.rows()[belief as usize].split_at(MARGINALS);
        time_features(self.outlook, own[1], features);
        let bounds = self.bounds.get(belief as usize).into_iter().flatten();
        features.extend((3..).zip(bounds.map(|bound| (bound / self.value_size).clamp(-4.0, 4.0) as f32)));
        features.extend(self.inputs.known.of_states[own[0] as usize].iter().map(|input| (*input, 1.0)));
        marginals.iter().for_each(|marginal| features.extend_from_slice(&self.marginals.features[*marginal as usize]));
        self.work += 3 * marginals.len() as u64;
    }

    fn work(&self) -> u64 {
        self.work + self.marginals.work
    }

    fn bytes(&self) -> usize {
        self.marginals.bytes() + 8 * self.beliefs.rows().items() + 64 * self.advanced.len() + 32 * self.outcomes.len()
    }
}
