//! Puts the three tables together into outcomes.

use super::distribution::{check_sum, rescale};
use super::entries::Tables;
use super::findings::Findings;
use super::preamble::Preamble;
use super::table::{EVERY, Fill, Key, Layers, Table};
use crate::capacity::Quota;
use crate::diagnostic::Diagnostic;
use crate::formats::ReadOptions;
use crate::model::{NO_OBSERVATION, Outcome, Pomdp};
use crate::rows::{RowSet, Rows};

/// A few wildcards can describe more than any memory holds. This bounds the work on one table.
const MOST_WORK: u64 = 1 << 28;

pub(super) fn model(
    preamble: &Preamble<'_>,
    tables: &Tables<'_>,
    start: &[(u32, f64)],
    options: ReadOptions,
    findings: &mut Findings<'_>,
) -> Option<Pomdp> {
    let distributions = |letter, table, width| Distributions { letter, table, width, preamble, start };
    let moves = distributions('T', &tables.transitions, preamble.states.count);
    let sights = preamble.observations.as_ref().map(|list| distributions('O', &tables.observations, list.count));
    // Everything is checked before anything is stored, so a bad file costs no memory.
    moves.check(findings)?;
    sights.iter().try_for_each(|sights| sights.check(findings))?;
    if findings.has_errors() {
        return None;
    }

    let mut emissions = Emissions::new(sights.as_ref(), preamble);
    // Rewards that depend on the observation multiply the outcomes, so those are counted first.
    let may_multiply = tables.rewards.statements.iter().any(|statement| !matches!(statement.fill, Fill::Constant(_)));
    let (mut transitions, mut terminal) = (Rows::default(), Vec::new());
    let store = |rows: &[Vec<Outcome>], is_ending: bool| {
        terminal.push(is_ending);
        rows.iter().for_each(|row| transitions.push(row.iter().copied().filter(|_| !is_ending)));
    };
    if may_multiply && for_each_state(&moves, &tables.rewards, &mut emissions, |_, _| ()).is_none()
        || for_each_state(&moves, &tables.rewards, &mut emissions, store).is_none()
    {
        return findings.refuse(too_large(preamble, findings));
    }
    let mut observations = preamble.observations.as_ref().unwrap_or(&preamble.states).all_names();
    let is_observed = match &preamble.observations {
        Some(list) => {
            options.first_observation && emissions.suit_start(start, &terminal, preamble, list.heading, findings)
        }
        None => true,
    };
    let blank = (!is_observed).then(|| {
        observations.push(NO_OBSERVATION.into());
        emissions.sure_of(observations.len() as u32 - 1)
    });
    let first = |&(next, probability): &(u32, f64)| Outcome {
        next,
        emission: blank.unwrap_or_else(|| emissions.after(0, next)),
        probability,
        reward: 0.0,
    };
    Some(Pomdp {
        discount: preamble.discount,
        states: preamble.states.all_names(),
        actions: preamble.actions.all_names(),
        observations,
        terminal,
        start: start.iter().map(first).collect(),
        transitions,
        substitutes: Vec::new(),
        emissions: emissions.into_rows(),
    })
}

fn is_too_much(work: usize, outcomes: usize, Preamble { capacity, .. }: &Preamble<'_>) -> bool {
    outcomes > capacity.of(Quota::Edges) || work as u64 > capacity.scaled(Quota::Edges, MOST_WORK)
}

fn too_large(preamble: &Preamble<'_>, findings: &Findings<'_>) -> Diagnostic {
    findings
        .error("too-large", preamble.states.heading, "the model is too large once its wildcards are filled in")
        .help(format!(
            "it may have at most {} transitions with a positive probability",
            preamble.capacity.of(Quota::Edges)
        ))
        .help(Quota::Edges.remedy())
}

/// `T` or `O`: a distribution for each state and action.
struct Distributions<'t, 'a> {
    letter: char,
    table: &'t Table<'a>,
    width: usize,
    preamble: &'t Preamble<'a>,
    start: &'t [(u32, f64)],
}

impl<'a> Distributions<'_, 'a> {
    fn keys(&self) -> impl Iterator<Item = Key> + use<> {
        let actions = self.preamble.actions.count as u32;
        (0..self.preamble.states.count as u32)
            .flat_map(move |state| (0..actions).map(move |action| Key { state, action, next: EVERY }))
    }

    fn row(&self, key: Key, layers: &mut Layers<'a>, row: &mut Vec<(u32, f64)>) {
        self.table.resolve(key, layers);
        self.table.expand(layers, self.width, self.start, row);
    }

    /// Gives `None` where there is no point in looking further.
    fn check(&self, findings: &mut Findings<'_>) -> Option<()> {
        if self.table.statements.is_empty() {
            let message = format!("the file has no `{}` statements", self.letter);
            return findings.refuse(findings.error("missing-declaration", self.preamble.actions.heading, message));
        }
        let (mut layers, mut row, mut stored) = (Layers::default(), Vec::new(), 0);
        for key in self.keys() {
            self.row(key, &mut layers, &mut row);
            check_sum(&row, findings, |findings, complaint| self.describe(key, &layers, complaint, findings));
            stored += row.len();
            if findings.is_full() {
                return None;
            }
            if is_too_much(layers.work, stored, self.preamble) {
                return findings.refuse(too_large(self.preamble, findings));
            }
        }
        Some(())
    }

    fn describe(&self, key: Key, layers: &Layers<'_>, complaint: &str, findings: &Findings<'_>) -> Diagnostic {
        let Preamble { states, actions, .. } = self.preamble;
        let row =
            format!("{}: {} : {}", self.letter, actions.name(key.action as usize), states.name(key.state as usize));
        let error = Diagnostic::error("probability-sum", format!("the row {row} {complaint}"));
        let last_cell = layers.cells.iter().map(|(.., address)| *address).max_by_key(|address| address.as_ptr());
        match (last_cell, layers.base) {
            (None, None) => error
                .label(&findings.place(states.heading), "no statement sets that row")
                .help("every action needs a row for every state, even one that cannot be reached"),
            (None, Some(base)) => match (base.fill, layers.written_row()) {
                (Fill::Matrix(_), Some(index)) => error
                    .label(&findings.place(self.table.written_text[index]), "this row")
                    .label(&findings.place(base.address), "of this matrix"),
                _ => error.at(&findings.place(base.address)),
            },
            (Some(cell), base) => {
                let error = error.label(&findings.place(cell), "the last statement to change it");
                match base.filter(|base| !matches!(base.fill, Fill::Constant(0.0))) {
                    Some(base) => error
                        .label(&findings.place(base.address), "it was filled here")
                        .help("setting one cell leaves the rest of its row as it was"),
                    None => error,
                }
            }
        }
    }
}

/// The distinct distributions over observations, with probabilities as bits so that they can be hashed.
struct Emissions {
    distinct: RowSet<(u32, u64)>,
    /// By state arrived in, then action.
    numbers: Vec<u32>,
    actions: usize,
}

impl Emissions {
    /// An MDP has no `sights`, and shows its state.
    fn new(sights: Option<&Distributions<'_, '_>>, preamble: &Preamble<'_>) -> Self {
        let mut all = Self { distinct: RowSet::default(), numbers: Vec::new(), actions: preamble.actions.count };
        let Some(sights) = sights else {
            for state in 0..preamble.states.count as u32 {
                let number = all.sure_of(state);
                all.numbers.extend(std::iter::repeat_n(number, all.actions));
            }
            return all;
        };
        let (mut layers, mut row, mut bits) = (Layers::default(), Vec::new(), Vec::new());
        for key in sights.keys() {
            sights.row(key, &mut layers, &mut row);
            rescale(&mut row);
            bits.clear();
            bits.extend(row.iter().map(|(observation, probability)| (*observation, probability.to_bits())));
            all.numbers.push(all.distinct.intern(&bits));
        }
        all
    }

    fn after(&self, action: u32, next: u32) -> u32 {
        self.numbers[next as usize * self.actions + action as usize]
    }

    fn sure_of(&mut self, observation: u32) -> u32 {
        self.distinct.intern(&[(observation, 1f64.to_bits())])
    }

    /// Whether the first states can be observed, which needs their observations not to depend on an action.
    fn suit_start(
        &self,
        start: &[(u32, f64)],
        terminal: &[bool],
        preamble: &Preamble<'_>,
        heading: &str,
        findings: &mut Findings<'_>,
    ) -> bool {
        let varies =
            |state: u32| (1..self.actions as u32).any(|action| self.after(action, state) != self.after(0, state));
        let Some(&(state, _)) = start.iter().find(|(state, _)| !terminal[*state as usize] && varies(*state)) else {
            return true;
        };
        findings.warn("no first observation", |findings| {
            let state = preamble.states.name(state as usize);
            findings
                .error("no-first-observation", heading, "there can be no first observation, so none is given")
                .help(format!("what state `{state}` shows depends on the last action, and at the start there is none"))
        });
        false
    }

    fn into_rows(self) -> Rows<(u32, f64)> {
        let from_bits = |&(observation, bits): &(u32, u64)| (observation, f64::from_bits(bits));
        self.distinct.rows().iter().map(|row| row.iter().map(from_bits)).collect()
    }
}

/// Visits each state's outcomes by action, with whether it is an ending. `None` if there are too many.
fn for_each_state<'a>(
    moves: &Distributions<'_, 'a>,
    rewards: &Table<'a>,
    emissions: &mut Emissions,
    mut visit: impl FnMut(&[Vec<Outcome>], bool),
) -> Option<()> {
    let preamble = moves.preamble;
    let as_reward = |value: f64| if preamble.values_are_costs { 0.0 - value } else { value + 0.0 };
    let mut stored = 0;
    let (mut layers, mut payments, mut row) = (Layers::default(), Layers::default(), Vec::new());
    let mut of_state: Vec<Vec<Outcome>> = vec![Vec::new(); preamble.actions.count];
    for state in 0..preamble.states.count as u32 {
        for (action, outcomes) in (0..).zip(&mut of_state) {
            let key = Key { state, action, next: EVERY };
            moves.row(key, &mut layers, &mut row);
            rescale(&mut row);
            outcomes.clear();
            if preamble.observations.is_none() {
                rewards.resolve(key, &mut payments);
            }
            for &(next, probability) in &row {
                let outcome = Outcome { next, emission: emissions.after(action, next), probability, reward: 0.0 };
                if preamble.observations.is_some() {
                    rewards.resolve(Key { next, ..key }, &mut payments);
                }
                let is_constant = payments.cells.is_empty() && payments.written_row().is_none();
                let reward_of = |observation| as_reward(rewards.value(&payments, observation));
                payments.work += push_paid(outcome, is_constant, reward_of, emissions, outcomes);
                if is_too_much(payments.work, stored + outcomes.len(), preamble) {
                    return None;
                }
            }
            stored += outcomes.len();
        }
        let is_ending = of_state.iter().flatten().all(|outcome| outcome.next == state && outcome.reward == 0.0);
        visit(&of_state, is_ending);
    }
    Some(())
}

/// Adds an outcome with its reward, split by observation if the reward depends on that. Gives the lookups made.
fn push_paid(
    outcome: Outcome,
    is_constant: bool,
    reward_of: impl Fn(u32) -> f64,
    emissions: &mut Emissions,
    outcomes: &mut Vec<Outcome>,
) -> usize {
    let sights = &emissions.distinct.rows()[outcome.emission as usize];
    let (reward, lookups) = (reward_of(sights[0].0), if is_constant { 1 } else { sights.len() });
    if sights[1..lookups].iter().all(|(observation, _)| reward_of(*observation) == reward) {
        outcomes.push(Outcome { reward, ..outcome });
        return lookups;
    }
    for index in 0..lookups {
        let (observation, bits) = emissions.distinct.rows()[outcome.emission as usize][index];
        let probability = outcome.probability * f64::from_bits(bits);
        let emission = emissions.sure_of(observation);
        outcomes.push(Outcome { emission, probability, reward: reward_of(observation), ..outcome });
    }
    lookups
}
