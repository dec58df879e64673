//! A finite model as state variables that change independently of each other, which is what POMDPX can hold.
//!
//! They are the task's own, except that variables which one draw sets together become one. A variable is called fully
//! observed if every history tells its value.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Numbering;
use crate::formats::Original;
use crate::formats::layout::{Layout, Repeats};
use crate::formats::target::Places;
use crate::interface::{Scalar, Values, Word};
use crate::rows::{RowSet, Rows};

/// Probabilities that differ by less than this share differ by rounding.
const ROUNDING: f64 = 1e-9;

/// The format has no first observation. Where that matters, a step from `Opening` to `First` delivers it.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Running,
    Opening,
    First,
}

pub(super) struct Factor {
    pub name: String,
    pub values: Vec<String>,
    pub is_observed: bool,
    /// By state, the position of its value.
    pub column: Vec<u32>,
}

pub(in crate::formats) struct Factors<'a> {
    pub(super) factors: Vec<Factor>,
    pub(super) layout: Layout<'a>,
    /// The layout's states come first. Any others are its starting states, in the opening phase and then in the first.
    states: Vec<(u32, Phase)>,
    actions: usize,
    pub(super) start: Vec<(u32, f64)>,
}

impl<'a> Factors<'a> {
    pub fn new(original: Original<'a>) -> Self {
        let layout = Layout::new(original.pomdp, Repeats::Merge);
        let states = (0..layout.origins.len() as u32).map(|state| (state, Phase::Running)).collect();
        let start = layout.start.iter().map(|arrow| (arrow.to, arrow.probability)).collect();
        let factors = variables(original, &layout);
        let mut found = Self { factors, layout, states, actions: original.pomdp.actions.len(), start };
        found.mark_observed();
        found.join_dependent();
        if found.starts_informed() {
            found.add_opening();
        }
        found
    }

    pub(super) fn states(&self) -> usize {
        self.states.len()
    }

    pub(super) fn has_opening(&self) -> bool {
        self.states.len() > self.layout.origins.len()
    }

    pub(super) fn moves(&self, state: usize, action: usize) -> impl Iterator<Item = (u32, f64)> {
        let (origin, phase) = self.states[state];
        let arrows = if phase == Phase::Opening { &[] } else { self.layout.arrows(origin as usize, action) };
        let next = if phase == Phase::Opening { state + self.start.len() } else { state };
        arrows.iter().map(|arrow| (arrow.to, arrow.probability)).chain(arrows.is_empty().then_some((next as u32, 1.0)))
    }

    pub(super) fn reward(&self, state: usize, action: usize) -> f64 {
        let (origin, phase) = self.states[state];
        let arrows = self.layout.arrows(origin as usize, action).iter().filter(|_| phase != Phase::Opening);
        arrows.fold(0.0, |mean, arrow| mean + arrow.probability * self.layout.mean_reward(arrow, action))
    }

    /// The layout's emission on arriving by an action, if that can happen and can matter.
    pub(super) fn emission(&self, state: usize, action: usize) -> Option<u32> {
        let (origin, phase) = self.states[state];
        self.layout.shows(origin as usize)[if phase == Phase::First { self.actions } else { action }]
            .filter(|_| phase != Phase::Opening)
    }

    /// Where SARSOP puts each of the layout's states, if its policy has these sizes.
    pub fn places(&self, sizes: (u64, usize)) -> Option<Places> {
        let numbering =
            Numbering(self.factors.iter().map(|factor| (factor.values.len() as u64, factor.is_observed)).collect());
        let place = |state: usize| numbering.place(self.factors.iter().map(|factor| factor.column[state].into()));
        let later: Vec<_> = numbering.has_sizes(sizes).then(|| (0..self.layout.origins.len()).map(place).collect())?;
        let mut first = later.clone();
        for (state, (origin, _)) in self.states.iter().enumerate().filter(|(_, (_, phase))| *phase == Phase::First) {
            first[*origin as usize] = place(state);
        }
        Some([first, later])
    }

    /// For each state, a number that stands for the values of the observed variables.
    fn observed_parts(&self) -> Vec<u32> {
        let (mut parts, observed) =
            (RowSet::default(), Vec::from_iter(self.factors.iter().filter(|factor| factor.is_observed)));
        (0..self.states())
            .map(|state| parts.intern(&Vec::from_iter(observed.iter().map(|factor| factor.column[state]))))
            .collect()
    }

    /// Hides variables until the observed ones, the action and the observation settle the next observed ones.
    fn mark_observed(&mut self) {
        loop {
            let (parts, mut arrivals, mut is_settled) = (self.observed_parts(), FxHashMap::default(), true);
            let (layout, actions) = (&self.layout, self.actions);
            let first = layout.start.iter().map(|arrow| (u32::MAX, actions, arrow.to as usize));
            let choices = (0..parts.len()).flat_map(|state| (0..actions).map(move |action| (state, action)));
            let parts = &parts;
            let later = choices.flat_map(|(state, action)| {
                layout.arrows(state, action).iter().map(move |arrow| (parts[state], action, arrow.to as usize))
            });
            for (part, action, next) in first.chain(later).filter(|(.., next)| !layout.is_terminal(*next)) {
                if !is_settled && part != u32::MAX && arrivals.len() > layout.start.len() {
                    break;
                }
                for (seen, _) in
                    layout.shows(next)[action].iter().flat_map(|emission| &layout.emissions[*emission as usize])
                {
                    let other = *arrivals.entry((part, action, *seen)).or_insert(next);
                    if parts[other] != parts[next] {
                        self.factors
                            .iter_mut()
                            .for_each(|factor| factor.is_observed &= factor.column[other] == factor.column[next]);
                        is_settled = false;
                    }
                }
            }
            if is_settled {
                return;
            }
        }
    }

    /// Joining two variables keeps any distribution a product that was one, so one pass is enough.
    fn join_dependent(&mut self) {
        let choices = (0..self.states()).flat_map(|state| (0..self.actions).map(move |action| (state, action)));
        let forks: Rows<(u32, f64)> = choices
            .filter(|&(state, action)| self.moves(state, action).nth(1).is_some())
            .map(|(state, action)| self.moves(state, action))
            .collect();
        for row in [&self.start.clone()[..]].into_iter().chain(forks.iter()) {
            let dependent: Vec<usize> =
                (0..self.factors.len()).filter(|factor| !self.is_independent(*factor, row)).collect();
            if let Some(&first) = dependent.first() {
                let parts: Vec<Factor> = dependent.iter().rev().map(|factor| self.factors.remove(*factor)).collect();
                self.factors.insert(first, joined(&Vec::from_iter(parts.iter().rev())));
            }
        }
    }

    /// Whether, in a distribution over states, a variable is independent of all the others together.
    fn is_independent(&self, factor: usize, row: &[(u32, f64)]) -> bool {
        let own = &self.factors[factor].column;
        if row.iter().all(|(state, _)| own[*state as usize] == own[row[0].0 as usize]) {
            return true;
        }
        let (mut rests, mut chances) = (RowSet::default(), [FxHashMap::<u32, f64>::default(), FxHashMap::default()]);
        let keys = row.iter().map(|&(state, chance)| {
            let others = self.factors.iter().enumerate().filter(|(other, _)| *other != factor);
            let keys = [
                own[state as usize],
                rests.intern(&Vec::from_iter(others.map(|(_, other)| other.column[state as usize]))),
            ];
            chances.iter_mut().zip(keys).for_each(|(chances, key)| *chances.entry(key).or_default() += chance);
            keys
        });
        let keys: Vec<[u32; 2]> = keys.collect();
        let is_product = |([own, rest], (_, chance)): (&[u32; 2], &(u32, f64))| {
            (chances[0][own] * chances[1][rest] - chance).abs() <= ROUNDING * chance
        };
        chances[0].len() * chances[1].len() == row.len() && keys.iter().zip(row).all(is_product)
    }

    /// Whether the first observation says more than the observed variables do.
    fn starts_informed(&self) -> bool {
        let (parts, mut emissions) = (self.observed_parts(), FxHashMap::default());
        let mut running =
            self.start.iter().map(|(state, _)| *state as usize).filter(|state| !self.layout.is_terminal(*state));
        running.any(|state| {
            let emission = self.layout.shows(state)[self.actions];
            *emissions.entry(parts[state]).or_insert(emission) != emission
        })
    }

    fn add_opening(&mut self) {
        for phase in [Phase::Opening, Phase::First] {
            self.states.extend(self.start.iter().map(|(state, _)| (*state, phase)));
        }
        (self.layout.origins.len() as u32..).zip(&mut self.start).for_each(|(opening, first)| first.0 = opening);
        for factor in &mut self.factors {
            factor.column = self.states.iter().map(|(origin, _)| factor.column[*origin as usize]).collect();
        }
        self.factors.push(Factor {
            name: "phase".to_owned(),
            values: ["running", "opening", "first"].map(str::to_owned).into(),
            is_observed: true,
            column: self.states.iter().map(|(_, phase)| *phase as u32).collect(),
        });
    }
}

/// Each has the values that it takes, in their order. One more tells apart the states that agree in all of them.
fn variables(original: Original<'_>, layout: &Layout<'_>) -> Vec<Factor> {
    let factor = |name: &str, positions: Vec<i64>, value: &dyn Fn(i64) -> String| {
        let mut taken = positions.clone();
        taken.sort_unstable();
        taken.dedup();
        let column = positions.iter().map(|own| taken.partition_point(|other| other < own) as u32).collect();
        Factor { name: name.to_owned(), values: taken.into_iter().map(value).collect(), is_observed: true, column }
    };
    let (variables, positions): (Vec<(Word, _)>, Rows<i64>) = match original.model.and_then(|model| model.finite().ok())
    {
        Some(finite) => {
            let variables = finite.variables();
            let positions = layout.origins.iter().map(|node| finite.positions(*node as usize, &variables)).collect();
            (variables, positions)
        }
        None => {
            let names = Values::Listed(original.pomdp.states.iter().cloned().map(Scalar::Symbol).collect());
            (vec![("state".into(), names)], layout.origins.iter().map(|state| [i64::from(*state)]).collect())
        }
    };
    let factors = variables.iter().enumerate().map(|(variable, (name, values))| {
        factor(name, positions.iter().map(|row| row[variable]).collect(), &|position| {
            values.value(position).to_string()
        })
    });
    let mut factors: Vec<Factor> = factors.collect();
    let mut repeats = FxHashMap::<(&[i64], bool), i64>::default();
    let mut copy = |state: usize| {
        let count = repeats.entry((&positions[state], layout.is_terminal(state))).or_insert(-1);
        *count += 1;
        *count
    };
    let copies: Vec<i64> = (0..positions.len()).map(&mut copy).collect();
    if variables.is_empty() || repeats.keys().any(|(values, ends)| *ends && repeats.contains_key(&(*values, false))) {
        let ended = (0..positions.len()).map(|state| layout.is_terminal(state).into()).collect();
        factors.push(factor("ended", ended, &|ends| (ends != 0).to_string()));
    }
    factors.extend(copies.iter().any(|copy| *copy > 0).then(|| factor("copy", copies, &|copy| copy.to_string())));
    factors
}

fn joined(parts: &[&Factor]) -> Factor {
    let tuple = |state: usize| Vec::from_iter(parts.iter().map(|part| part.column[state]));
    let mut tuples: IndexSet<_, FxBuildHasher> = (0..parts[0].column.len()).map(tuple).collect();
    tuples.sort_unstable();
    let value = |tuple: &Vec<u32>| {
        Vec::from_iter(parts.iter().zip(tuple).map(|(part, own)| &*part.values[*own as usize])).join(",")
    };
    Factor {
        name: Vec::from_iter(parts.iter().map(|part| &*part.name)).join(","),
        values: tuples.iter().map(value).collect(),
        is_observed: parts.iter().all(|part| part.is_observed),
        column: (0..parts[0].column.len())
            .filter_map(|state| Some(tuples.get_index_of(&tuple(state))? as u32))
            .collect(),
    }
}
