//! A Markov model over the tree's states, counted from the instances, and its values by value iteration.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::tree::{State, Tree};
use crate::agents::explore::{best_among, best_value};
use crate::interface::{Action, Allowed};
use crate::rows::RowSet;

/// Solving stops when no utility moves by more than this share of the largest.
const PRECISION: f64 = 1e-5;
const MOST_SWEEPS: usize = 200;

/// Where a step led: a state, and the actions that were allowed there. Without guards, none is listed.
pub(super) type Arrival<'a> = (State, &'a [u32]);

/// A cell is a state and an action.
pub(super) struct Values {
    actions: usize,
    discount: f64,
    /// For each cell: how often it was tried, and all that it paid.
    tried: Vec<(f64, f64)>,
    /// How often a cell led to a state or, with guards, to one of the `arrivals`.
    moves: IndexMap<(u32, u32), f64, FxBuildHasher>,
    /// For each cell: its tries and their returns, and then those of its whole subtree.
    pooled: Vec<(f64, f64)>,
    pub q: Vec<f64>,
    utilities: Vec<f64>,
    /// The moments of one state may allow different actions, so each such arrival has a utility of its own.
    /// A row is the state, and then the actions.
    arrivals: RowSet<u32>,
    arrival_utilities: Vec<f64>,
}

impl Values {
    pub fn new(actions: usize, discount: f64) -> Self {
        let (tried, q) = (vec![(0.0, 0.0); actions], vec![0.0; actions]);
        let (moves, pooled, arrivals, arrival_utilities) = Default::default();
        Self { actions, discount, tried, moves, pooled, q, utilities: vec![0.0], arrivals, arrival_utilities }
    }

    pub fn blank(&self) -> Self {
        Self::new(self.actions, self.discount)
    }

    pub fn row(&self, state: State) -> &[f64] {
        &self.q[state * self.actions..][..self.actions]
    }

    pub fn untried(&self, state: State, allowed: Allowed<'_>) -> Option<Action> {
        let tried = &self.tried[state * self.actions..][..self.actions];
        (0..self.actions).find(|action| tried[*action].0 == 0.0 && allowed.has(*action))
    }

    fn utility(&self, (state, allowed): Arrival<'_>) -> f64 {
        match allowed {
            [] => self.utilities[state],
            _ => best_among(self.row(state), allowed.iter().map(|action| *action as Action)),
        }
    }

    /// What a step was worth. There is no next state at a true ending.
    pub fn q_value(&self, reward: f64, next: Option<Arrival<'_>>) -> f64 {
        reward + next.map_or(0.0, |next| self.discount * self.utility(next))
    }

    pub fn count(&mut self, state: State, action: Action, reward: f64, next: Option<Arrival<'_>>) {
        let cell = state * self.actions + action;
        self.tried[cell] = (self.tried[cell].0 + 1.0, self.tried[cell].1 + reward);
        let Some(arrival @ (next, allowed)) = next else { return };
        let mut next = next as u32;
        if !allowed.is_empty() {
            next = self.arrivals.intern(&[&[next], allowed].concat());
            if next as usize == self.arrival_utilities.len() {
                self.arrival_utilities.push(self.utility(arrival));
            }
        }
        *self.moves.entry((cell as u32, next)).or_default() += 1.0;
    }

    /// Forgets the counts. New states start from their parents' utilities.
    pub fn reset(&mut self, tree: &Tree) {
        self.tried.clear();
        self.tried.resize(tree.nodes.len() * self.actions, (0.0, 0.0));
        self.q.resize(self.tried.len(), 0.0);
        self.moves.clear();
        (self.arrivals, self.arrival_utilities) = Default::default();
        for node in &tree.nodes[self.utilities.len()..] {
            self.utilities.push(self.utilities[node.parent]);
        }
    }

    pub fn cost_of_sweep(&self) -> usize {
        self.moves.len() + 4 * self.q.len() + self.arrivals.rows().items()
    }

    pub fn solve(&mut self, tree: &Tree) {
        (0..MOST_SWEEPS).find(|_| self.sweep(tree));
    }

    /// Says whether the values have settled. An action that a state has not tried is worth what it is nearby in the tree.
    pub fn sweep(&mut self, tree: &Tree) -> bool {
        let Self { actions, tried, pooled, q, utilities, arrivals, arrival_utilities, .. } = self;
        pooled.clone_from(tried);
        let onward = if arrival_utilities.is_empty() { &*utilities } else { &*arrival_utilities };
        for (&(cell, next), count) in &self.moves {
            pooled[cell as usize].1 += self.discount * count * onward[next as usize];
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
        for (arrival, known) in arrivals.rows().iter().zip(arrival_utilities) {
            let utility =
                best_among(&q[arrival[0] as State * *actions..], arrival[1..].iter().map(|action| *action as Action));
            change = change.max((utility - std::mem::replace(known, utility)).abs());
            largest = largest.max(utility.abs());
        }
        change <= PRECISION * largest
    }
}
