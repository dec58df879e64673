//! A Markov model over the tree's states, counted from the instances, and its values by value iteration.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::tree::{State, Tree};
use crate::agents::explore::best_value;
use crate::interface::Action;

/// Solving stops when no utility moves by more than this share of the largest.
const PRECISION: f64 = 1e-5;
const MOST_SWEEPS: usize = 200;

/// A cell is a state and an action.
pub(super) struct Values {
    actions: usize,
    discount: f64,
    /// For each cell: how often it was tried, and all that it paid.
    tried: Vec<(f64, f64)>,
    /// How often a cell led to a state.
    moves: IndexMap<(u32, u32), f64, FxBuildHasher>,
    /// For each cell: its tries and their returns, and then those of its whole subtree.
    pooled: Vec<(f64, f64)>,
    pub q: Vec<f64>,
    utilities: Vec<f64>,
}

impl Values {
    pub fn new(actions: usize, discount: f64) -> Self {
        let (tried, q) = (vec![(0.0, 0.0); actions], vec![0.0; actions]);
        Self { actions, discount, tried, moves: IndexMap::default(), pooled: Vec::new(), q, utilities: vec![0.0] }
    }

    pub fn blank(&self) -> Self {
        Self::new(self.actions, self.discount)
    }

    pub fn row(&self, state: State) -> &[f64] {
        &self.q[state * self.actions..][..self.actions]
    }

    pub fn untried(&self, state: State) -> Option<Action> {
        self.tried[state * self.actions..][..self.actions].iter().position(|(tries, _)| *tries == 0.0)
    }

    /// What a step was worth. There is no next state at a true ending.
    pub fn q_value(&self, reward: f64, next: Option<State>) -> f64 {
        reward + next.map_or(0.0, |next| self.discount * self.utilities[next])
    }

    pub fn count(&mut self, state: State, action: Action, reward: f64, next: Option<State>) {
        let cell = state * self.actions + action;
        self.tried[cell] = (self.tried[cell].0 + 1.0, self.tried[cell].1 + reward);
        if let Some(next) = next {
            *self.moves.entry((cell as u32, next as u32)).or_default() += 1.0;
        }
    }

    /// Forgets the counts. New states start from their parents' utilities.
    pub fn reset(&mut self, tree: &Tree) {
        self.tried.clear();
        self.tried.resize(tree.nodes.len() * self.actions, (0.0, 0.0));
        self.q.resize(self.tried.len(), 0.0);
        self.moves.clear();
        for node in &tree.nodes[self.utilities.len()..] {
            self.utilities.push(self.utilities[node.parent]);
        }
    }

    pub fn cost_of_sweep(&self) -> usize {
        self.moves.len() + 4 * self.q.len()
    }

    pub fn solve(&mut self, tree: &Tree) {
        (0..MOST_SWEEPS).find(|_| self.sweep(tree));
    }

    /// Says whether the values have settled. An action that a state has not tried is worth what it is nearby in the tree.
    pub fn sweep(&mut self, tree: &Tree) -> bool {
        let Self { actions, tried, pooled, q, utilities, .. } = self;
        pooled.clone_from(tried);
        for (&(cell, next), count) in &self.moves {
            pooled[cell as usize].1 += self.discount * count * utilities[next as usize];
        }
        for (state, node) in tree.nodes.iter().enumerate().rev() {
            for (cell, above) in (state * *actions..).zip(node.parent * *actions..).take(*actions) {
                let (tries, total) = pooled[cell];
                q[cell] = total / tries.max(1.0);
                if state > 0 {
                    pooled[above] = (pooled[above].0 + tries, pooled[above].1 + total);
                }
            }
        }
        let (mut change, mut largest) = (0f64, 0f64);
        for (state, node) in tree.nodes.iter().enumerate() {
            for (cell, above) in (state * *actions..).zip(node.parent * *actions..).take(*actions) {
                if pooled[cell].0 == 0.0 {
                    q[cell] = q[above];
                }
            }
            let utility = best_value(&q[state * *actions..][..*actions]);
            change = change.max((utility - std::mem::replace(&mut utilities[state], utility)).abs());
            largest = largest.max(utility.abs());
        }
        change <= PRECISION * largest
    }
}
