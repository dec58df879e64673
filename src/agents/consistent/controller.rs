//! The controller: one-step Q-learning over internal states, several of which may stand for one situation.

use super::{Experience, State};
use crate::agents::Settings;
use crate::agents::explore::{Explore, best_allowed, best_value};
use crate::agents::schedule::Schedule;
use crate::agents::value_table::ValueTable;
use crate::interface::{Action, Allowed, Interface, Reading};
use crate::random::Stream;

/// What the buffered states learn from.
#[derive(Clone, Copy)]
pub(super) enum Error {
    Own,
    /// The lion's error.
    Signed,
    /// The same, unless it is negative: a lion that overestimates is suppressed, which says nothing against the others.
    Shared,
}

#[derive(Clone)]
pub(super) struct Controller {
    actions: Vec<Action>,
    /// Which of them the present observation allows.
    mask: Vec<Reading>,
    pub table: ValueTable,
    learning_rate: Schedule,
    explore: Explore,
    pub discount: f64,
    pub error: Error,
    steps: u64,
    /// For each state, the values that were last backed up from it.
    dependents: Vec<Vec<usize>>,
    supports: Vec<Option<State>>,
    /// For each action, its best value in the buffer.
    pooled: Vec<f64>,
}

impl Controller {
    pub fn new(actions: Vec<Action>, learning_rate: Schedule, settings: &Settings, interface: &Interface) -> Self {
        Self {
            table: ValueTable::new(actions.len(), 0.0),
            pooled: vec![0.0; actions.len()],
            actions,
            mask: Vec::new(),
            learning_rate,
            explore: settings.explore("explore"),
            discount: settings.discount(interface),
            error: Error::Own,
            steps: 0,
            dependents: Vec::new(),
            supports: Vec::new(),
        }
    }

    pub fn action(&self, choice: usize) -> Action {
        self.actions[choice]
    }

    pub fn choice(&self, action: Action) -> Option<usize> {
        self.actions.iter().position(|own| *own == action)
    }

    pub fn values(&self, state: State) -> &[f64] {
        self.table.row(state)
    }

    pub fn values_mut(&mut self, state: State) -> &mut [f64] {
        let first = self.table.admit(state);
        &mut self.table.values[first..][..self.actions.len()]
    }

    /// Is told at each observation what that allows.
    pub fn allow(&mut self, allowed: Allowed<'_>) {
        allowed.restrict(&self.actions, &mut self.mask);
    }

    /// Guards may leave only perceptual actions.
    pub fn can_act(&self) -> bool {
        !Allowed(&self.mask).is_none()
    }

    /// By the actions that are allowed now, and 0 if none is.
    pub fn utility(&self, state: State) -> f64 {
        if self.can_act() { best_allowed(self.values(state), Allowed(&self.mask)) } else { 0.0 }
    }

    /// The buffered state with the highest utility, and that utility.
    pub fn best(&self, buffer: &[State]) -> (State, f64) {
        let state = highest(buffer, |state| self.utility(state));
        (state, self.utility(state))
    }

    /// Picks an action by its best value in the buffer. The lion is the state that gives it that value.
    pub fn choose(&mut self, buffer: &[State], explores: bool, stream: &mut Stream) -> (State, usize) {
        for (choice, pooled) in self.pooled.iter_mut().enumerate() {
            *pooled = buffer.iter().map(|state| self.table.row(*state)[choice]).fold(f64::NEG_INFINITY, f64::max);
        }
        let explore = if explores { &self.explore } else { &Explore::Greedy };
        let choice = explore.choose(&self.pooled, Allowed(&self.mask), None, self.steps, stream);
        (highest(buffer, |state| self.values(state)[choice]), choice)
    }

    pub fn learn(&mut self, &Experience { ref buffer, lion, choice, target, next, .. }: &Experience) {
        let cell = self.table.admit(lion) + choice;
        let shared = match self.error {
            Error::Own => None,
            Error::Signed => Some(target - self.table.values[cell]),
            Error::Shared => Some((target - self.table.values[cell]).max(0.0)),
        };
        for &state in buffer {
            let cell = self.table.admit(state) + choice;
            let error = shared.unwrap_or(target - self.table.values[cell]);
            self.table.values[cell] += self.table.rate(cell, &self.learning_rate, self.steps) * error;
        }
        self.steps += 1;
        self.supports.resize(self.table.values.len(), None);
        if let Some(next) = next.filter(|_| self.supports[cell] != next) {
            self.dependents.resize(self.dependents.len().max(next as usize + 1), Vec::new());
            // Where successors vary, a value is listed under each of them, but only once.
            if !self.dependents[next as usize].contains(&cell) {
                self.dependents[next as usize].push(cell);
            }
        }
        self.supports[cell] = next;
    }

    /// Zeroes a state's values, and every value that rests on them. Left as they were, those would look like overestimates.
    pub fn retract(&mut self, state: State) {
        self.values_mut(state).fill(0.0);
        let mut fallen = vec![state];
        while let Some(support) = fallen.pop() {
            for cell in self.dependents.get_mut(support as usize).map(std::mem::take).unwrap_or_default() {
                let dependent = (cell / self.actions.len()) as State;
                let before = best_value(self.values(dependent));
                (self.table.values[cell], self.supports[cell]) = (0.0, None);
                fallen.extend((best_value(self.values(dependent)) < before).then_some(dependent));
            }
        }
    }
}

/// The first of those with the highest measure.
fn highest(buffer: &[State], measure: impl Fn(State) -> f64) -> State {
    buffer
        .iter()
        .copied()
        .reduce(|best, state| if measure(state) > measure(best) { state } else { best })
        .unwrap_or_default()
}
