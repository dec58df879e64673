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
//! - Equation 1: no match reaches into discarded records. Where rewards are hidden, they are left out of the triples.
//! - Equation 2: ties go to the newest record.
//! - Equation 4: ties are broken at random, and Q is counted again after the update of equation 6.
//! - Equation 6: each voter uses the reward that it was paid itself.
//!
//! Departures, which `paper = true` undoes:
//! - The history that led to a record's action is matched with the one that ends now, and not a step ago (`query`).
//! - No match reaches into another episode, and U is 0 at a true ending (`chain`).
//! - Of the records with a match of length 0, only those that show the present observation may vote (`reading`).
//! - With fewer than `k` voters the mean is over those that there are, and with none Q is 0 (`reading`).
//! - A new record starts at its action's Q, and is updated with the voters (`reading`).

mod graded;
mod index;
mod scan;
mod search;
#[cfg(test)]
mod tests;
mod trie;

use std::borrow::Cow;
use std::collections::VecDeque;

use self::graded::Graded;
use self::index::Index;
use self::scan::{Exact, Scan};
use self::search::{LastStep, Parameters, Search, Triple};
use crate::agents::explore::{best_allowed, greedy};
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, EXPLORE, Hyperparameter, Paper};
use crate::agents::{Actor, Agent, Algorithm, Build, Decision, Deliberation, Neighbour, Requirements, Settings, Vote};
use crate::interface::{Action, Allowed, Ending, Interface, Observation, Reading, Values};
use crate::random::Stream;
use crate::stored::{Restored, Stored, require};

/// The index counts in 32 bits.
const MOST_RECORDS: usize = 100_000_000;
/// How many moments of a neighbour's history a person is shown.
const HISTORY_SHOWN: usize = 6;

const PAPER: Paper = Paper {
    sets: &[
        (
            "query",
            "previous",
            "Equation 1 compares the triples before two records. The query is the newest record, so the present percept is left out. Section 3 reads as if it counted: for that, add `query = present`.",
        ),
        (
            "reading",
            "literal",
            "Equation 2 lets any record vote, equation 3 divides by `k`, and equation 6 changes only the voters.",
        ),
        ("chain", "single", "Section 3 keeps a single chain, and equations 5 and 6 know no ending."),
        ("metric", "exact", "Section 6 only proposes a graded match."),
        ("k", "4", "As in the mazes and the cups. Docking used 8."),
        ("learning_rate", "0.9", "As in the mazes and the cups. Docking used 0.2."),
        ("discount", "0.9", "As in all three tasks."),
        ("capacity", "1000", "As in all three tasks."),
    ],
    leaves_open: &[
        "The exploration probability.",
        "Which of two equally near records votes. We take the newer.",
        "What a new record is worth. We start it at 0.",
        "Whether equation 4 uses the values from before or after the update. We use those from after.",
    ],
};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("nsm"),
    summary: "Nearest Sequence Memory: remembers steps, and trusts those with the most similar past",
    explanation: "McCallum (1994). It needs no window length, and learns small deterministic tasks in a few thousand steps. \
        It cannot tell noise from structure, so it does poorly with noisy sensors; `usm` can. An index keeps a step cheap at any \
        `capacity`. With a graded match, which real-valued sensors get, a step costs time in proportion to `capacity`.",
    hyperparameters: &[
        PAPER.setting(),
        Hyperparameter {
            name: "k",
            meaning: "how many neighbours vote for each action",
            default: Choice::Size(4, [1, 1000]),
        },
        Hyperparameter {
            name: "learning_rate",
            meaning: "a number, `linear(from, to, steps)` or `exponential(from, to, steps)`",
            default: Choice::Rate(Schedule::Constant(0.9), false),
        },
        Hyperparameter {
            name: "capacity",
            meaning: "how many steps it keeps; the oldest goes first",
            default: Choice::Size(1000, [1, MOST_RECORDS]),
        },
        Hyperparameter {
            name: "metric",
            meaning: "how two steps match: `exact`, `graded`, or `auto`, which is graded if a sensor is real-valued",
            default: Choice::Word("auto", &["auto", "exact", "graded"]),
        },
        Hyperparameter {
            name: "leniency",
            meaning: "for a graded match: how alike two percepts are that lie one standard deviation apart, from 0 to 1",
            default: Choice::Fraction(0.25),
        },
        Hyperparameter {
            name: "search",
            meaning: "for an exact match: `index`, or the paper's `scan` of the whole chain; both make the same decisions",
            default: Choice::Word("index", &["index", "scan"]),
        },
        Hyperparameter {
            name: "reading",
            meaning: "`practical`, or `literal`: records that show another observation vote too, the sum is divided by `k`, and a new record starts at 0",
            default: Choice::Word("practical", &["practical", "literal"]),
        },
        Hyperparameter {
            name: "query",
            meaning: "the history that records are matched with ends at the `present` percept, or at the `previous` one, as equation 1 is printed; that one always scans",
            default: Choice::Word("present", &["present", "previous"]),
        },
        Hyperparameter {
            name: "chain",
            meaning: "`episodes` keeps them apart; in a `single` chain an ending leads on to the next start, for matches and for values; that one always scans",
            default: Choice::Word("episodes", &["episodes", "single"]),
        },
        EXPLORE,
        DISCOUNT,
    ],
    directives: &[],
    requirements: Requirements::NONE,
    build: Build::Learner(build),
};

fn build(settings: &Settings, interface: &Interface) -> Box<dyn Agent> {
    let parameters = Parameters {
        actions: interface.actions.len(),
        k: settings.size("k"),
        capacity: settings.size("capacity"),
        literal: settings.word("reading") == "literal",
        lags: settings.word("query") == "previous",
        joins_episodes: settings.word("chain") == "single",
        sees_rewards: interface.sees_rewards(),
        learning_rate: settings.rate("learning_rate"),
        explore: settings.explore("explore"),
        discount: settings.discount(interface),
    };
    let has_reals = interface.sensors.iter().any(|sensor| sensor.values == Values::Reals);
    let scans = settings.word("search") == "scan" || parameters.lags || parameters.joins_episodes;
    match (settings.word("metric"), has_reals, scans) {
        ("graded", ..) | ("auto", true, _) => {
            Box::new(Nsm::new(Scan::new(Graded::new(interface, settings.real("leniency")), parameters), parameters))
        }
        (.., true) => Box::new(Nsm::new(Scan::new(Exact::default(), parameters), parameters)),
        _ => Box::new(Nsm::new(Index::new(parameters), parameters)),
    }
}

/// What each record's action paid, and what it is thought to be worth.
#[derive(Default)]
struct Chain {
    rewards: VecDeque<f64>,
    values: VecDeque<f64>,
    oldest: usize,
}

/// The vote at the present moment.
#[derive(Default)]
struct Neighbours<R> {
    state: R,
    voters: Vec<Vec<usize>>,
    values: Vec<f64>,
    action: Action,
    /// In a single chain, the step that ended the last episode.
    last_ending: LastStep,
}

impl<R: Default> Neighbours<R> {
    fn new(actions: usize) -> Self {
        Self {
            state: R::default(),
            voters: vec![Vec::new(); actions],
            values: vec![0.0; actions],
            action: 0,
            last_ending: None,
        }
    }

    /// Equation 3.
    fn count(&mut self, chain: &Chain, parameters: &Parameters) {
        for (value, voters) in self.values.iter_mut().zip(&self.voters) {
            let total: f64 = voters.iter().map(|number| chain.values[number - chain.oldest]).sum();
            *value = total / if parameters.literal { parameters.k } else { voters.len().max(1) } as f64;
        }
    }
}

/// The long-term memory.
struct Memory<S> {
    search: S,
    chain: Chain,
    parameters: Parameters,
}

impl<S: Search> Memory<S> {
    fn look_up(
        &self,
        neighbours: &mut Neighbours<S::MatchState>,
        last_step: LastStep,
        observation: &mut Observation<'_>,
    ) {
        let last_step =
            last_step.map(|(action, reward)| (action, if self.parameters.sees_rewards { reward } else { 0.0 }));
        self.search.find_neighbours(&mut neighbours.state, last_step, observation, &mut neighbours.voters);
        neighbours.count(&self.chain, &self.parameters);
    }
}

struct Nsm<S: Search> {
    memory: Memory<S>,
    neighbours: Neighbours<S::MatchState>,
    /// The records that stand for the action being taken.
    last_voters: Vec<usize>,
}

impl<S: Search> Nsm<S> {
    fn new(search: S, parameters: Parameters) -> Self {
        let memory = Memory { search, chain: Chain::default(), parameters };
        Self { memory, neighbours: Neighbours::new(parameters.actions), last_voters: Vec::new() }
    }

    fn steps(&self) -> usize {
        self.memory.chain.oldest + self.memory.chain.values.len()
    }

    fn arrive(&mut self, last_step: LastStep, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        self.memory.look_up(&mut self.neighbours, last_step, observation);
        if last_step.is_some() {
            self.learn(best_allowed(&self.neighbours.values, observation.allowed()));
            self.neighbours.count(&self.memory.chain, &self.memory.parameters);
        }
        self.neighbours.action = self.memory.parameters.explore.choose(
            &self.neighbours.values,
            observation.allowed(),
            None,
            self.steps() as u64,
            stream,
        );
        self.neighbours.action
    }

    fn record(&mut self, reward: f64) {
        let (number, action) = (self.steps(), self.neighbours.action);
        let Memory { search, chain, parameters } = &mut self.memory;
        std::mem::swap(&mut self.last_voters, &mut self.neighbours.voters[action]);
        self.last_voters.extend((!parameters.literal).then_some(number));
        if chain.values.len() == parameters.capacity {
            chain.rewards.pop_front();
            chain.values.pop_front();
            chain.oldest += 1;
        }
        chain.rewards.push_back(reward);
        chain.values.push_back(if parameters.literal { 0.0 } else { self.neighbours.values[action] });
        search.keep(&mut self.neighbours.state, action);
    }

    /// Equation 6.
    fn learn(&mut self, utility: f64) {
        let rate = self.memory.parameters.learning_rate.at(self.steps() as u64, || 1);
        let Memory { chain, parameters, .. } = &mut self.memory;
        for kept in self.last_voters.iter().filter_map(|number| number.checked_sub(chain.oldest)) {
            let value = &mut chain.values[kept];
            *value += rate * (chain.rewards[kept] + parameters.discount * utility - *value);
        }
    }
}

impl<S: Search> Actor for Nsm<S> {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        let last_step = self.neighbours.last_ending.take();
        Ok(self.arrive(last_step, observation, stream))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        self.record(reward);
        let last_step = Some((self.neighbours.action, reward));
        match (ending, self.memory.parameters.joins_episodes) {
            (Ending::Terminal | Ending::Truncated, true) => self.neighbours.last_ending = last_step,
            (Ending::Terminal, false) => self.learn(0.0),
            _ => return Ok(self.arrive(last_step, observation, stream)),
        }
        Ok(0)
    }
}

impl<S: Search> Agent for Nsm<S> {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Frozen {
            memory: &self.memory,
            neighbours: Neighbours::new(self.memory.parameters.actions),
            mask: Vec::new(),
        })
    }

    fn store(&self, stored: &mut Stored) {
        let Memory { search, chain, .. } = &self.memory;
        stored.put("actions", search.actions());
        stored.put("values", &chain.values);
        search.store(stored);
    }

    fn restore(&mut self, stored: &Stored, _: &Interface) -> Restored {
        let Memory { search, chain, parameters } = &mut self.memory;
        let actions: Vec<u32> =
            stored.below("actions", parameters.actions)?.into_iter().map(|action| action as u32).collect();
        require("actions", actions.len() <= parameters.capacity)?;
        chain.values = stored.exactly("values", actions.len())?.into();
        search.restore(stored, &actions)
    }
}

struct Frozen<'a, S: Search> {
    memory: &'a Memory<S>,
    neighbours: Neighbours<S::MatchState>,
    /// The action mask at its last choice.
    mask: Vec<Reading>,
}

impl<S: Search> Frozen<'_, S> {
    fn act(&mut self, last_step: LastStep, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        self.memory.look_up(&mut self.neighbours, last_step, observation);
        observation.allowed().0.clone_into(&mut self.mask);
        self.neighbours.action = greedy(&self.neighbours.values, observation.allowed(), stream);
        self.neighbours.action
    }
}

impl<S: Search> Actor for Frozen<'_, S> {
    fn take_instead(&mut self, action: Action) -> bool {
        self.neighbours.action = action;
        true
    }

    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        let last_step = self.neighbours.last_ending.take();
        Ok(self.act(last_step, observation, stream))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let last_step = Some((self.neighbours.action, reward));
        if ending == Ending::Continues {
            return Ok(self.act(last_step, observation, stream));
        }
        self.neighbours.last_ending = last_step.filter(|_| self.memory.parameters.joins_episodes);
        Ok(0)
    }

    fn deliberation(&self) -> Option<Deliberation> {
        let (Memory { search, chain, .. }, Neighbours { state, voters, values, .. }) = (self.memory, &self.neighbours);
        let neighbour = |&record: &usize| {
            let triples = (chain.oldest..=record).rev().map_while(|record| search.triple(record));
            let mut history: Vec<_> = triples.take(HISTORY_SHOWN).map(Triple::arrival).collect();
            history.truncate(
                history.iter().position(|arrival| arrival.after.is_none()).map_or(HISTORY_SHOWN, |start| start + 1),
            );
            Neighbour {
                record,
                nearness: search.nearness(state, record),
                value: chain.values[record - chain.oldest],
                history,
            }
        };
        let vote = |action: Action| {
            let mut neighbours: Vec<_> = voters[action].iter().map(neighbour).collect();
            neighbours.sort_by(|one, other| other.nearness.total_cmp(&one.nearness));
            Vote { action, value: values[action], neighbours }
        };
        let allowed = (0..values.len()).filter(|action| Allowed(&self.mask).has(*action));
        Some(Deliberation::Votes(allowed.map(vote).collect()))
    }
}
