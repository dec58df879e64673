//! The discount, the sign of the values, and the lists of states, actions and observations.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::findings::Findings;
use crate::capacity::{Capacity, Quota};
use crate::diagnostic::counted;
use crate::formats::ReadOptions;
use crate::interface::Word;
use crate::syntax::composed;
use crate::syntax::pomdp::{Declaration, File, is_standard_name, numbers, shortened, words};

pub(super) struct Preamble<'a> {
    pub discount: f64,
    pub values_are_costs: bool,
    pub states: List<'a>,
    pub actions: List<'a>,
    /// An MDP file has none.
    pub observations: Option<List<'a>>,
    /// Its heading is `start`, `start include` or `start exclude`.
    pub start: Option<Declaration<'a>>,
    pub capacity: Capacity,
}

pub(super) struct List<'a> {
    pub heading: &'a str,
    pub count: usize,
    /// Empty where the file gives only a count.
    names: IndexSet<Word, FxBuildHasher>,
}

impl<'a> Preamble<'a> {
    pub fn read(file: &File<'a>, options: ReadOptions, findings: &mut Findings<'_>) -> Option<Self> {
        if file.declarations.is_empty() && file.entries.is_empty() {
            let error = findings.error("missing-declaration", findings.top(), "the file holds no model");
            return findings.refuse(error.help("a .POMDP file opens with `discount:`, `values:` and `states:`"));
        }
        let [discount, values, states, actions, observations, start] =
            ["discount", "values", "states", "actions", "observations", "start"]
                .map(|heading| find(file, heading, findings));
        check_order(file, findings);

        let capacity = options.capacity;
        let discount = read_discount(discount, options, findings);
        let values_are_costs = required(values, "values", "`values: reward` or `values: cost`", findings)
            .and_then(|values| read_values(values, findings));
        let [states, actions] =
            [(states, "states", Quota::States), (actions, "actions", Quota::Members)].map(|(list, heading, quota)| {
                let example = format!("a count, as in `{heading}: 2`, or names, as in `{heading}: left right`");
                List::read(required(list, heading, &example, findings)?, capacity, quota, findings)
            });
        let observations = match observations {
            Some(observations) => Some(List::read(observations, capacity, Quota::Observations, findings)?),
            None => None,
        };
        let (states, actions) = (states?, actions?);
        let most = capacity.of(Quota::Edges);
        if states.count.saturating_mul(actions.count) > most {
            let message = format!("{} states with {} actions are too many", states.count, actions.count);
            let advice = format!("states times actions may be at most {most}");
            return findings
                .refuse(findings.error("too-large", states.heading, message).help(advice).help(Quota::Edges.remedy()));
        }
        let start = start.map(|start| Declaration { ..*start });
        Some(Self {
            discount: discount?,
            values_are_costs: values_are_costs?,
            states,
            actions,
            observations,
            start,
            capacity,
        })
    }
}

/// The last declaration with this heading. Only the discount may have several.
fn find<'f, 'a>(file: &'f File<'a>, heading: &str, findings: &mut Findings<'_>) -> Option<&'f Declaration<'a>> {
    let mut all = file.declarations.iter().filter(|declaration| declaration.heading.starts_with(heading));
    let last = all.next_back()?;
    if let Some(first) = all.next().filter(|_| heading != "discount") {
        let error = findings.error("duplicate-declaration", last.heading, format!("`{heading}` is declared twice"));
        findings.refuse::<()>(error.label(&findings.place(first.heading), "first declared here"));
    }
    Some(last)
}

fn check_order(file: &File<'_>, findings: &mut Findings<'_>) {
    let start = file.declarations.iter().find(|declaration| declaration.heading.starts_with("start"));
    let enders = [start.map(|start| start.heading), file.entries.first().map(|entry| entry.address)];
    let is_late = |declaration: &&Declaration<'_>| {
        enders.iter().flatten().any(|ender| ender.as_ptr() < declaration.heading.as_ptr())
    };
    if let Some(late) = file.declarations.iter().find(is_late) {
        let advice = "put the declarations first, then `start`, then `T`, `O` and `R`";
        findings.departure(late.heading, "this line comes later than the format allows", advice);
    }
}

fn required<T>(declaration: Option<T>, heading: &str, example: &str, findings: &mut Findings<'_>) -> Option<T> {
    declaration.or_else(|| {
        let error = findings.error("missing-declaration", findings.top(), format!("the file has no `{heading}:` line"));
        findings.refuse(error.help(format!("add one with {example}")))
    })
}

fn read_discount(declared: Option<&Declaration<'_>>, options: ReadOptions, findings: &mut Findings<'_>) -> Option<f64> {
    let (discount, text) = match options.discount {
        Some(given) => (given, findings.top()),
        None => {
            let declared = required(declared, "discount", "a number from 0 to 1, or pass `--discount`", findings)?;
            match numbers(declared.body).take(2).collect::<Vec<_>>()[..] {
                [number] if !number.value.is_nan() => {
                    super::distribution::check_spelling(number, findings);
                    (number.value, number.text)
                }
                _ => {
                    return findings.refuse(findings.error(
                        "bad-value",
                        declared.heading,
                        "the discount must be one number",
                    ));
                }
            }
        }
    };
    if !(0.0..=1.0).contains(&discount) {
        return findings.refuse(findings.error(
            "bad-value",
            text,
            format!("the discount is {discount}, but must be from 0 to 1"),
        ));
    }
    Some(discount + 0.0)
}

/// Whether they are costs.
fn read_values(declared: &Declaration<'_>, findings: &mut Findings<'_>) -> Option<bool> {
    match declared.body {
        "reward" => Some(false),
        "cost" => Some(true),
        "rewards" | "costs" => {
            findings.departure(declared.body, "`values:` takes the singular, `reward` or `cost`", "drop the `s`");
            Some(declared.body == "costs")
        }
        other => {
            let error = findings.error("bad-value", other, "`values:` must be followed by `reward` or `cost`");
            findings.refuse(error.suggest(other, ["reward", "cost"]))
        }
    }
}

impl<'a> List<'a> {
    /// A count takes a few bytes to write, so it is bounded before anything is allocated for it.
    fn read(declared: &Declaration<'a>, capacity: Capacity, quota: Quota, findings: &mut Findings<'_>) -> Option<Self> {
        let Declaration { heading, body } = *declared;
        let mut list = Self { heading, count: 0, names: IndexSet::default() };
        if is_index(body) {
            list.count = body.parse().unwrap_or(usize::MAX);
        } else {
            words(body).try_for_each(|word| list.declare(word, body, findings))?;
        }
        if list.count == 0 {
            let message = format!("a model needs at least one {}", list.noun());
            return findings
                .refuse(findings.error("bad-value", heading, message).help("give a count, or a list of names"));
        }
        if list.count > capacity.of(quota) {
            let message = format!("a model may have at most {} {heading}", capacity.of(quota));
            return findings.refuse(findings.error("too-large", body, message).help(quota.remedy()));
        }
        Some(list)
    }

    fn declare(&mut self, name: &str, body: &str, findings: &mut Findings<'_>) -> Option<()> {
        if name.starts_with(|first: char| first.is_ascii_digit() || "+-.*".contains(first)) {
            let error = findings.error("bad-value", name, format!("`{name}` cannot name one of the {}", self.heading));
            return findings.refuse(error.help("give one whole number, the count, or names that start with a letter"));
        }
        if let (index, false) = self.names.insert_full(composed(name)) {
            let first = words(body).nth(index).unwrap_or(name);
            let error =
                findings.error("duplicate-declaration", name, format!("two {} are named `{name}`", self.heading));
            return findings.refuse(error.label(&findings.place(first), "the first"));
        }
        if !is_standard_name(name) {
            let advice = "start with an ASCII letter, and go on with letters, digits, `_` or `-`";
            findings.departure(name, "the format does not allow this name", advice);
        }
        self.count += 1;
        Some(())
    }

    pub fn noun(&self) -> &'a str {
        self.heading.trim_end_matches('s')
    }

    /// The item that a name or an index stands for.
    #[inline]
    pub fn find(&self, word: &str, findings: &mut Findings<'_>) -> Option<u32> {
        let named = || self.names.get_index_of(word).or_else(|| self.names.get_index_of(&composed(word)));
        let found = if is_index(word) { word.parse().ok() } else { named() };
        match found {
            Some(index) if index < self.count => Some(index as u32),
            _ => self.refuse(word, findings),
        }
    }

    #[cold]
    fn refuse(&self, word: &str, findings: &mut Findings<'_>) -> Option<u32> {
        if findings.is_full() {
            return None;
        }
        let shown = shortened(word);
        let error = findings.error("unknown-name", word, format!("there is no {} `{shown}`", self.noun()));
        findings.refuse(if is_index(word) || self.names.is_empty() {
            error.help(format!(
                "the file has {}, numbered from 0 to {}",
                counted(self.count, self.noun()),
                self.count - 1
            ))
        } else {
            error.offer(&shown, &self.names)
        })
    }

    pub fn name(&self, index: usize) -> Word {
        self.names.get_index(index).map_or_else(|| index.to_string().into(), Word::clone)
    }

    pub fn all_names(&self) -> Vec<Word> {
        (0..self.count).map(|index| self.name(index)).collect()
    }
}

pub(super) fn is_index(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}
