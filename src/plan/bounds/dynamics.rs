//! The model laid out by block, to move beliefs forward and values backward.
//!
//! A *cell* is a block at one step of a finite horizon, or just a block without one. A step is split in two:
//! a move to an *arrival* (a next state with its distribution of observations), then a *branch* (an observation).

use super::blocks::{Blocks, Start};
use crate::plan::belief::{Weights, dot};
use crate::plan::monitor::Monitor;
use crate::plan::problem::Problem;
use crate::rows::Rows;

/// A weight is never 0, so that it has a reciprocal and can multiply an infinite value.
const LEAST_WEIGHT: f64 = 1e-290;

pub(in crate::plan) struct Dynamics {
    pub discount: f64,
    pub actions: usize,
    /// Whether nothing but endings keeps the value finite.
    pub undiscounted: bool,
    pub horizon: Option<u32>,
    /// A block's number is also that of its first cell.
    pub starts: Vec<Start>,
    states: Rows<u32>,
    /// For each block and action, one for each of the block's states.
    rewards: Rows<f64>,
    /// `(arrival, probability)`, one row for each of `rewards`.
    moves: Rows<(u32, f64)>,
    /// For each block and action, where its arrivals begin among `observation_edges`.
    first_arrival: Vec<usize>,
    observation_edges: Rows<ObservationEdge>,
    /// For each block and action, `(observation, next block)` in order.
    branches: Rows<(u32, u32)>,
}

#[derive(Clone, Copy)]
struct ObservationEdge {
    branch: u32,
    place: u32,
    probability: f64,
}

#[derive(Clone, Copy)]
pub(in crate::plan) struct Branch {
    pub observation: u32,
    pub cell: usize,
}

/// What one action makes of one belief. Reused, to spare allocations.
#[derive(Clone, Default)]
pub(in crate::plan) struct Successors {
    pub reward: f64,
    pub branches: Vec<Branch>,
    weights: Vec<Vec<(u32, f64)>>,
    arrivals: Vec<f64>,
}

impl Successors {
    /// The next belief on a branch, times the branch's probability. Empty if it cannot happen.
    pub fn weights(&self, branch: usize) -> &Weights {
        &self.weights[branch]
    }

    /// The branches that can happen: number, cell and weights.
    pub fn possible(&self) -> impl Iterator<Item = (usize, usize, &Weights)> {
        let all = self.branches.iter().zip(&self.weights).enumerate();
        all.map(|(number, (branch, weights))| (number, branch.cell, &weights[..])).filter(|next| !next.2.is_empty())
    }
}

impl Dynamics {
    /// Gives nothing if the monitor halts.
    pub fn new(problem: &Problem, monitor: &mut Monitor) -> Option<Self> {
        let blocks = Blocks::find(problem, monitor)?;
        let (mut rewards, mut moves, mut observation_edges, mut branches) =
            <(Rows<_>, Rows<_>, Rows<_>, Rows<_>)>::default();
        let mut first_arrival = vec![0];
        let (mut arrivals, mut signals) = (Vec::new(), Vec::new());
        let mut branch_of = vec![u32::MAX; problem.pomdp.observations.len()];
        for (states, action) in blocks.states.iter().flat_map(|states| (0..problem.actions).map(move |a| (states, a))) {
            let outcomes = |state: &u32| problem.continuing(problem.pomdp.outcomes(*state as usize, action));
            arrivals.clear();
            arrivals.extend(states.iter().flat_map(outcomes).map(|outcome| (outcome.next, outcome.emission)));
            monitor.spend(100 + 40 * arrivals.len());
            arrivals.sort_unstable();
            arrivals.dedup();
            rewards.push(states.iter().map(|&state| problem.reward(state as usize, action)));
            for state in states {
                let number = |arrival| arrivals.partition_point(|other| *other < arrival) as u32;
                moves.push(
                    outcomes(state).map(|outcome| (number((outcome.next, outcome.emission)), outcome.probability)),
                );
            }

            for &(next, emission) in &arrivals {
                for (seen, _) in problem.emitted(emission) {
                    if std::mem::replace(&mut branch_of[seen as usize], 0) == u32::MAX {
                        signals.push((seen, blocks.locate(next, seen).0));
                    }
                }
            }
            signals.sort_unstable();
            (0..).zip(&signals).for_each(|(branch, signal)| branch_of[signal.0 as usize] = branch);
            for &(next, emission) in &arrivals {
                observation_edges.push(problem.emitted(emission).map(|(seen, probability)| {
                    monitor.spend(30);
                    ObservationEdge {
                        branch: branch_of[seen as usize],
                        place: blocks.locate(next, seen).1,
                        probability,
                    }
                }));
            }
            signals.iter().for_each(|signal| branch_of[signal.0 as usize] = u32::MAX);
            branches.push(signals.drain(..));
            first_arrival.push(observation_edges.len());
            if monitor.halted() {
                return None;
            }
        }
        Some(Self {
            discount: problem.pomdp.discount,
            actions: problem.actions,
            undiscounted: problem.is_undiscounted(),
            horizon: problem.horizon,
            starts: blocks.starts,
            states: blocks.states,
            rewards,
            moves,
            first_arrival,
            observation_edges,
            branches,
        })
    }

    pub fn cells(&self) -> usize {
        self.states.len() * self.horizon.unwrap_or(1) as usize
    }

    /// The number of steps taken before a cell, which is always 0 without a horizon.
    pub fn layer(&self, cell: usize) -> usize {
        cell / self.states.len()
    }

    pub fn blocks(&self) -> usize {
        self.states.len()
    }

    /// The cell of the same block in another layer.
    pub fn in_layer(&self, cell: usize, layer: usize) -> usize {
        layer * self.states.len() + cell % self.states.len()
    }

    pub fn states(&self, cell: usize) -> &[u32] {
        &self.states[cell % self.states.len()]
    }

    fn step(&self, cell: usize, action: usize) -> usize {
        cell % self.states.len() * self.actions + action
    }

    fn is_last(&self, cell: usize) -> bool {
        self.horizon == Some(self.layer(cell) as u32 + 1)
    }

    pub fn branches(&self, cell: usize, action: usize) -> impl Iterator<Item = Branch> {
        let branches = if self.is_last(cell) { &[] } else { &self.branches[self.step(cell, action)] };
        let first_cell = if self.horizon.is_some() { (self.layer(cell) + 1) * self.states.len() } else { 0 };
        branches.iter().map(move |&(observation, block)| Branch { observation, cell: first_cell + block as usize })
    }

    /// Whether some reading is noisy, while the next block always tells where each state has moved to.
    pub fn has_only_sensor_noise(&self, monitor: &mut Monitor) -> bool {
        let (mut ends, mut is_noisy) = (Vec::new(), false);
        let mut is_told = |step: usize, row: usize| {
            let arrivals = self.moves[row].iter().map(|&(arrival, _)| self.first_arrival[step] + arrival as usize);
            let edges = arrivals.flat_map(|arrival| &self.observation_edges[arrival]);
            ends.clear();
            ends.extend(edges.map(|edge| (self.branches[step][edge.branch as usize].1, edge.place)));
            monitor.spend(10 + 10 * ends.len());
            ends.sort_unstable();
            is_noisy |= ends.windows(2).any(|pair| pair[0] == pair[1]);
            ends.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1)
        };
        (0..self.branches.len()).all(|step| self.rewards.range(step).all(|row| is_told(step, row))) && is_noisy
    }

    pub fn advance(&self, cell: usize, belief: &Weights, action: usize, next: &mut Successors, monitor: &mut Monitor) {
        let step = self.step(cell, action);
        next.reward = dot(belief, &self.rewards[step]);
        next.branches.clear();
        next.branches.extend(self.branches(cell, action));
        if next.weights.len() < next.branches.len() {
            next.weights.resize(next.branches.len(), Vec::new());
        }
        next.weights[..next.branches.len()].iter_mut().for_each(Vec::clear);
        let arrivals = self.first_arrival[step]..self.first_arrival[step + 1];
        let mut work = 40 + belief.len() + arrivals.len() + 3 * next.branches.len();
        if !next.branches.is_empty() {
            next.arrivals.clear();
            next.arrivals.resize(arrivals.len(), 0.0);
            let first_row = self.rewards.range(step).start;
            for &(place, weight) in belief {
                let moves = &self.moves[first_row + place as usize];
                work += 2 + moves.len();
                moves.iter().for_each(|&(arrival, p)| next.arrivals[arrival as usize] += weight * p);
            }
            for (arrival, &weight) in arrivals.zip(&next.arrivals).filter(|(_, weight)| **weight > 0.0) {
                let observation_edges = &self.observation_edges[arrival];
                work += 2 + 2 * observation_edges.len();
                for edge in observation_edges {
                    let share = (weight * edge.probability).max(LEAST_WEIGHT);
                    let weights = &mut next.weights[edge.branch as usize];
                    match weights.last_mut() {
                        Some(last) if last.0 == edge.place => last.1 += share,
                        _ => weights.push((edge.place, share)),
                    }
                }
            }
        }
        monitor.spend(work);
    }

    /// The value of `action` in each state of a cell, given `later(branch, place)`. `values` is also scratch space.
    #[inline]
    pub fn action_values(
        &self,
        cell: usize,
        action: usize,
        later: impl Fn(usize, usize) -> f64,
        values: &mut Vec<f64>,
        monitor: &mut Monitor,
    ) {
        let step = self.step(cell, action);
        let size = self.rewards[step].len();
        values.clear();
        values.extend_from_slice(&self.rewards[step]);
        let mut work = 20 + size;
        if !self.is_last(cell) {
            values.extend((self.first_arrival[step]..self.first_arrival[step + 1]).map(|arrival| {
                let observation_edges = &self.observation_edges[arrival];
                work += 2 + observation_edges.len();
                observation_edges
                    .iter()
                    .fold(0.0, |sum, s| sum + s.probability * later(s.branch as usize, s.place as usize))
            }));
            let (now, arrivals) = values.split_at_mut(size);
            for (value, row) in now.iter_mut().zip(self.rewards.range(step)) {
                work += 2 + self.moves[row].len();
                *value += self.discount * dot(&self.moves[row], arrivals);
            }
            values.truncate(size);
        }
        monitor.spend(work);
    }
}
