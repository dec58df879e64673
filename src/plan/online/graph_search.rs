//! Searches ahead from one belief, in a graph where equal beliefs are one node.
//!
//! As in HSVI (Smith and Simmons, 2004), each trial takes the action with the highest upper value, and an observation by
//! the doubt that it leaves. Our upper and lower values are not bounds but a learned estimate, give or take its error.

use std::ops::Range;

use super::self_play::LearnedValue;
use super::space::{BeliefId, BeliefSpace, Choice, Expansion, Feature, MOST_BYTES};
use super::{Advice, Allowance};
use crate::random::{Stream, pick_weighted};

/// How many observations are sampled at the root, after one step, and deeper.
const SAMPLES: [usize; 3] = [48, 12, 6];
/// An action is taken once no other can be better by this share of the first doubt.
const SETTLED: f64 = 0.01;
/// A trial goes on past a leaf while that has this share of the root's doubt.
const DEEPENING: f64 = 0.5;
/// An estimate is trusted to within this many errors of a backup.
const ERRORS: f64 = 3.0;

#[derive(Clone, Copy, Default)]
struct Values {
    lower: f64,
    estimate: f64,
    upper: f64,
}

impl Values {
    fn doubt(self) -> f64 {
        self.upper - self.lower
    }

    fn merge(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            lower: combine(self.lower, other.lower),
            estimate: combine(self.estimate, other.estimate),
            upper: combine(self.upper, other.upper),
        }
    }
}

struct Node {
    values: Values,
    /// `None` for a leaf.
    choices: Option<Range<usize>>,
    last_trial: u64,
}

pub(super) struct GraphSearch<'s, S> {
    space: &'s mut S,
    /// Without one, a leaf is taken to be worth its upper bound.
    learned: Option<&'s LearnedValue>,
    discount: f64,
    nodes: Vec<Node>,
    expansion: Expansion,
    features: Vec<Feature>,
    work: u64,
    stream: Stream,
}

impl<'s, S: BeliefSpace> GraphSearch<'s, S> {
    pub fn new(space: &'s mut S, learned: Option<&'s LearnedValue>, discount: f64) -> Self {
        let (nodes, expansion, features, work) = Default::default();
        Self { space, learned, discount, nodes, expansion, features, work, stream: Stream::seeded(0) }
    }

    /// Searches until the best action is plain.
    pub fn advise(mut self, root: BeliefId, allowance: Allowance) -> Advice {
        self.search(root, allowance, |this, tolerance| {
            let values = Vec::from_iter(this.choices(root).iter().map(|choice| this.values_of(root, choice)));
            let Some(best) = (0..values.len()).max_by(|a, b| values[*a].lower.total_cmp(&values[*b].lower)) else {
                return true;
            };
            (0..values.len()).all(|other| other == best || values[other].upper <= values[best].lower + tolerance)
        });
        let best = Advice::best_of(
            self.choices(root).iter().map(|choice| (choice.action, self.values_of(root, choice).estimate)).collect(),
        );
        let once = |choice: &Choice| {
            let ahead = self
                .expansion
                .branches_of(choice)
                .iter()
                .map(|(next, p)| p * self.nodes[*next as usize].values.estimate);
            (choice.action, choice.reward + self.discount * ahead.sum::<f64>())
        };
        Advice { values: self.choices(root).iter().map(once).collect(), ..best }
    }

    /// Whether the search leaves next to no doubt of the belief's value.
    pub fn solves(mut self, root: BeliefId, allowance: Allowance) -> bool {
        self.search(root, allowance, |this, tolerance| this.nodes[root as usize].values.doubt() <= SETTLED * tolerance)
    }

    fn search(&mut self, root: BeliefId, allowance: Allowance, is_done: impl Fn(&Self, f64) -> bool) -> bool {
        let begun = self.space.work();
        self.add_leaves();
        let tolerance = SETTLED * self.nodes[root as usize].values.doubt();
        self.expand(root, 0);
        let (mut path, mut trial) = (Vec::new(), 0);
        while !is_done(self, tolerance) {
            let bytes = self.space.bytes() + 64 * self.nodes.len() + 32 * self.expansion.branches.len();
            if allowance.is_spent(trial, self.work + self.space.work() - begun) || bytes > MOST_BYTES {
                return false;
            }
            trial += 1;
            self.descend(root, trial, &mut path);
            path.drain(..).rev().for_each(|belief| self.back_up(belief));
        }
        true
    }

    fn descend(&mut self, root: BeliefId, trial: u64, path: &mut Vec<BeliefId>) {
        let (mut belief, mut weight, first_doubt) = (root, 1.0, self.nodes[root as usize].values.doubt());
        while std::mem::replace(&mut self.nodes[belief as usize].last_trial, trial) != trial {
            let is_leaf = self.nodes[belief as usize].choices.is_none();
            if is_leaf {
                self.expand(belief, path.len());
            }
            path.push(belief);
            if is_leaf && weight * self.nodes[belief as usize].values.doubt() < DEEPENING * first_doubt {
                return;
            }
            let point = self.stream.unit();
            let uppers = self.choices(belief).iter().map(|choice| (choice, self.values_of(belief, choice).upper));
            let Some((choice, _)) = uppers.reduce(|best, other| if other.1 > best.1 { other } else { best }) else {
                return;
            };
            let branches = self.expansion.branches_of(choice);
            let doubts = || {
                branches
                    .iter()
                    .map(|(next, p)| if *next == belief { 0.0 } else { p * self.nodes[*next as usize].values.doubt() })
            };
            let total: f64 = doubts().sum();
            if total <= 0.0 {
                return;
            }
            belief = branches[pick_weighted(doubts(), point * total)].0;
            weight *= self.discount;
        }
    }

    fn expand(&mut self, belief: BeliefId, depth: usize) {
        let first = self.expansion.choices.len();
        self.space.expand(belief, SAMPLES[depth.min(2)], &mut self.expansion, &mut self.stream);
        self.nodes[belief as usize].choices = Some(first..self.expansion.choices.len());
        self.add_leaves();
        self.back_up(belief);
    }

    fn add_leaves(&mut self) {
        for belief in self.nodes.len() as BeliefId..self.space.beliefs() as BeliefId {
            let [least, most] = self.space.bounds(belief).unwrap_or([f64::MIN, f64::MAX]);
            let values = match self.learned {
                Some(learned) => {
                    let [estimate, error] = learned.at(self.space, belief, &mut self.features, &mut self.work);
                    let error = ERRORS * error;
                    Values { lower: least.max(estimate - error), estimate, upper: most.min(estimate + error) }
                }
                None => Values { lower: least, estimate: most, upper: most },
            };
            self.nodes.push(Node { values, choices: None, last_trial: 0 });
        }
    }

    fn choices(&self, belief: BeliefId) -> &[Choice] {
        &self.expansion.choices[self.nodes[belief as usize].choices.clone().unwrap_or_default()]
    }

    /// Where an action may leave the belief as it is, its value is that of taking it until the belief changes.
    fn values_of(&self, belief: BeliefId, choice: &Choice) -> Values {
        let (mut sum, mut staying) = (Values::default(), 0.0);
        for &(next, probability) in self.expansion.branches_of(choice) {
            match next == belief {
                true => staying += probability,
                false => sum = sum.merge(self.nodes[next as usize].values, |sum, value| sum + probability * value),
            }
        }
        let repeats = 1.0 / (1.0 - self.discount * staying.min(1.0));
        sum.merge(sum, |ahead, _| (choice.reward + self.discount * ahead) * repeats)
    }

    fn back_up(&mut self, belief: BeliefId) {
        let choices = self.choices(belief);
        let best = choices.iter().map(|choice| self.values_of(belief, choice)).reduce(|a, b| a.merge(b, f64::max));
        self.work += 2 * choices.iter().map(|choice| 6 + 3 * choice.branches.len() as u64).sum::<u64>();
        self.nodes[belief as usize].values = best.unwrap_or_default();
    }
}
