//! A model as a POMDPX file, in the part of the format that SARSOP reads without a fault.
//!
//! Each table is found as a decision tree, by the greedy splits of ID3 (Quinlan, 1986), and its leaves are the entries.
//! No entry overwrites another, and together they cover every combination of the parents.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::factors::{Factor, Factors};
use crate::diagnostic::Diagnostic;
use crate::formats::pomdp::undiscounted;
use crate::formats::spelling::{Naming, banner, decimal};
use crate::formats::{Original, Written};
use crate::interface::Word;
use crate::rows::RowSet;

/// Names of ASCII letters, digits and `_` need no escaping, and mean the same in any encoding.
const NAMING: Naming = Naming {
    is_legal: |name| {
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        is_plain && name.starts_with(|first: char| first.is_ascii_alphabetic()) && name != "null"
    },
    is_letter_or_digit: char::is_ascii_alphanumeric,
};
/// SARSOP drops a probability that is no larger.
const LEAST_PROBABILITY: f64 = 1e-6;
/// A row with no more values is written whole.
const SHORT_ROW: usize = 8;

/// What a table gives in a state: the number of a row, or that the variable keeps its value.
type Label = u32;
const KEEP: Label = u32::MAX;

struct Sensor {
    name: String,
    values: Vec<String>,
    /// By observation, the position of its value.
    column: Vec<u32>,
}

pub(super) fn write(original: Original<'_>) -> Result<Written, Diagnostic> {
    let (mut factors, mut sensors, discount) = (Factors::new(original), sensors(original), original.pomdp.discount);
    if factors.has_opening() && discount == 0.0 {
        let error = Diagnostic::error("unwritable", "at discount 0 a POMDPX file cannot keep the first observation");
        return Err(
            error.help("it takes an extra step, after which rewards would count for nothing; raise the discount")
        );
    }
    make_legal(&mut factors.factors, &mut sensors);
    let (actions, rows) = (NAMING.names(&original.pomdp.actions, "a"), RowSet::default());
    let mut file = File { factors: &factors, actions, rows, text: String::new() };
    file.heading(original, &sensors);
    file.section("InitialStateBelief", factors.factors.iter(), File::initial);
    file.section("StateTransitionFunction", factors.factors.iter().enumerate(), File::transition);
    file.section("ObsFunction", sensors.iter(), File::observation);
    file.section("RewardFunction", [if factors.has_opening() { discount } else { 1.0 }].into_iter(), File::reward);

    let is_tiny = |&(value, bits): &(u32, u64)| value != KEEP && f64::from_bits(bits) <= LEAST_PROBABILITY;
    let tiny = file.rows.rows().iter().flatten().any(is_tiny).then(|| {
        Diagnostic::warning("tiny-probability", "some probabilities are 1e-6 or less, which SARSOP takes for 0")
    });
    Ok(Written {
        text: file.text + "</pomdpx>\n",
        warnings: undiscounted(original.pomdp).into_iter().chain(tiny).collect(),
    })
}

/// The task's own, or else one whose values are the observations.
fn sensors(original: Original<'_>) -> Vec<Sensor> {
    let own = original
        .model
        .and_then(|model| Some((&model.interface, model.flat().ok()?)))
        .filter(|(_, flat)| !flat.sensors.is_empty());
    let Some((interface, flat)) = own else {
        let values: Vec<String> = original.pomdp.observations.iter().map(Word::to_string).collect();
        return vec![Sensor { name: "observation".to_owned(), column: (0..values.len() as u32).collect(), values }];
    };
    let sensors = flat.sensors.iter().enumerate().map(|(position, sensor)| {
        let (sensor, readings) = (&interface.sensors[*sensor], || flat.readings.rows().iter().map(|row| row[position]));
        let taken = Vec::from_iter(BTreeSet::from_iter(readings()));
        Sensor {
            name: sensor.name.to_string(),
            values: taken.iter().map(|reading| sensor.values.value(*reading).to_string()).collect(),
            column: readings().map(|own| taken.partition_point(|other| *other < own) as u32).collect(),
        }
    });
    sensors.collect()
}

/// A state variable's name takes `_0` and `_1`, so a sensor's must not end so.
fn make_legal(factors: &mut [Factor], sensors: &mut [Sensor]) {
    let legal = |names: &[String]| NAMING.names(&Vec::from_iter(names.iter().map(|name| Word::from(&**name))), "v");
    let names = legal(&Vec::from_iter(factors.iter().map(|factor| factor.name.clone())));
    let taken = names
        .iter()
        .flat_map(|name| [0, 1].map(|time| format!("{name}_{time}")))
        .chain(["action", "reward"].map(str::to_owned));
    let taken: Vec<String> = taken.collect();
    let sensor_names = legal(&Vec::from_iter(taken.iter().chain(sensors.iter().map(|sensor| &sensor.name)).cloned()))
        .split_off(taken.len());
    for (factor, name) in factors.iter_mut().zip(names) {
        (factor.name, factor.values) = (name, legal(&factor.values));
    }
    for (sensor, name) in sensors.iter_mut().zip(sensor_names) {
        (sensor.name, sensor.values) = (name, legal(&sensor.values));
    }
}

struct File<'a> {
    factors: &'a Factors<'a>,
    actions: Vec<String>,
    /// Distributions as values and bits. A reward is a row of one entry, whose value is `KEEP`.
    rows: RowSet<(u32, u64)>,
    text: String,
}

/// An action, the values of some variables, and what the table gives there. No state reaches one without a label.
type Leaf = (usize, Vec<(usize, u32)>, Option<Label>);

impl File<'_> {
    fn heading(&mut self, original: Original<'_>, sensors: &[Sensor]) {
        let title = banner(&NAMING.repair(original.title, "Model"));
        let opening = " An extra first step delivers the first observation, and rewards are divided by the discount to make up for it.";
        let mut text = format!(
            "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<pomdpx version=\"1.0\" id=\"model\">\n<Description>{}{}</Description>\n\
             <Discount>{}</Discount>\n<Variable>\n",
            title.trim_start_matches("# ").trim_end(),
            if self.factors.has_opening() { opening } else { "" },
            decimal(original.pomdp.discount),
        );
        let mut declare = |element: &str, attributes: String, values: &[String]| {
            _ = writeln!(
                text,
                "  <{element} {attributes}>\n    <ValueEnum>{}</ValueEnum>\n  </{element}>",
                values.join(" ")
            );
        };
        for Factor { name, values, is_observed, .. } in &self.factors.factors {
            declare(
                "StateVar",
                format!("vnamePrev=\"{name}_0\" vnameCurr=\"{name}_1\" fullyObs=\"{is_observed}\""),
                values,
            );
        }
        sensors.iter().for_each(|sensor| declare("ObsVar", format!("vname=\"{}\"", sensor.name), &sensor.values));
        declare("ActionVar", "vname=\"action\"".to_owned(), &self.actions);
        self.text = text + "  <RewardVar vname=\"reward\"/>\n</Variable>\n";
    }

    fn section<T>(&mut self, name: &str, items: impl Iterator<Item = T>, add: fn(&mut Self, T)) {
        _ = writeln!(self.text, "<{name}>");
        items.for_each(|item| add(self, item));
        _ = writeln!(self.text, "</{name}>");
    }

    /// Of one variable, whose value in each outcome is given by a column.
    fn marginal(&mut self, outcomes: impl Iterator<Item = (u32, f64)>, column: &[u32]) -> Label {
        let mut chances = BTreeMap::<u32, f64>::new();
        outcomes.for_each(|(outcome, chance)| *chances.entry(column[outcome as usize]).or_default() += chance);
        // Sums that differ only in their last bits must be one label.
        let tidy =
            |chance: f64| if chances.len() == 1 { 1.0 } else { format!("{chance:.13e}").parse().unwrap_or(chance) };
        self.rows.intern(&Vec::from_iter(chances.iter().map(|(value, chance)| (*value, tidy(*chance).to_bits()))))
    }

    fn initial(&mut self, factor: &Factor) {
        let label = self.marginal(self.factors.start.iter().copied(), &factor.column);
        let entry = entry("-", "Prob", &self.whole_row(label, factor.values.len()));
        self.table("CondProb", &format!("{}_0", factor.name), "null", &entry);
    }

    fn transition(&mut self, (position, factor): (usize, &Factor)) {
        let factors = self.factors;
        let leaves = self.leaves(|file, state, action| {
            let stays =
                factors.moves(state, action).all(|(next, _)| factor.column[next as usize] == factor.column[state]);
            Some(if stays { KEEP } else { file.marginal(factors.moves(state, action), &factor.column) })
        });
        // SARSOP fails unless every state variable is the parent of some transition.
        let (parents, mut entries) = (parents(&leaves, Some(position)), String::new());
        for leaf @ (_, fixed, label) in &leaves {
            match (label.filter(|label| *label != KEEP), fixed.iter().find(|(own, _)| *own == position)) {
                (Some(label), _) => {
                    entries += &self.distribution(&self.instance(leaf, &parents, None), label, &factor.values)
                }
                (None, Some((_, value))) => {
                    entries += &entry(
                        &format!("{} {}", self.instance(leaf, &parents, None), factor.values[*value as usize]),
                        "Prob",
                        "1.0",
                    );
                }
                (None, None) => {
                    entries += &entry(&(self.instance(leaf, &parents, Some(position)) + " -"), "Prob", "identity")
                }
            }
        }
        self.table("CondProb", &format!("{}_1", factor.name), &self.names(&parents, 0), &entries);
    }

    fn observation(&mut self, sensor: &Sensor) {
        let (factors, mut labels) = (self.factors, FxHashMap::default());
        let leaves =
            self.leaves(|file, state, action| {
                let emission = factors.emission(state, action)? as usize;
                Some(*labels.entry(emission).or_insert_with(|| {
                    file.marginal(factors.layout.emissions[emission].iter().copied(), &sensor.column)
                }))
            });
        let (parents, any) = (parents(&leaves, None), self.rows.intern(&[(0, 1.0_f64.to_bits())]));
        let entry = |leaf: &Leaf| {
            self.distribution(&self.instance(leaf, &parents, None), leaf.2.unwrap_or(any), &sensor.values)
        };
        let entries: String = leaves.iter().map(entry).collect();
        self.table("CondProb", &sensor.name, &self.names(&parents, 1), &entries);
    }

    fn reward(&mut self, divisor: f64) {
        let factors = self.factors;
        let leaves = self.leaves(|file, state, action| {
            Some(file.rows.intern(&[(KEEP, (factors.reward(state, action) / divisor + 0.0).to_bits())]))
        });
        let parents = parents(&leaves, None);
        let paid =
            leaves.iter().filter_map(|leaf| Some((leaf, f64::from_bits(self.rows.rows()[leaf.2? as usize][0].1))));
        let paid = paid.filter(|(leaf, reward)| *reward != 0.0 || leaf.1.is_empty());
        let entries: String =
            paid.map(|(leaf, reward)| entry(&self.instance(leaf, &parents, None), "Value", &decimal(reward))).collect();
        self.table("Func", "reward", &self.names(&parents, 0), &entries);
    }

    /// `label` is nothing where it cannot matter.
    fn leaves(&mut self, mut label: impl FnMut(&mut Self, usize, usize) -> Option<Label>) -> Vec<Leaf> {
        let (factors, mut leaves) = (&self.factors.factors, Vec::new());
        for action in 0..self.actions.len() {
            let labelled = (0..self.factors.states()).filter_map(|state| Some((state, label(self, state, action)?)));
            let mut waiting = vec![(Vec::new(), labelled.collect::<Vec<_>>())];
            while let Some((fixed, states)) = waiting.pop() {
                if states.iter().all(|(_, label)| *label == states[0].1) {
                    leaves.push((action, fixed, states.first().map(|(_, label)| *label)));
                    continue;
                }
                let factor = best_split(factors, &states);
                let mut parts = vec![Vec::new(); factors[factor].values.len()];
                states.into_iter().for_each(|entry| parts[factors[factor].column[entry.0] as usize].push(entry));
                let parts = parts.into_iter().enumerate().rev();
                waiting.extend(parts.map(|(value, part)| ([&fixed[..], &[(factor, value as u32)]].concat(), part)));
            }
        }
        leaves
    }

    fn names(&self, parents: &[usize], time: u8) -> String {
        parents
            .iter()
            .fold("action".to_owned(), |names, parent| format!("{names} {}_{time}", self.factors.factors[*parent].name))
    }

    /// Without the word for the table's own variable. The parent that is `listed` gets a `-`.
    fn instance(&self, (action, fixed, _): &Leaf, parents: &[usize], listed: Option<usize>) -> String {
        let word = |parent: &usize| match fixed.iter().find(|(own, _)| own == parent) {
            Some((_, value)) => &*self.factors.factors[*parent].values[*value as usize],
            None if listed == Some(*parent) => "-",
            None => "*",
        };
        Vec::from_iter([&*self.actions[*action]].into_iter().chain(parents.iter().map(word))).join(" ")
    }

    fn whole_row(&self, label: Label, size: usize) -> String {
        let mut row = vec![0.0; size];
        self.rows.rows()[label as usize].iter().for_each(|&(value, bits)| row[value as usize] = f64::from_bits(bits));
        Vec::from_iter(row.into_iter().map(decimal)).join(" ")
    }

    fn distribution(&self, instance: &str, label: Label, values: &[String]) -> String {
        let row = &self.rows.rows()[label as usize];
        if row.len() > 1 && values.len() <= SHORT_ROW * row.len() {
            return entry(&format!("{instance} -"), "Prob", &self.whole_row(label, values.len()));
        }
        row.iter()
            .map(|&(value, bits)| {
                entry(&format!("{instance} {}", values[value as usize]), "Prob", &decimal(f64::from_bits(bits)))
            })
            .collect()
    }

    fn table(&mut self, element: &str, variable: &str, parents: &str, entries: &str) {
        _ = write!(
            self.text,
            "  <{element}>\n    <Var>{variable}</Var>\n    <Parent>{parents}</Parent>\n    <Parameter type=\"TBL\">\n{entries}    \
             </Parameter>\n  </{element}>\n"
        );
    }
}

fn entry(instance: &str, kind: &str, numbers: &str) -> String {
    format!("      <Entry><Instance>{instance}</Instance><{kind}Table>{numbers}</{kind}Table></Entry>\n")
}

/// The variables that any leaf fixes, in order, and one more if it is `needed`.
fn parents(leaves: &[Leaf], needed: Option<usize>) -> Vec<usize> {
    Vec::from_iter(BTreeSet::from_iter(leaves.iter().flat_map(|leaf| &leaf.1).map(|(factor, _)| *factor).chain(needed)))
}

/// Of the variables that differ among some states, the one that leaves the least entropy in their labels.
fn best_split(factors: &[Factor], states: &[(usize, Label)]) -> usize {
    let entropy = |(position, factor): (usize, &Factor)| {
        let (mut totals, mut counts) = (FxHashMap::<u32, f64>::default(), FxHashMap::<(u32, Label), f64>::default());
        states.iter().for_each(|&(state, label)| *counts.entry((factor.column[state], label)).or_default() += 1.0);
        counts.iter().for_each(|((value, _), count)| *totals.entry(*value).or_default() += count);
        let left: f64 = counts.iter().map(|((value, _), count)| count * libm::log(totals[value] / count)).sum();
        (totals.len() > 1).then_some((left, position))
    };
    let best = factors.iter().enumerate().filter_map(entropy).min_by(|a, b| a.0.total_cmp(&b.0));
    best.expect("two states differ in some variable").1
}
