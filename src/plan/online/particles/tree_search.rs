//! Monte Carlo tree search over histories, with rollouts: POMCP (Silver and Veness, 2010).
//!
//! Our departures: the rollout policy gives each action a prior, as in PUCT; the exploration scales with the spread of
//! returns; the root's actions race, on the same particles and draws; and an observation gets a node of its own only once it has
//! come often, so that rare ones share a node, as real ones in one range do.

use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};

use super::belief::{ParticleBelief, STRIDE};
use super::pilot::Ranges;
use super::rollout::Rollout;
use crate::interface::Action;
use crate::model::Stepper;
use crate::plan::online::outlook::Outlook;
use crate::plan::online::{Advice, Allowance};
use crate::random::Stream;
use crate::stats::Spread;

const MOST_EDGES: usize = 1_000_000;
/// In standard deviations of the return.
const EXPLORATION: f64 = 0.6;
/// Shared among the actions, and added to their priors.
const LEAST_PRIORS: f64 = 0.1;
/// How often an observation comes before it gets a node of its own.
const OFTEN: u32 = 60;
/// A simulation ends where the discount leaves this much of the weight, or after so many steps.
const FADED: f64 = 0.2;
const DEEPEST: u32 = 200;
/// After so many tries each, an action of the root is dropped once it is this many standard errors behind.
const FEWEST_ROUNDS: usize = 60;
const CLEAR_LEAD: f64 = 4.0;

struct Node {
    visits: u32,
    mean: f64,
    edges: std::ops::Range<usize>,
}

struct Edge {
    action: Action,
    prior: f64,
    visits: u32,
    mean: f64,
    /// The node for the observations that have none of their own, or 0.
    shared: u32,
}

pub(super) struct TreeSearch<'s, 'p> {
    pub stepper: &'s mut Stepper<'p>,
    pub rollout: Rollout<'s>,
    /// Of each own sensor that matters.
    pub sensors: &'s [(usize, Ranges)],
    pub outlook: Outlook,
}

#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// By edge and observation: how often it has come, and its own node or 0.
    observations: FxHashMap<(u32, u64), (u32, u32)>,
    returns: Spread,
}

impl Tree {
    fn add(&mut self, chances: &[f64], stepper: &Stepper<'_>) -> u32 {
        let (first, allowed) = (self.edges.len(), stepper.allowed());
        let floor = LEAST_PRIORS / chances.len() as f64;
        let edge =
            |(action, chance): (Action, &f64)| Edge { action, prior: floor + chance, visits: 0, mean: 0.0, shared: 0 };
        self.edges.extend(chances.iter().enumerate().filter(|(action, _)| allowed.has(*action)).map(edge));
        self.nodes.push(Node { visits: 0, mean: 0.0, edges: first..self.edges.len() });
        self.nodes.len() as u32 - 1
    }

    /// From the return of the rollout. Gives that of the whole simulation.
    fn back_up(&mut self, path: &mut Vec<(u32, usize, f64)>, mut value: f64, discount: f64) -> f64 {
        for (node, edge, reward) in path.drain(..).rev() {
            let (node, edge) = (&mut self.nodes[node as usize], &mut self.edges[edge]);
            value = reward + discount * value;
            (node.visits, edge.visits) = (node.visits + 1, edge.visits + 1);
            node.mean += (value - node.mean) / f64::from(node.visits);
            edge.mean += (value - edge.mean) / f64::from(edge.visits);
        }
        self.returns.add(value);
        value
    }

    fn select(&self, node: u32, is_allowed: impl Fn(Action) -> bool) -> Option<usize> {
        let Node { visits, mean, edges } = &self.nodes[node as usize];
        let spread = (self.returns.scatter / self.returns.count.max(1.0)).sqrt().max(1e-9 * mean.abs()).max(1e-100);
        let bonus = EXPLORATION * spread * f64::from(*visits + 1).sqrt();
        let puct = |at: usize| {
            let edge = &self.edges[at];
            (at, if edge.visits == 0 { *mean } else { edge.mean } + bonus * edge.prior / f64::from(1 + edge.visits))
        };
        let open = edges.clone().filter(|at| is_allowed(self.edges[*at].action)).map(puct);
        open.reduce(|best, other| if other.1 > best.1 { other } else { best }).map(|best| best.0)
    }
}

/// Of the root's actions, which have all been tried as often. The budget spares ever fewer, and never one that is far behind.
fn drop_stragglers(rivals: &mut Vec<(usize, Spread)>, budget: u64) {
    rivals.sort_by(|a, b| b.1.mean.total_cmp(&a.1.mean));
    let Some(&(_, best)) = rivals.first() else { return };
    rivals.truncate(((budget as f64 / (4.0 * best.count)) as usize).max(2));
    if best.count as usize > FEWEST_ROUNDS {
        let error = |own: &Spread| (own.scatter + best.scatter).sqrt() / best.count;
        rivals.retain(|(_, own)| best.mean - own.mean <= CLEAR_LEAD * error(own));
    }
}

impl TreeSearch<'_, '_> {
    /// The rollout policy has seen the history so far.
    pub fn advise(mut self, belief: &ParticleBelief, left: u32, allowance: Allowance, stream: &mut Stream) -> Advice {
        let (mut tree, mut path, memory) = (Tree::default(), Vec::new(), self.rollout.memory());
        self.stepper.readings.clone_from(&belief.readings);
        tree.add(&self.rollout.reaction.chances, self.stepper);
        let faded = (libm::log(FADED) / libm::log(self.outlook.discount)).ceil().max(1.0) as u32;
        let (depth, seed, first) = (faded.min(DEEPEST).min(left), stream.bits(), stream.below(belief.len()));
        let mut rivals = Vec::from_iter(tree.nodes[0].edges.clone().map(|edge| (edge, Spread::default())));
        let mut simulations = 0;
        'rounds: for round in 0_usize.. {
            for (edge, returns) in &mut rivals {
                if round > 0 && allowance.is_spent(simulations, 0) {
                    break 'rounds;
                }
                self.stepper.load(belief.state((first + round * STRIDE) % belief.len()));
                self.rollout.recall(&memory);
                let streams = [0, 1].map(|part| Stream::seeded(seed.wrapping_add(2 * round as u64 + part)));
                let value = self.simulate(&mut tree, *edge, [depth, left], &mut path, streams);
                returns.add(tree.back_up(&mut path, value, self.outlook.discount));
                simulations += 1;
            }
            drop_stragglers(&mut rivals, allowance.trials());
            if rivals.len() <= 1 && round >= FEWEST_ROUNDS {
                break;
            }
        }
        let mean = |edge: &Edge| (edge.action, edge.mean);
        let values = tree.edges[tree.nodes[0].edges.clone()].iter().map(mean).collect();
        Advice { values, ..Advice::best_of(rivals.iter().map(|(edge, _)| mean(&tree.edges[*edge])).collect()) }
    }

    /// Notes each node, edge and reward on its way down the tree, and gives the return of the rollout from there.
    fn simulate(
        &mut self,
        tree: &mut Tree,
        edge: usize,
        [depth, left]: [u32; 2],
        path: &mut Vec<(u32, usize, f64)>,
        [mut world, mut choices]: [Stream; 2],
    ) -> f64 {
        let (mut place, mut action, mut value, mut weight) = (Some((0, edge)), tree.edges[edge].action, 0.0, 1.0);
        for taken in 1..=depth {
            let step = self.stepper.step(action, &mut world);
            match place {
                Some((node, edge)) => path.push((node, edge, step.reward)),
                None => (value, weight) = (value + weight * step.reward, weight * self.outlook.discount),
            }
            if step.terminal || taken == left {
                return value;
            }
            self.stepper.work += self.rollout.work();
            action = self.rollout.observe(
                Some((action, step.reward)),
                &self.stepper.readings,
                self.stepper.allowed(),
                &mut choices,
            );
            place = place
                .and_then(|(_, edge)| self.child(tree, edge))
                .and_then(|node| Some((node, tree.select(node, |action| self.stepper.allowed().has(action))?)));
            action = place.map_or(action, |(_, edge)| tree.edges[edge].action);
        }
        value + weight * self.rollout.reaction.value
    }

    /// The node that the stepper's readings lead to, unless the tree ends here.
    fn child(&mut self, tree: &mut Tree, edge: usize) -> Option<u32> {
        let mut hasher = FxHasher::default();
        self.sensors
            .iter()
            .for_each(|(sensor, ranges)| hasher.write_usize(1 + ranges.range(self.stepper.readings[*sensor])));
        let (key, has_room) = ((edge as u32, hasher.finish()), tree.edges.len() + tree.observations.len() < MOST_EDGES);
        self.stepper.work += 100;
        let (count, own) = tree.observations.get(&key).copied().unwrap_or_default();
        let known = [own, tree.edges[edge].shared].into_iter().find(|node| *node > 0);
        if own > 0 || !has_room {
            return known;
        }
        let own = if count + 1 >= OFTEN { tree.add(&self.rollout.reaction.chances, self.stepper) } else { 0 };
        tree.observations.insert(key, (count + 1, own));
        if known.is_none() && tree.edges[edge].visits > 0 {
            tree.edges[edge].shared = tree.add(&self.rollout.reaction.chances, self.stepper);
        }
        known
    }
}
