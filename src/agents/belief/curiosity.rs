//! Heads for the action whose outcome the model is least sure of.
//!
//! After `n` tries of an action in a state, one more teaches about `1 / n`, and twice that if its result varies.
//! A state is worth the most that can be learned from it, discounted by distance. The tries are counted as they happen,
//! and the values follow a few at a time.

use crate::agents::explore::{best_value, greedy};
use crate::fit::{Belief, Counts};
use crate::interface::Action;
use crate::plan::Pomdp;
use crate::random::Stream;

/// A lesson that is one step further off is worth this much less, whatever the task's discount.
const DISCOUNT: f64 = 0.9;

/// How many states have their values brought up to date at each step.
const SWEPT: usize = 12;

#[derive(Default)]
pub(super) struct Curiosity {
    actions: usize,
    rows: Vec<Row>,
    values: Vec<f64>,
    next_swept: usize,
    choices: Vec<f64>,
    errand: Option<Errand>,
}

/// A row to go and try, however far off it is.
struct Errand {
    row: usize,
    /// For each state, the discounted chance of getting there.
    nearness: Vec<f64>,
    steps_left: usize,
}

struct Row {
    tries: f64,
    interest: f64,
    /// The other states that it leads to, each with its discounted chance of being the next. An ending starts afresh.
    onward: Vec<(usize, f64)>,
}

impl Row {
    fn lesson(&self) -> f64 {
        self.interest / (self.tries + 0.05)
    }

    fn later(&self, values: &[f64]) -> f64 {
        self.onward.iter().map(|(next, chance)| chance * values[*next]).sum()
    }
}

impl Curiosity {
    pub fn new(learned: &Pomdp, counts: &Counts) -> Self {
        let (states, actions) = (counts.states(), counts.actions);
        let row = |number: usize| {
            let (state, action) = (number / actions, number % actions);
            let mut onward = Vec::new();
            for outcome in learned.outcomes(state, action) {
                match outcome.next as usize {
                    next if next < states => onward.push((next, outcome.probability)),
                    _ => onward.extend(
                        learned
                            .start
                            .iter()
                            .map(|first| (first.next as usize, outcome.probability * first.probability)),
                    ),
                }
            }
            let stays: f64 = onward.iter().filter(|(next, _)| *next == state).map(|(_, chance)| chance).sum();
            onward.retain(|(next, _)| *next != state && *next < states);
            onward.iter_mut().for_each(|(_, chance)| *chance *= DISCOUNT / (1.0 - DISCOUNT * stays));
            let sights = learned
                .outcomes(state, action)
                .iter()
                .map(|outcome| learned.emissions[outcome.emission as usize].len());
            let interest = if sights.sum::<usize>() > 1 { 2.0 } else { 1.0 };
            Row { tries: counts.tries(state as u32, action as u32), interest, onward }
        };
        let rows = (0..states * actions).map(row).collect();
        let mut curiosity = Self { actions, rows, values: vec![0.0; states], ..Self::default() };
        curiosity.sweep(20 * states);
        curiosity
    }

    pub fn tried(&mut self, belief: &Belief, action: Action) {
        for (row, chance) in belief.states().map(|(state, chance)| (state * self.actions + action, chance)) {
            self.rows[row].tries += chance;
            self.errand.take_if(|errand| errand.row == row && chance > 0.3);
        }
    }

    /// Goes from one row to another, each drawn in proportion to what it can teach. So it reaches them by ever new
    /// routes, which is how a link between distant events comes to light.
    pub fn roam(&mut self, belief: &Belief, stream: &mut Stream) -> Action {
        let mut errand = self.errand.take().filter(|errand| errand.steps_left > 0).unwrap_or_else(|| self.draw(stream));
        let worth = |row: usize| if row == errand.row { 1.0 } else { self.rows[row].later(&errand.nearness) };
        let in_belief =
            |action| belief.states().map(|(state, p)| p * worth(state * self.actions + action)).sum::<f64>();
        self.choices.clear();
        self.choices.extend((0..self.actions).map(in_belief));
        errand.steps_left -= 1;
        self.errand = Some(errand).filter(|_| best_value(&self.choices) > 0.0);
        greedy(&self.choices, stream)
    }

    fn draw(&self, stream: &mut Stream) -> Errand {
        let lessons = self.rows.iter().map(Row::lesson);
        let row = stream.weighted(lessons.clone(), lessons.sum());
        let mut nearness = vec![0.0; self.values.len()];
        nearness[row / self.actions] = 1.0;
        // Sweeps in both directions follow a corridor in one go, whichever way it is numbered.
        for state in (0..3).flat_map(|_| (0..self.values.len()).chain((0..self.values.len()).rev())) {
            let rows = self.rows[state * self.actions..][..self.actions].iter();
            nearness[state] = rows.map(|row| row.later(&nearness)).fold(nearness[state], f64::max);
        }
        Errand { row, nearness, steps_left: 10 + 2 * self.values.len() }
    }

    pub fn action(&mut self, belief: &Belief, stream: &mut Stream) -> Action {
        self.sweep(SWEPT);
        let mut choices = std::mem::take(&mut self.choices);
        let worth = |action| belief.states().map(|(state, chance)| chance * self.worth(state, action)).sum::<f64>();
        choices.clear();
        choices.extend((0..self.actions).map(worth));
        self.choices = choices;
        greedy(&self.choices, stream)
    }

    fn worth(&self, state: usize, action: Action) -> f64 {
        let row = &self.rows[state * self.actions + action];
        row.later(&self.values).max(row.lesson())
    }

    fn sweep(&mut self, count: usize) {
        for _ in 0..count {
            let state = self.next_swept;
            self.values[state] = (0..self.actions).map(|action| self.worth(state, action)).fold(0.0, f64::max);
            self.next_swept = (state + 1) % self.values.len();
        }
    }
}
