//! An upper bound for tasks whose hidden variables keep still, and are read through noise.
//!
//! Each noisy reading is replaced by an *erasure channel*: it shows what the sensor measures, without noise, or else nothing.
//! It shows nothing as often as the true readings could be forged without looking. The true sensor is then a garbling of the
//! new one, so no policy earns less with that (Blackwell, 1953).
//!
//! A sensor that reads one factor of the state reveals only that factor. So the beliefs are few, with each factor known or
//! not, and ILAO* (Hansen and Zilberstein, 2001) solves their MDP, starting from the informed bound.

use std::hash::BuildHasher;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::action_bound::{ActionBound, Link};
use super::dynamics::{Dynamics, Successors};
use super::initial::InformedBound;
use crate::plan::belief::{ROUNDING, Weights, dot, mass};
use crate::plan::monitor::Monitor;
use crate::rows::Rows;

/// It stops adding beliefs at this size.
const MOST_BYTES: usize = 1 << 28;

pub(super) struct ErasureBound<'a> {
    dynamics: &'a Dynamics,
    informed: &'a InformedBound,
    start: Vec<(u32, f64)>,
    cells: Vec<u32>,
    beliefs: Rows<(u32, f64)>,
    values: Vec<f64>,
    /// Those of a node are consecutive.
    actions: Vec<ActionBound>,
    by_rough_belief: FxHashMap<u64, u32>,
    /// For each node, the last pass that came to it.
    passes: Vec<u32>,
    pass: u32,
    /// The nodes that this pass has yet to enter, or to leave.
    stack: Vec<(u32, bool)>,
    /// The most that this pass has changed a value. It is infinite once an action has been linked.
    change: f64,
    /// Whether more work would gain next to nothing.
    pub is_finished: bool,
    successors: Successors,
    bounds: Vec<f64>,
}

impl<'a> ErasureBound<'a> {
    /// Gives nothing for a task in which it would have beliefs without end, or no noise to replace.
    pub fn new(dynamics: &'a Dynamics, informed: &'a InformedBound, monitor: &mut Monitor) -> Option<Self> {
        if dynamics.undiscounted || !dynamics.has_only_sensor_noise(monitor) {
            return None;
        }
        let mut bound = Self {
            dynamics,
            informed,
            start: Vec::new(),
            cells: Vec::new(),
            beliefs: Rows::default(),
            values: Vec::new(),
            actions: Vec::new(),
            by_rough_belief: FxHashMap::default(),
            passes: Vec::new(),
            pass: 0,
            stack: Vec::new(),
            change: f64::INFINITY,
            is_finished: false,
            successors: Successors::default(),
            bounds: Vec::new(),
        };
        for start in &dynamics.starts {
            let node = bound.node(start.block as usize, &start.weights, monitor);
            bound.start.push((node, mass(&start.weights)));
        }
        Some(bound)
    }

    pub fn at_start(&self) -> f64 {
        dot(&self.start, &self.values)
    }

    /// Goes on with its passes over the nodes that the best actions lead to. The values are bounds at every moment.
    /// Says whether there is more to do.
    pub fn run(&mut self, work: u64, tolerance: f64, monitor: &mut Monitor) -> bool {
        let end = monitor.work() + work;
        while !self.is_finished && monitor.work() < end && !monitor.halted() {
            match self.stack.pop() {
                None => {
                    self.is_finished = self.change <= tolerance;
                    (self.pass, self.change) = (self.pass + 1, 0.0);
                    self.stack.extend(self.start.iter().map(|start| (start.0, false)));
                }
                Some((node, true)) => _ = self.back_up(node as usize, monitor),
                Some((node, false)) if self.passes[node as usize] == self.pass => {}
                Some((node, false)) => {
                    self.passes[node as usize] = self.pass;
                    let Some(best) = self.back_up(node as usize, monitor) else { continue };
                    self.stack.push((node, true));
                    self.stack.extend(self.actions[best].links.iter().map(|link| (link.node, false)));
                }
            }
        }
        !self.is_finished
    }

    /// Links the best action if there is room. Gives its place among `actions` if it was linked already.
    fn back_up(&mut self, node: usize, monitor: &mut Monitor) -> Option<usize> {
        let own = node * self.dynamics.actions..(node + 1) * self.dynamics.actions;
        let mut is_new = false;
        loop {
            let mut best = own.start;
            for at in own.clone() {
                monitor.spend(3 + 3 * self.actions[at].links.len());
                self.actions[at].cap = self.actions[at].value(&self.values);
                best = if self.actions[at].cap > self.actions[best].cap { at } else { best };
            }
            if self.actions[best].constant == f64::INFINITY && self.bytes() < MOST_BYTES {
                self.link(node, best - own.start, monitor);
                (is_new, self.change) = (true, f64::INFINITY);
                continue;
            }
            self.change = self.change.max(self.values[node] - self.actions[best].cap);
            self.values[node] = self.actions[best].cap;
            return (!is_new).then_some(best);
        }
    }

    fn link(&mut self, node: usize, action: usize, monitor: &mut Monitor) {
        self.dynamics.advance(self.cells[node] as usize, &self.beliefs[node], action, &mut self.successors, monitor);
        let (mut links, mut stays) = (Vec::new(), 0.0);
        for (cell, weights) in erased(&self.successors, monitor) {
            let link =
                Link { node: self.node(cell, &weights, monitor), weight: self.dynamics.discount * mass(&weights) };
            if link.node as usize == node { stays += link.weight } else { links.push(link) }
        }
        // An action that is best is repeated for as long as it changes nothing.
        let bound = &mut self.actions[node * self.dynamics.actions + action];
        bound.constant = self.successors.reward / (1.0 - stays);
        bound.links = links.into_iter().map(|link| Link { weight: link.weight / (1.0 - stays), ..link }).collect();
    }

    fn node(&mut self, cell: usize, weights: &Weights, monitor: &mut Monitor) -> u32 {
        let total = mass(weights);
        let belief = Vec::from_iter(weights.iter().map(|&(place, weight)| (place, weight / total)));
        monitor.spend(150 + 10 * belief.len());
        let new = self.values.len() as u32;
        let old = *self.by_rough_belief.entry(FxBuildHasher.hash_one((cell, rough(&belief)))).or_insert(new);
        if old < new && self.cells[old as usize] as usize == cell && is_same(&self.beliefs[old as usize], &belief) {
            return old;
        }
        self.values.push(self.informed.at(self.dynamics, cell, &belief, &mut self.bounds, monitor));
        self.actions.extend(self.bounds.iter().copied().map(ActionBound::unlinked));
        self.cells.push(cell as u32);
        self.beliefs.push(belief);
        self.passes.push(0);
        new
    }

    fn bytes(&self) -> usize {
        48 * self.actions.len() + 16 * self.beliefs.items() + 40 * self.values.len()
    }
}

fn rough(weights: &Weights) -> Vec<(u32, u32)> {
    weights.iter().map(|&(place, weight)| (place, (weight as f32).to_bits())).collect()
}

fn is_same(one: &Weights, other: &Weights) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() <= ROUNDING * a.1)
}

/// The cells and weights that an action leads to, with its readings replaced. Which cell it is, is still shown.
fn erased(successors: &Successors, monitor: &mut Monitor) -> Vec<(usize, Vec<(u32, f64)>)> {
    let mut entries = Vec::new();
    for (branch, cell, weights) in successors.possible() {
        entries.extend(weights.iter().map(|&(place, weight)| (cell, place, branch as u32, weight)));
    }
    monitor.spend(200 + 60 * entries.len());
    entries.sort_by_key(|&(cell, place, ..)| (cell, place));
    let mut outcomes = Vec::new();
    for in_cell in entries.chunk_by(|a, b| a.0 == b.0) {
        // States that give each reading with the same probability look alike to the new sensor too.
        let mut alike = IndexMap::<_, (Vec<_>, Vec<_>), FxBuildHasher>::default();
        for of_state in in_cell.chunk_by(|a, b| a.1 == b.1) {
            let (place, weight) = (of_state[0].1, of_state.iter().map(|entry| entry.3).sum::<f64>());
            let readings = Vec::from_iter(of_state.iter().map(|entry| (entry.2, entry.3 / weight)));
            let key = rough(&readings);
            let is_apart = alike.get(&(None, key.clone())).is_some_and(|(first, _)| !is_same(first, &readings));
            alike.entry((is_apart.then_some(place), key)).or_insert((readings, Vec::new())).1.push((place, weight));
        }
        let least = |branch: u32| {
            let chance =
                |readings: &Weights| readings.binary_search_by_key(&branch, |r| r.0).map_or(0.0, |at| readings[at].1);
            alike.values().map(|(readings, _)| chance(readings)).fold(1.0, f64::min)
        };
        let forged = if alike.len() == 1 { 0.0 } else { alike[0].0.iter().map(|reading| least(reading.0)).sum() };
        let scaled = |states: &Weights, share: f64| {
            Vec::from_iter(states.iter().map(|&(place, weight)| (place, share * weight)).filter(|entry| entry.1 > 0.0))
        };
        let mut all = Vec::from_iter(alike.values().flat_map(|(_, states)| scaled(states, forged)));
        all.sort_by_key(|entry| entry.0);
        let shown = alike.values().map(|(_, states)| scaled(states, 1.0 - forged));
        outcomes
            .extend(shown.chain([all]).filter(|weights| !weights.is_empty()).map(|weights| (in_cell[0].0, weights)));
    }
    outcomes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Pomdp;
    use crate::plan::problem::Problem;
    use crate::plan::tests::models::{Way, model, tiger};
    use crate::plan::tests::oracles::brute_force;
    use crate::random::{Purpose, Stream};

    /// The bound, and the informed bound that it began from.
    fn bounds(pomdp: &Pomdp, horizon: Option<u32>) -> Option<(f64, f64)> {
        let monitor = &mut Monitor::new(u64::MAX, None);
        let problem = Problem::new(pomdp, horizon, monitor).unwrap();
        let (dynamics, informed) =
            (Dynamics::new(&problem, monitor).unwrap(), InformedBound::new(&problem, 1e-9, monitor).unwrap().unwrap());
        let mut bound = ErasureBound::new(&dynamics, &informed, monitor)?;
        let first = bound.at_start();
        while bound.run(1000, 1e-12, monitor) {}
        Some((bound.at_start(), first))
    }

    #[test]
    fn a_growl_that_is_right_85_times_in_100_becomes_one_that_shows_the_tiger_70_times() {
        let once = model(0.95, [2, 3, 2], &[(0.5, 0, 0, 0.0), (0.5, 1, 0, 0.0)], |state, action| match action {
            0 => vec![(0.85, state, state, -1.0), (0.15, state, 1 - state, -1.0)],
            door => vec![(1.0, 2, 0, if door - 1 == state { -100.0 } else { 10.0 })],
        });
        assert!((bounds(&once, None).unwrap().0 - (-1.0 + 0.95 * 0.7 * 10.0) / (1.0 - 0.95 * 0.3)).abs() < 1e-9);
        assert_eq!(bounds(&tiger(0.95), None), None, "its tiger moves unseen");
    }

    #[test]
    fn it_lies_between_brute_force_and_the_informed_bound() {
        let mut improved = 0;
        for seed in 0..200 {
            let mut stream = Stream::new(seed, Purpose::Search);
            let sizes @ [states, _, observations] = [2 + stream.below(4), 2 + stream.below(2), 2 + stream.below(2)];
            let start = Vec::from_iter((0..states).map(|state| (1.0 / states as f64, state, 0, 0.0)));
            let pomdp = model(0.9, sizes, &start, |state, _| -> Vec<Way> {
                let (next, reward) = (if stream.coin(0.3) { stream.below(states) } else { state }, stream.unit() - 0.5);
                // Few weights, so that some states look alike and some readings are ruled out.
                let weights =
                    Vec::from_iter((0..observations).map(|seen| (stream.below(3) + usize::from(seen == 0)) as f64));
                let total: f64 = weights.iter().sum();
                weights.iter().enumerate().map(|(seen, weight)| (weight / total, next, seen, reward)).collect()
            });
            let Some((bound, informed)) = bounds(&pomdp, Some(4)) else { continue };
            assert!(brute_force(&pomdp, 4) <= bound + 1e-9 && bound <= informed, "seed {seed}");
            improved += usize::from(bound < informed - 1e-3);
        }
        assert!(improved > 100, "{improved}");
    }
}
