//! A task as tables: one for the variables that an agent always knows, and small ones for each independent factor.
//!
//! A task with few states is the case of one factor.

mod independence;
mod residual;
mod tabulate;

use rustc_hash::FxHashMap;

use super::distribution::Distribution;
use super::{Evidence, Finite, Simulator};
use crate::interface::{Action, Reading};
use crate::rows::{RowSet, Rows};
use independence::Structure;
use tabulate::Tabulator;

/// A task with no more states than this is kept whole, even if it has factors.
const FEW_STATES: f64 = 3000.0;

#[derive(Default)]
pub(crate) struct Factored {
    pub actions: usize,
    /// The variables that an agent always knows.
    pub known: Factor,
    pub factors: Vec<Factor>,
    /// The start, and then one for each known state and action.
    steps: Rows<Transition>,
    pub kernels: Vec<Kernel>,
    pub arrivals: Vec<Arrival>,
    /// What the sure sensors of some kernel read, and then the bits of the reward if that is seen.
    signatures: RowSet<Reading>,
    /// A distribution for each noisy sensor of some kernel.
    emissions: RowSet<u32>,
    pub distributions: Vec<Distribution>,
}

#[derive(Default)]
pub(crate) struct Factor {
    pub slots: Vec<usize>,
    /// The register values of those in each of its states.
    pub states: RowSet<i64>,
}

/// One way that an action can go for the known variables.
pub(crate) struct Transition {
    pub probability: f64,
    /// `None` if it is sure to end the episode.
    pub next: Option<u32>,
    /// Each kernel adds to it.
    pub reward: f64,
    /// Of the factors that it reads or changes.
    pub kernels: std::ops::Range<usize>,
    /// What the sensors that no factor affects are sure to read, and whether `reward` is sure to be seen.
    shown: Vec<(usize, Reading)>,
    shows_reward: bool,
}

impl Transition {
    /// As far as it does not depend on any factor.
    pub fn fits(&self, evidence: &Evidence) -> bool {
        self.shown.iter().all(|(sensor, reading)| evidence.fits_reading(*sensor, *reading))
            && (!self.shows_reward || evidence.fits_reward(self.reward))
    }
}

/// What an action does to one factor. It has a row for each of the factor's states, or at the start only one.
#[derive(Default, PartialEq)]
pub(crate) struct Kernel {
    pub factor: usize,
    /// Arrivals and their probabilities. What those lack of 1 is the chance that the episode ends.
    pub rows: Rows<(u32, f64)>,
    /// The mean of each row, or `None` where the action is forbidden.
    pub rewards: Vec<Option<f64>>,
    pub sure: Vec<usize>,
    pub noisy: Vec<usize>,
    shows_reward: bool,
}

/// A next state, with what may be seen on coming to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Arrival {
    pub signature: u32,
    pub next: u32,
    emission: u32,
}

impl Factored {
    /// Gives nothing if some factor has too many states, or a step draws reals.
    pub fn of(simulator: &Simulator) -> Option<Self> {
        let whole = || Tabulator::tabulate(simulator, Structure::whole(simulator));
        let found = match Structure::find(simulator, &[]) {
            Some(structure) if structure.factors.len() > 1 => match Tabulator::tabulate(simulator, structure) {
                Some(factored) if factored.states() > FEW_STATES => Some(factored),
                factored => whole().or(factored),
            },
            structure => whole().or_else(|| Tabulator::tabulate(simulator, structure?)),
        };
        found.or_else(|| Self::in_factors(simulator, Some(&simulator.slots_shown()).filter(|shown| !shown.is_empty())?))
    }

    /// The variables that are `shown` may be known though they are left to chance.
    pub fn in_factors(simulator: &Simulator, shown: &[usize]) -> Option<Self> {
        Tabulator::tabulate(simulator, Structure::find(simulator, shown)?).filter(Self::shows_known)
    }

    /// Whether the ways that a step can go either look different or do the same.
    fn shows_known(&self) -> bool {
        let effect = |step: &Transition| (step.next, &self.kernels[step.kernels.clone()]);
        self.steps.iter().all(|ways| {
            let mut seen = FxHashMap::default();
            ways.iter()
                .filter(|way| way.next.is_some())
                .all(|way| effect(seen.entry(&way.shown).or_insert(way)) == effect(way))
        })
    }

    /// For a model that has no code. Its one variable is the node.
    pub fn listed(finite: &Finite, sees_rewards: bool) -> Self {
        tabulate::from_graph(finite, sees_rewards)
    }

    /// Whether one factor holds all that changes, and its kernels say all that each action does.
    pub fn is_whole(&self) -> bool {
        let has_kernel = |ways: &[Transition]| matches!(ways, [way] if way.kernels.len() == 1 && way.reward == 0.0 && way.next.is_some());
        self.factors.len() == 1 && self.known.len() == 1 && self.steps.iter().all(has_kernel)
    }

    /// There are none if every episode is over at its start.
    pub fn states(&self) -> f64 {
        self.factors.iter().chain([&self.known]).map(|factor| factor.len() as f64).product()
    }

    /// The ways that an action can go or, without one, the start. One that is forbidden has none.
    #[inline]
    pub fn transitions(&self, known: u32, action: Option<Action>) -> &[Transition] {
        &self.steps[action.map_or(0, |action| 1 + known as usize * self.actions + action)]
    }

    /// Of the kernel's noisy sensor at this position.
    #[inline]
    pub fn distribution(&self, arrival: Arrival, noisy: usize) -> &Distribution {
        &self.distributions[self.emission(arrival)[noisy] as usize]
    }

    /// The position in `distributions` for each of the kernel's noisy sensors.
    #[inline]
    pub fn emission(&self, arrival: Arrival) -> &[u32] {
        &self.emissions.rows()[arrival.emission as usize]
    }

    /// Of what was seen, on coming to an arrival.
    pub fn likelihood(&self, kernel: &Kernel, arrival: Arrival, evidence: &Evidence) -> f64 {
        let signature = &self.signatures.rows()[arrival.signature as usize];
        let agrees = kernel.sure.iter().zip(signature).all(|(sensor, own)| evidence.fits_reading(*sensor, *own))
            && (!kernel.shows_reward || evidence.fits_reward(f64::from_bits(signature[kernel.sure.len()] as u64)));
        let seen = kernel.noisy.iter().enumerate().filter_map(|(at, sensor)| Some((at, evidence.readings[*sensor]?)));
        if agrees {
            seen.map(|(at, reading)| self.distribution(arrival, at).likelihood(reading)).product()
        } else {
            0.0
        }
    }
}

impl Factor {
    pub fn len(&self) -> usize {
        self.states.rows().len()
    }
}
