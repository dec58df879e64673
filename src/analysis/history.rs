//! The reachable states, and a shortest way to each.

use serde::Serialize;

use crate::interface::Word;
use crate::model::{Outcome, Pomdp};

/// The most steps that the histories of one report hold together. Without a limit, they grow as the square of the states.
pub(super) const MOST_STEPS_IN_ALL: usize = 200_000;

/// What an agent saw and did, from the start of an episode.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct History {
    /// One more than there are actions: the first comes before any.
    pub observations: Vec<Word>,
    pub actions: Vec<Word>,
    /// How many steps came before these, where the whole would be too long.
    pub earlier_steps: usize,
}

/// One way of coming to a state that is not an ending.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// The state left and the action taken, except at the start.
    pub from: Option<(u32, u32)>,
    pub state: u32,
    pub emission: u32,
}

impl Arrival {
    pub fn action(&self) -> Option<u32> {
        self.from.map(|(_, action)| action)
    }
}

pub(super) struct Reachable<'a> {
    pomdp: &'a Pomdp,
    /// Nearest first, without endings.
    pub states: Vec<u32>,
    /// Those that differ in action, state or emission, soonest first.
    pub arrivals: Vec<Arrival>,
    first_arrivals: Vec<Option<Arrival>>,
    /// For each state, the fewest steps to it.
    depths: Vec<usize>,
    ignores_action: bool,
}

impl<'a> Reachable<'a> {
    pub fn new(pomdp: &'a Pomdp) -> Self {
        let (first_arrivals, depths) = (vec![None; pomdp.states.len()], vec![0; pomdp.states.len()]);
        let mut found =
            Self { pomdp, states: Vec::new(), arrivals: Vec::new(), first_arrivals, depths, ignores_action: false };
        let mut known = rustc_hash::FxHashSet::default();
        let mut arrive = |found: &mut Self, from, outcomes: &[Outcome]| {
            for outcome in outcomes.iter().filter(|outcome| goes_on(pomdp, outcome)) {
                let arrival = Arrival { from, state: outcome.next, emission: outcome.emission };
                if known.insert((arrival.action(), arrival.state, arrival.emission)) {
                    found.arrivals.push(arrival);
                    found.first_arrivals[arrival.state as usize].get_or_insert_with(|| {
                        found.states.push(arrival.state);
                        found.depths[arrival.state as usize] =
                            arrival.from.map_or(0, |from| found.depths[from.0 as usize] + 1);
                        arrival
                    });
                }
            }
        };
        arrive(&mut found, None, &pomdp.start);
        let mut done = 0;
        while let Some(&state) = found.states.get(done) {
            for action in pomdp.allowed(state as usize) {
                arrive(&mut found, Some((state, action as u32)), pomdp.outcomes(state as usize, action));
            }
            done += 1;
        }
        let mut emissions = rustc_hash::FxHashMap::default();
        let mut sighted = found.arrivals.iter().filter(|arrival| !pomdp.shows_nothing(arrival.emission));
        found.ignores_action =
            sighted.all(|arrival| *emissions.entry(arrival.state).or_insert(arrival.emission) == arrival.emission);
        found
    }

    /// The last action, as far as it bears on what is seen. Sensors that ignore it show the same after any.
    pub fn relevant_action(&self, action: Option<u32>) -> Option<u32> {
        action.filter(|_| !self.ignores_action)
    }

    /// A shortest history that ends in this arrival and observation. Each earlier observation is the likeliest.
    /// Only the last `most_steps` are kept.
    pub fn history(&self, last: Arrival, observation: u32, most_steps: usize) -> History {
        let Pomdp { actions, observations, emissions, .. } = self.pomdp;
        let mut history = History {
            observations: vec![observations[observation as usize].clone()],
            actions: Vec::new(),
            earlier_steps: 0,
        };
        let mut from = last.from;
        while let Some((state, action)) = from {
            if history.actions.len() == most_steps {
                history.earlier_steps = self.depths[state as usize] + 1;
                break;
            }
            let arrival = self.first_arrivals[state as usize].expect("a state is left only after it is reached");
            let likeliest = emissions[arrival.emission as usize].iter().rev().max_by(|a, b| a.1.total_cmp(&b.1));
            history.observations.extend(likeliest.map(|(seen, _)| observations[*seen as usize].clone()));
            history.actions.push(actions[action as usize].clone());
            from = arrival.from;
        }
        history.observations.reverse();
        history.actions.reverse();
        history
    }
}

/// Whether an outcome can happen and leaves the episode running.
pub(super) fn goes_on(pomdp: &Pomdp, outcome: &Outcome) -> bool {
    outcome.probability > 0.0 && !pomdp.terminal[outcome.next as usize]
}

/// The observations that an emission can give.
pub(super) fn shown(pomdp: &Pomdp, emission: u32) -> impl Iterator<Item = u32> {
    pomdp.emissions[emission as usize].iter().filter(|(_, chance)| *chance > 0.0).map(|(observation, _)| *observation)
}

/// For each state, the fewest `allowed` steps to one of `goals`.
pub(super) fn distances(
    reachable: &Reachable<'_>,
    allowed: impl Fn(usize, usize) -> bool,
    goals: impl Iterator<Item = u32>,
) -> Vec<Option<u32>> {
    let pomdp = reachable.pomdp;
    let mut sources = vec![Vec::new(); pomdp.states.len()];
    for &state in &reachable.states {
        for action in pomdp.allowed(state as usize).filter(|&action| allowed(state as usize, action)) {
            let outcomes = pomdp.outcomes(state as usize, action).iter().filter(|outcome| outcome.probability > 0.0);
            outcomes.for_each(|outcome| sources[outcome.next as usize].push(state));
        }
    }
    let mut distances = vec![None; pomdp.states.len()];
    let mut queue: std::collections::VecDeque<_> = goals.map(|goal| (goal, 0)).collect();
    while let Some((state, distance)) = queue.pop_front() {
        if distances[state as usize].is_none() {
            distances[state as usize] = Some(distance);
            queue.extend(sources[state as usize].iter().map(|&source| (source, distance + 1)));
        }
    }
    distances
}
