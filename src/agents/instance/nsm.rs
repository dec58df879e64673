//! Nearest Sequence Memory: McCallum (1994), section 4.
//!
//! Every step is kept in one chain. A record's nearness to the present is the number of (action, observation, reward)
//! triples, counting back, on which their histories agree. For each action, the `k` nearest records that took it vote:
//!
//! ```text
//! Q(a) = the mean of the voters' q;   q_i ← (1 − β) q_i + β (r_i + γ max_a Q(a))   for the last action's voters
//! ```
//!
//! Choices that the paper leaves open:
//! - The history that led to a record's action is matched with the one that ends now. Equation 1, read literally,
//!   would skip the present observation.
//! - A match of length 0 has no vote, ties go to the newest record, and no match reaches into another episode.
//! - With fewer than `k` voters, the mean is over those that there are. With none, Q is 0.
//! - A new record starts at its action's Q, and is updated with the voters.

use std::collections::VecDeque;

use crate::agents::explore::{Explore, best_value, greedy};
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, EXPLORE, Knob};
use crate::agents::{Actor, Agent, Algorithm, Build};
use crate::interface::{Action, Ending, Observation, ObservationId};
use crate::random::Stream;

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: "nsm",
    summary: "Nearest Sequence Memory: remembers steps, and trusts those with the most similar past",
    explanation: "McCallum (1994). It needs no window length, and learns small deterministic tasks in a few thousand steps. \
        It cannot tell noise from structure, so it does poorly with noisy sensors. A step costs time in proportion to `capacity`.",
    knobs: &[
        Knob { name: "k", meaning: "how many neighbours vote for each action", default: Choice::Count(4) },
        Knob {
            name: "learning_rate",
            meaning: "a number, `linear(from, to, steps)` or `exponential(from, to, steps)`",
            default: Choice::Rate(Schedule::Constant(0.9), false),
        },
        Knob {
            name: "capacity",
            meaning: "how many steps it keeps; the oldest goes first",
            default: Choice::Count(1000),
        },
        EXPLORE,
        DISCOUNT,
    ],
    obeys: &[],
    discrete: true,
    build: Build::Learner(|settings, interface| {
        Box::new(Nsm {
            chain: Chain::default(),
            recall: Recall::new(settings.count("k") as usize, interface.actions.len()),
            capacity: settings.count("capacity") as usize,
            learning_rate: settings.rate("learning_rate"),
            explore: settings.explore("explore"),
            discount: settings.discount(interface),
            elected: Vec::new(),
        })
    }),
};

/// How a moment was arrived at.
#[derive(Clone, Copy, Default, PartialEq)]
struct Arrival {
    observation: ObservationId,
    /// `u32::MAX` at the start of an episode.
    action: u32,
    reward: f64,
}

struct Record {
    arrival: Arrival,
    /// What was done next, what that paid, and what it is thought to be worth.
    action: Action,
    reward: f64,
    value: f64,
}

/// Records are numbered from the first ever made.
#[derive(Default)]
struct Chain {
    records: VecDeque<Record>,
    oldest: usize,
}

/// The short-term memory: how near each record is to the present.
struct Recall {
    k: usize,
    now: Arrival,
    action: Action,
    /// One for each record in the chain.
    lengths: VecDeque<u32>,
    /// For each action, the match lengths and numbers of its voters, nearest first.
    voters: Vec<Vec<(u32, usize)>>,
    values: Vec<f64>,
}

impl Recall {
    fn new(k: usize, actions: usize) -> Self {
        Self {
            k,
            now: Arrival::default(),
            action: 0,
            lengths: VecDeque::new(),
            voters: vec![Vec::new(); actions],
            values: vec![0.0; actions],
        }
    }

    fn begin(&mut self, chain: &Chain, observation: ObservationId) {
        self.lengths.clear();
        self.lengths.resize(chain.records.len(), 0);
        self.advance(chain, Arrival { observation, action: u32::MAX, reward: 0.0 });
    }

    fn step(&mut self, chain: &Chain, reward: f64, observation: ObservationId) {
        self.advance(chain, Arrival { observation, action: self.action as u32, reward });
    }

    /// A record's match is one longer than its predecessor's was a step ago, or else 0.
    fn advance(&mut self, chain: &Chain, now: Arrival) {
        self.now = now;
        self.voters.iter_mut().for_each(Vec::clear);
        let mut before = 0;
        for (number, (record, length)) in (chain.oldest..).zip(chain.records.iter().zip(&mut self.lengths)) {
            let matched = if record.arrival == now { before + 1 } else { 0 };
            before = std::mem::replace(length, matched);
            if matched > 0 {
                let voters = &mut self.voters[record.action];
                let place = voters.partition_point(|(nearer, _)| *nearer > matched);
                if place < self.k {
                    voters.truncate(self.k - 1);
                    voters.insert(place, (matched, number));
                }
            }
        }
        self.count_votes(chain);
    }

    fn count_votes(&mut self, chain: &Chain) {
        for (value, voters) in self.values.iter_mut().zip(&self.voters) {
            let total: f64 = voters.iter().map(|(_, number)| chain.records[number - chain.oldest].value).sum();
            *value = total / voters.len().max(1) as f64;
        }
    }
}

struct Nsm {
    chain: Chain,
    recall: Recall,
    capacity: usize,
    learning_rate: Schedule,
    explore: Explore,
    discount: f64,
    /// The records that stand for the action being taken.
    elected: Vec<usize>,
}

impl Nsm {
    fn steps(&self) -> usize {
        self.chain.oldest + self.chain.records.len()
    }

    fn act(&mut self, stream: &mut Stream) -> Action {
        self.recall.action = self.explore.choose(&self.recall.values, None, self.steps() as u64, stream);
        self.recall.action
    }

    fn record(&mut self, reward: f64) {
        let Recall { now: arrival, action, .. } = self.recall;
        self.elected.clear();
        self.elected.extend(self.recall.voters[action].iter().map(|(_, number)| *number));
        self.elected.push(self.steps());
        self.chain.records.push_back(Record { arrival, action, reward, value: self.recall.values[action] });
        self.recall.lengths.push_back(0);
        if self.chain.records.len() > self.capacity {
            self.chain.records.pop_front();
            self.recall.lengths.pop_front();
            self.chain.oldest += 1;
        }
    }

    fn learn(&mut self, utility: f64) {
        let (rate, oldest) = (self.learning_rate.at(self.steps() as u64, || 1), self.chain.oldest);
        for kept in self.elected.iter().filter_map(|number| number.checked_sub(oldest)) {
            let record = &mut self.chain.records[kept];
            record.value += rate * (record.reward + self.discount * utility - record.value);
        }
    }
}

impl Actor for Nsm {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        self.recall.begin(&self.chain, observation.id());
        self.act(stream)
    }

    fn step(&mut self, reward: f64, ending: Ending, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        self.record(reward);
        if ending == Ending::Terminal {
            self.learn(0.0);
            return 0;
        }
        self.recall.step(&self.chain, reward, observation.id());
        self.learn(best_value(&self.recall.values));
        self.recall.count_votes(&self.chain);
        self.act(stream)
    }
}

impl Agent for Nsm {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Frozen { chain: &self.chain, recall: Recall::new(self.recall.k, self.recall.values.len()) })
    }
}

struct Frozen<'a> {
    chain: &'a Chain,
    recall: Recall,
}

impl Actor for Frozen<'_> {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        self.recall.begin(self.chain, observation.id());
        self.recall.action = greedy(&self.recall.values, stream);
        self.recall.action
    }

    fn step(&mut self, reward: f64, ending: Ending, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        if ending == Ending::Continues {
            self.recall.step(self.chain, reward, observation.id());
            self.recall.action = greedy(&self.recall.values, stream);
        }
        self.recall.action
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Purpose;

    /// Equation 1, counted afresh for every record.
    fn match_length(chain: &Chain, record: usize, history: &[Arrival]) -> u32 {
        let records = chain.records.range(..=record).rev();
        records.zip(history.iter().rev()).take_while(|(record, arrival)| record.arrival == **arrival).count() as u32
    }

    #[test]
    fn the_voters_are_the_nearest_records_by_brute_force() {
        let mut stream = Stream::new(0, Purpose::Search);
        let mut episode = || -> Vec<Arrival> {
            let arrival = |step| Arrival {
                observation: stream.below(2) as u32,
                action: if step == 0 { u32::MAX } else { stream.below(2) as u32 },
                reward: 0.0,
            };
            (0..12).map(arrival).collect()
        };
        let mut chain = Chain::default();
        for (step, arrival) in (0..30).flat_map(|_| episode()).enumerate() {
            chain.records.push_back(Record { arrival, action: step % 5 % 2, reward: 0.0, value: step as f64 });
        }
        let (history, mut recall) = (episode(), Recall::new(3, 2));
        recall.begin(&chain, history[0].observation);
        for now in 1..history.len() {
            recall.advance(&chain, history[now]);
            for action in 0..2 {
                let took_it = (0..chain.records.len()).filter(|record| chain.records[*record].action == action);
                let mut nearest: Vec<_> =
                    took_it.map(|record| (match_length(&chain, record, &history[..=now]), record)).collect();
                nearest.sort_by(|a, b| b.cmp(a));
                assert_eq!(recall.voters[action], nearest[..3]);
                assert_eq!(
                    recall.values[action],
                    nearest[..3].iter().map(|(_, record)| *record as f64).sum::<f64>() / 3.0
                );
            }
        }
    }
}
