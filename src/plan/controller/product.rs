//! The Markov chain of a controller acting in a model, over pairs of a node and a state.
//!
//! It may be too large to factorise and may have a horizon, so unlike those of `markov` it is only ever iterated.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::node::ControllerNode;
use crate::model::Pomdp;
use crate::plan::belief::dot;
use crate::plan::monitor::Monitor;
use crate::plan::outcomes::{expected_reward, possible};
use crate::plan::policy::edge;
use crate::plan::problem::{closure, reversed};
use crate::plan::value_iteration::ValueIteration;
use crate::rows::Rows;

const EFFORT: u64 = 2_000_000_000;
/// The error allowed in a value, as a share of the largest reward.
const TOLERANCE: f64 = 1e-11;

pub(super) struct Product {
    /// `(node, state)`, the seeds first.
    pub pairs: IndexSet<(u32, u32), FxBuildHasher>,
    /// Every `(node, observation)` that can occur.
    pub taken: FxHashSet<(u32, u32)>,
    rewards: Vec<f64>,
    /// Whether the next step may leave the states that matter.
    may_end: Vec<bool>,
    steps: Rows<(u32, f64)>,
    discount: f64,
    horizon: Option<u32>,
}

impl Product {
    /// Follows `nodes` from `seeds` through the states that `matter`. An observation without an edge stays put.
    /// Gives nothing if the monitor halts.
    pub fn explore(
        pomdp: &Pomdp,
        (matter, horizon): (&[bool], Option<u32>),
        nodes: &[ControllerNode],
        seeds: impl Iterator<Item = (u32, u32)>,
        monitor: &mut Monitor,
    ) -> Option<Self> {
        let (taken, rewards, may_end, steps) = Default::default();
        let mut chain =
            Self { pairs: seeds.collect(), taken, rewards, may_end, steps, discount: pomdp.discount, horizon };
        let (mut depth, mut depth_ends) = (1, chain.pairs.len());
        let mut targets: Vec<(u32, f64)> = Vec::new();
        let mut row = Vec::new();
        while let Some(&(node, state)) = chain.pairs.get_index(chain.rewards.len()) {
            if monitor.halted() {
                return None;
            }
            if chain.rewards.len() == depth_ends {
                (depth, depth_ends) = (depth + 1, chain.pairs.len());
            }
            let ControllerNode { action, edges } = &nodes[node as usize];
            let outcomes = pomdp.outcomes(state as usize, *action as usize);
            chain.rewards.push(expected_reward(outcomes));
            chain.may_end.push(possible(outcomes).any(|outcome| !matter[outcome.next as usize]));
            for outcome in possible(outcomes).filter(|outcome| matter[outcome.next as usize] && horizon != Some(depth))
            {
                for &(seen, probability) in
                    pomdp.emissions[outcome.emission as usize].iter().filter(|entry| entry.1 > 0.0)
                {
                    monitor.spend(20);
                    chain.taken.insert((node, seen));
                    let next = edge(edges, seen).unwrap_or(node);
                    match targets.iter_mut().find(|target| target.0 == next) {
                        Some(target) => target.1 += probability,
                        None => targets.push((next, probability)),
                    }
                }
                let mut number = |next| chain.pairs.insert_full((next, outcome.next)).0 as u32;
                row.extend(targets.drain(..).map(|(next, share)| (number(next), share * outcome.probability)));
            }
            chain.steps.push(row.drain(..));
        }
        Some(chain)
    }

    /// The value of each pair, which is -∞ where costs never end. With a horizon, only the seeds' values are right.
    /// Gives nothing if the values settle too slowly.
    pub fn values(&self, monitor: &mut Monitor) -> Option<Vec<f64>> {
        let back_up = |pair: usize, values: &[f64], monitor: &mut Monitor| {
            monitor.spend(3 + self.steps[pair].len());
            self.rewards[pair] + self.discount * dot(&self.steps[pair], values)
        };
        let mut values = vec![0.0; self.pairs.len()];
        if let Some(horizon) = self.horizon {
            for _ in 0..horizon {
                let earlier = (0..values.len()).map(|pair| back_up(pair, &values, monitor)).collect();
                if monitor.halted() {
                    return None;
                } else if std::mem::replace(&mut values, earlier) == values {
                    break;
                }
            }
            return Some(values);
        }
        let diverging = if self.discount == 1.0 { self.diverging() } else { vec![false; values.len()] };
        let tolerance = TOLERANCE * self.rewards.iter().fold(0.0_f64, |most, reward| most.max(reward.abs()));
        let iteration = ValueIteration { discount: self.discount, tolerance, effort: EFFORT };
        let errors = iteration.converge(&mut values, monitor, |values, monitor| {
            for pair in (0..values.len()).rev().filter(|&pair| !diverging[pair]) {
                values[pair] = back_up(pair, values, monitor);
            }
        });
        let values =
            values.iter().zip(diverging).map(|(&value, diverging)| if diverging { f64::NEG_INFINITY } else { value });
        errors.settled.then(|| values.collect())
    }

    /// For each pair, whether it may come to a loop that never ends and is not free.
    fn diverging(&self) -> Vec<bool> {
        let predecessors = reversed(&self.steps.iter().map(|row| row.iter().map(|step| step.0)).collect());
        let pairs = || 0..self.pairs.len();
        let eventful = closure(&predecessors, pairs().filter(|&pair| self.rewards[pair] != 0.0));
        let can_rest = closure(&predecessors, pairs().filter(|&pair| self.may_end[pair] || !eventful[pair]));
        closure(&predecessors, pairs().filter(|&pair| !can_rest[pair]))
    }
}
