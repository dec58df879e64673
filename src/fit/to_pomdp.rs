//! A learned model in the form that the planner solves and the tool draws and saves.

use indexmap::IndexSet;

use super::counts::{Counts, Edge};
use super::experience::{BEGIN, END, Experience};
use super::prior::Prior;
use crate::interface::Interface;
use crate::plan::{Outcome, Pomdp};
use crate::rows::Rows;

/// Whatever has less than this share of its distribution is left out.
const FAINT: f64 = 1e-3;

/// So is a move counted less than this often, unless it is the likeliest.
const RARE: f64 = 0.2;

/// Observations first seen after this many others are left out, unless a state shows nothing else.
const MOST_OBSERVATIONS: usize = 1024;

/// The states keep their numbers, and a terminal one follows them. An observation is what the heeded sensors show.
/// An action that was never tried in a state is taken to stay there, and to pay the worst reward seen, or 0.
pub fn to_pomdp(counts: &Counts, prior: &Prior, experience: &Experience, interface: &Interface) -> Pomdp {
    let states = counts.states() as u32;
    let heeded = |percept| prior.heeded().map(|sensor| experience.percept(percept)[sensor]).collect::<Vec<u32>>();
    let mut observations = IndexSet::new();
    for percept in 0..experience.percepts() as u32 {
        if observations.len() < MOST_OBSERVATIONS {
            observations.insert(heeded(percept));
        }
    }
    let mut emissions = Rows::default();
    for state in 0..counts.states() {
        let times = |symbol: &u32| counts.times_shown(state, *symbol);
        let usual = counts.usual_symbols(state, prior, experience);
        let odds = |observation: &Vec<u32>| -> f64 {
            observation
                .iter()
                .zip(&usual)
                .map(|(own, usual)| if own == usual { 1.0 } else { times(own) / times(usual) })
                .product()
        };
        let mut shown: Vec<(u32, f64)> =
            (0..).zip(observations.iter().map(odds)).filter(|(_, odds)| *odds > FAINT).collect();
        if shown.is_empty() {
            shown.push((observations.insert_full(usual).0 as u32, 1.0));
        }
        let total: f64 = shown.iter().map(|(_, odds)| odds).sum();
        emissions.push(shown.into_iter().map(|(observation, odds)| (observation, odds / total)));
    }
    emissions.push([(observations.len() as u32, 1.0)]);

    let worst = experience.rewards.iter().fold(0.0, |worst, reward| reward.min(worst));
    let outcomes = |state: u32, action: u32| -> Vec<Outcome> {
        let row = counts.row(state, action);
        let most = row.iter().fold(0.0, |most, edge| edge.weight.max(most));
        let kept = || row.iter().filter(|edge| most > RARE && edge.weight >= RARE.max(FAINT * most));
        let total: f64 = kept().map(|edge| edge.weight).sum();
        let outcome = |edge: &Edge| {
            let next = if edge.next == END { states } else { edge.next };
            let reward = if action == BEGIN { 0.0 } else { experience.rewards[edge.reward as usize] };
            Outcome { next, emission: next, probability: edge.weight / total, reward }
        };
        let reward = if action == BEGIN { 0.0 } else { worst };
        let untried = Outcome { next: state, emission: state, probability: 1.0, reward };
        if total > 0.0 { kept().map(outcome).collect() } else { vec![untried] }
    };
    let mut transitions = Rows::default();
    for (state, action) in (0..=states).flat_map(|state| (0..counts.actions as u32).map(move |action| (state, action)))
    {
        transitions.push(if state < states { outcomes(state, action) } else { Vec::new() });
    }

    let name = |observation: &Vec<u32>| {
        let symbols = observation.iter().map(|symbol| &experience.symbols[*symbol as usize]);
        let readings = symbols.map(|symbol| (symbol.sensor, symbol.reading));
        if observation.is_empty() { "anything".into() } else { interface.describe(readings).into() }
    };
    Pomdp {
        discount: interface.discount,
        states: (0..states).map(|state| format!("s{state}").into()).chain(["end".into()]).collect(),
        actions: interface.actions.iter().map(|action| action.name.clone()).collect(),
        observations: observations.iter().map(name).chain(["ended".into()]).collect(),
        terminal: (0..=states).map(|state| state == states).collect(),
        start: outcomes(0, BEGIN),
        transitions,
        substitutes: Vec::new(),
        emissions,
    }
}
