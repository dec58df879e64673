//! Raises the lower bound along simulated episodes, backing up their beliefs from last to first.

use super::dynamics::{Dynamics, Successors};
use super::lower::Lower;
use super::tolerances::Tolerances;
use crate::plan::belief::{Belief, argmax, mass};
use crate::plan::meter::Meter;
use crate::random::{Purpose, Stream};

const USUAL_LENGTH: usize = 100;
/// Random actions soon lead to beliefs that no good policy meets.
const RANDOM_LENGTH: usize = 10;
const MOST_EPISODES: usize = 24;
const MOST_LENGTH: usize = 1 << 16;

pub(super) struct Trials {
    stream: Stream,
    successors: Successors,
    bounds: Vec<f64>,
}

/// Who picks an action.
#[derive(Clone, Copy, PartialEq)]
enum Guide {
    /// The best plan so far, whose beliefs matter most.
    Incumbent,
    /// The best action in the simulated state, which heads for rewards that no plan has reached yet.
    Oracle,
    /// The action with the highest initial bound.
    Optimist,
    Random,
}

impl Trials {
    pub fn new() -> Self {
        Self { stream: Stream::new(0, Purpose::Search), successors: Successors::default(), bounds: Vec::new() }
    }

    /// Episodes begin at the start, unless given another belief.
    pub fn run(&mut self, from: Option<&Belief>, lower: &mut Lower, tolerances: Tolerances, meter: &mut Meter) {
        let mut beliefs = self.simulate(from, lower, tolerances, meter);
        // Layers share no vectors, so a gain passes through one only if several of its beliefs are backed up together.
        if lower.dynamics.horizon.is_some() {
            for _ in 0..self.stream.below(MOST_EPISODES) {
                beliefs.extend(self.simulate(from, lower, tolerances, meter));
            }
            beliefs.sort_by_key(|belief| belief.cell);
        }
        beliefs.iter().rev().for_each(|belief| lower.back_up(belief, tolerances.gain, meter));
    }

    fn simulate(
        &mut self,
        from: Option<&Belief>,
        lower: &mut Lower,
        tolerances: Tolerances,
        meter: &mut Meter,
    ) -> Vec<Belief> {
        let (dynamics, ceilings) = (&*lower.dynamics.clone(), &*lower.ceilings.clone());
        let first = from.cloned().unwrap_or_else(|| {
            let chances = || dynamics.starts.iter().map(|start| mass(&start.weights));
            let start = &dynamics.starts[self.stream.weighted(chances(), chances().sum())];
            meter.spend(4 * dynamics.starts.len());
            Belief::trimmed(start.block as usize, &start.weights, tolerances.cutoff)
        });
        meter.spend(100);
        let mut path = vec![first];
        let mut state = self.draw_state(&path[0]);
        let (explorer, daring, longest) =
            self.draw_style(dynamics.horizon.map_or(USUAL_LENGTH, |horizon| MOST_LENGTH.min(horizon as usize)));
        let mut weight = 1.0;
        while let Some(belief) = path.last().filter(|_| path.len() < longest && !meter.halted()) {
            let (column, floor) = lower.best(belief.cell, &belief.weights, meter);
            let ceiling = ceilings.at(dynamics, belief.cell, &belief.weights, &mut self.bounds, meter);
            if weight * (ceiling - floor) < 0.3 * tolerances.gap {
                break;
            }
            let action = match if self.stream.coin(daring) { explorer } else { Guide::Incumbent } {
                Guide::Incumbent => lower.action(belief.cell, column),
                Guide::Oracle => {
                    let state = dynamics.states(belief.cell)[state as usize];
                    Some(argmax(ceilings.at_state(dynamics.layer(belief.cell), state)))
                }
                Guide::Optimist => Some(argmax(&self.bounds)),
                Guide::Random => None,
            };
            let action = action.unwrap_or_else(|| self.stream.below(dynamics.actions));
            let Some((branch, next)) = self.draw_step(dynamics, belief.cell, state, action, meter) else { break };
            dynamics.advance(belief.cell, &belief.weights, action, &mut self.successors, meter);
            let cell = self.successors.branches[branch].cell;
            let belief = Belief::trimmed(cell, self.successors.weights(branch), tolerances.cutoff);
            state = if belief.weights.iter().any(|entry| entry.0 == next) { next } else { self.draw_state(&belief) };
            path.push(belief);
            weight *= dynamics.discount;
        }
        path
    }

    /// Who explores, how often in place of the incumbent, and for how many steps at most.
    fn draw_style(&mut self, usual_length: usize) -> (Guide, f64, usize) {
        let explorer =
            [Guide::Oracle, Guide::Optimist, Guide::Random][self.stream.weighted([0.5, 0.35, 0.15].into_iter(), 1.0)];
        let daring = if self.stream.coin(0.2) { 1.0 } else { 0.3 * self.stream.unit() };
        let mut longest = if explorer == Guide::Random && daring == 1.0 { RANDOM_LENGTH } else { usual_length };
        while self.stream.coin(0.3) && longest < MOST_LENGTH {
            longest *= 2;
        }
        (explorer, daring, longest)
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
        meter: &mut Meter,
    ) -> Option<(usize, u32)> {
        dynamics.advance(cell, &[(state, 1.0)], action, &mut self.successors, meter);
        let steps = || {
            self.successors.possible().flat_map(|(branch, _, weights)| weights.iter().map(move |entry| (branch, entry)))
        };
        let chances = || steps().map(|(_, entry)| entry.1);
        steps().nth(self.stream.weighted(chances(), chances().sum())).map(|(branch, entry)| (branch, entry.0))
    }
}
