//! Why an agent chose its action, for a terminal.

use indexmap::IndexSet;

use crate::agents::{Arrival, Buffered, Deliberation, Neighbour, Vote};
use crate::diagnostic::rounded;
use crate::interface::{Interface, ObservationId};

/// An observation that is longer than this, in words, goes by a number.
const LONGEST_NAME: usize = 12;

/// Short names for observations, such as `o3`.
pub(crate) struct Names<'a> {
    pub(super) interface: &'a Interface,
    /// The agent's observations in words, by their numbers.
    observations: Vec<String>,
    numbered: IndexSet<String>,
    explained: usize,
}

impl<'a> Names<'a> {
    pub fn new(interface: &'a Interface, observations: Vec<String>) -> Self {
        Self { interface, observations, numbered: IndexSet::new(), explained: 0 }
    }

    pub(super) fn in_words(&self, observation: ObservationId) -> Option<&str> {
        self.observations.get(observation as usize).map(String::as_str)
    }

    pub(super) fn short(&mut self, words: &str) -> String {
        if words.chars().count() <= LONGEST_NAME {
            return words.to_owned();
        }
        format!("o{}", self.numbered.insert_full(words.to_owned()).0 + 1)
    }

    pub(super) fn of(&mut self, observation: ObservationId) -> String {
        self.in_words(observation).map(str::to_owned).map_or("new".to_owned(), |words| self.short(&words))
    }

    /// A line for each number that has not been explained yet.
    pub(super) fn key(&mut self) -> String {
        let unexplained = (1..).zip(&self.numbered).skip(self.explained);
        let lines = unexplained.map(|(number, words)| format!("o{number} is {words}\n")).collect();
        self.explained = self.numbered.len();
        lines
    }

    pub(super) fn step(&self, action: usize, reward: f64) -> String {
        let paid = if reward == 0.0 { String::new() } else { format!(" ({})", rounded(reward, 3)) };
        format!("{}{paid}", self.interface.actions[action].name)
    }

    pub fn explain(&mut self, deliberation: &Deliberation) -> String {
        let lines: String = match deliberation {
            Deliberation::Votes(votes) => votes.iter().map(|vote| self.vote(vote)).collect(),
            Deliberation::Buffer(inputs) => inputs.iter().map(|input| self.buffered(input)).collect(),
        };
        self.key() + &lines
    }

    fn vote(&mut self, Vote { action, value, neighbours }: &Vote) -> String {
        let lines: String = neighbours.iter().map(|neighbour| self.neighbour(neighbour)).collect();
        let voters = if lines.is_empty() { ", with no votes" } else { "" };
        format!("{} is worth {}{voters}\n{lines}", self.interface.actions[*action].name, rounded(*value, 3))
    }

    /// Shows the part of its history that matches, or at least its own percept.
    fn neighbour(&mut self, Neighbour { nearness, value, history, .. }: &Neighbour) -> String {
        let moment = |Arrival { after, observation }: &Arrival| {
            let step = after.map_or("start".to_owned(), |(action, reward)| self.step(action, reward));
            format!("{step} → {}", self.of(*observation))
        };
        let matched: Vec<String> = history.iter().take((*nearness as usize).max(1)).rev().map(moment).collect();
        let more = if *nearness as usize > matched.len() && !matched.is_empty() { "…, " } else { "" };
        let line = format!(
            "  votes {:<8} match {:<5} {more}{}",
            rounded(*value, 3),
            rounded(*nearness, 3),
            matched.join(", ")
        );
        format!("{}\n", line.trim_end())
    }

    fn buffered(&mut self, input: &Buffered) -> String {
        format!("buffer {}: {}\n", self.of(input.input), self.standing(input).join(", "))
    }

    /// What a buffered input favours, and what became of it.
    pub(super) fn standing(&self, Buffered { best, is_lion, is_suppressed, .. }: &Buffered) -> Vec<String> {
        let best = best.map_or("favours no action".to_owned(), |(action, value)| {
            format!("{} is worth {}", self.interface.actions[action].name, rounded(value, 3))
        });
        let marks =
            [(*is_suppressed, "suppressed lately"), (*is_lion, "the lion")].into_iter().filter(|(holds, _)| *holds);
        [best].into_iter().chain(marks.map(|(_, mark)| mark.to_owned())).collect()
    }
}
