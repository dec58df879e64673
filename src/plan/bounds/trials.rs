//! Raises the lower bound along simulated episodes, backing up their beliefs from last to first.
//!
//! The trials are those of FSVI (Shani, Brafman and Shimony, 2007), which follows the best action in a simulated state.
//! We mostly follow the lower bound's own policy, and explore by that rule, by the informed bound or at random.
//! As in HSVI, a trial ends where the discounted gap is small.

use super::dynamics::{Dynamics, Successors};
use super::lower::LowerBound;
use super::tolerances::Tolerances;
use crate::plan::belief::{Belief, argmax, mass};
use crate::plan::monitor::Monitor;
use crate::random::{Purpose, Stream};

/// The share of trials that start at a node of the upper bound.
pub(super) const SUGGESTED_STARTS: f64 = 0.25;
const USUAL_LENGTH: usize = 100;
/// Random actions soon lead to beliefs that no good policy meets.
const RANDOM_LENGTH: usize = 10;
const MOST_EPISODES: usize = 24;
const MOST_LENGTH: usize = 1 << 16;
/// A trial ends where the discounted gap is this share of the gap at the start.
const SETTLED_GAP: f64 = 0.3;
/// How often a trial explores by the state, by the informed bound, and at random.
const HEURISTIC_SHARES: [f64; 3] = [0.5, 0.35, 0.15];
/// The share of trials that explore on every step, and the highest rate at which the others do.
const PURE_EXPLORATION: f64 = 0.2;
const MOST_MIXED_EXPLORATION: f64 = 0.3;
/// The chance that a trial's length is doubled, and doubled again.
const DOUBLING: f64 = 0.3;

pub(super) struct Trials {
    stream: Stream,
    successors: Successors,
    bounds: Vec<f64>,
}

/// What picks an action.
#[derive(Clone, Copy, PartialEq)]
enum Heuristic {
    /// The lower bound's policy, whose beliefs matter most.
    LowerBound,
    /// The best action in the simulated state, which heads for rewards that no policy has reached yet.
    FullyObserved,
    /// The action with the highest initial bound.
    InformedBound,
    Random,
}

impl Trials {
    pub fn new(seed: u64) -> Self {
        Self { stream: Stream::new(seed, Purpose::Search), successors: Successors::default(), bounds: Vec::new() }
    }

    /// Episodes begin at the start, unless given another belief.
    pub fn run(
        &mut self,
        from: Option<&Belief>,
        lower: &mut LowerBound,
        tolerances: Tolerances,
        monitor: &mut Monitor,
    ) {
        let mut beliefs = self.simulate(from, lower, tolerances, monitor);
        // Layers share no vectors, so a gain passes through one only if several of its beliefs are backed up together.
        if lower.dynamics.horizon.is_some() {
            for _ in 0..self.stream.below(MOST_EPISODES) {
                beliefs.extend(self.simulate(from, lower, tolerances, monitor));
            }
            beliefs.sort_by_key(|belief| belief.cell);
        }
        beliefs.iter().rev().for_each(|belief| lower.back_up(belief, tolerances.gain, monitor));
    }

    /// Now and then, episodes begin at one of `starts`.
    pub fn run_among(
        &mut self,
        starts: &[Belief],
        lower: &mut LowerBound,
        tolerances: Tolerances,
        monitor: &mut Monitor,
    ) {
        let is_suggested = !starts.is_empty() && self.stream.coin(SUGGESTED_STARTS);
        let from = is_suggested.then(|| &starts[self.stream.below(starts.len())]);
        self.run(from, lower, tolerances, monitor);
    }

    fn simulate(
        &mut self,
        from: Option<&Belief>,
        lower: &mut LowerBound,
        tolerances: Tolerances,
        monitor: &mut Monitor,
    ) -> Vec<Belief> {
        let (dynamics, informed) = (&*lower.dynamics.clone(), &*lower.informed.clone());
        let first = from.cloned().unwrap_or_else(|| {
            let chances = || dynamics.starts.iter().map(|start| mass(&start.weights));
            let start = &dynamics.starts[self.stream.weighted(chances(), chances().sum())];
            monitor.spend(4 * dynamics.starts.len());
            Belief::trimmed(start.block as usize, &start.weights, tolerances.cutoff)
        });
        monitor.spend(100);
        let mut path = vec![first];
        let mut state = self.draw_state(&path[0]);
        let (heuristic, exploration, longest) =
            self.draw_exploration(dynamics.horizon.map_or(USUAL_LENGTH, |horizon| MOST_LENGTH.min(horizon as usize)));
        let mut weight = 1.0;
        while let Some(belief) = path.last().filter(|_| path.len() < longest && !monitor.halted()) {
            let (column, lower_value) = lower.best(belief.cell, &belief.weights, monitor);
            let informed_value = informed.at(dynamics, belief.cell, &belief.weights, &mut self.bounds, monitor);
            if weight * (informed_value - lower_value) < SETTLED_GAP * tolerances.gap {
                break;
            }
            let action = match if self.stream.coin(exploration) { heuristic } else { Heuristic::LowerBound } {
                Heuristic::LowerBound => lower.action(belief.cell, column),
                Heuristic::FullyObserved => {
                    let state = dynamics.states(belief.cell)[state as usize];
                    Some(argmax(informed.at_state(dynamics.layer(belief.cell), state)))
                }
                Heuristic::InformedBound => Some(argmax(&self.bounds)),
                Heuristic::Random => None,
            };
            let action = action.unwrap_or_else(|| self.stream.below(dynamics.actions));
            let Some((branch, next)) = self.draw_step(dynamics, belief.cell, state, action, monitor) else { break };
            dynamics.advance(belief.cell, &belief.weights, action, &mut self.successors, monitor);
            let cell = self.successors.branches[branch].cell;
            let belief = Belief::trimmed(cell, self.successors.weights(branch), tolerances.cutoff);
            state = if belief.weights.iter().any(|entry| entry.0 == next) { next } else { self.draw_state(&belief) };
            path.push(belief);
            weight *= dynamics.discount;
        }
        path
    }

    /// Which heuristic explores, how often in place of the lower bound's policy, and for how many steps at most.
    fn draw_exploration(&mut self, usual_length: usize) -> (Heuristic, f64, usize) {
        let heuristic = [Heuristic::FullyObserved, Heuristic::InformedBound, Heuristic::Random]
            [self.stream.weighted(HEURISTIC_SHARES.into_iter(), 1.0)];
        let exploration =
            if self.stream.coin(PURE_EXPLORATION) { 1.0 } else { MOST_MIXED_EXPLORATION * self.stream.unit() };
        let mut longest =
            if heuristic == Heuristic::Random && exploration == 1.0 { RANDOM_LENGTH } else { usual_length };
        while self.stream.coin(DOUBLING) && longest < MOST_LENGTH {
            longest *= 2;
        }
        (heuristic, exploration, longest)
    }

    fn draw_state(&mut self, belief: &Belief) -> u32 {
        belief.weights[self.stream.weighted(belief.weights.iter().map(|entry| entry.1), 1.0)].0
    }

    /// A branch and a next state, given that the episode goes on.
    fn draw_step(
        &mut self,
        dynamics: &Dynamics,
        cell: usize,
        state: u32,
        action: usize,
        monitor: &mut Monitor,
    ) -> Option<(usize, u32)> {
        dynamics.advance(cell, &[(state, 1.0)], action, &mut self.successors, monitor);
        let steps = || {
            self.successors.possible().flat_map(|(branch, _, weights)| weights.iter().map(move |entry| (branch, entry)))
        };
        let chances = || steps().map(|(_, entry)| entry.1);
        steps().nth(self.stream.weighted(chances(), chances().sum())).map(|(branch, entry)| (branch, entry.0))
    }
}
