//! A model as a `.task` file: named states, arrows and one sensor.

use std::fmt;

use indexmap::IndexMap;

use super::layout::{Arrow, Layout, Payment, Repeats};
use super::spelling::{LINE_WIDTH, Naming, banner, wrapped};
use super::{ModelFormat, Reader, Written};
use crate::model::Pomdp;

pub(crate) static FORMAT: ModelFormat = ModelFormat {
    extension: "task",
    other_extensions: &[],
    holds_horizon: false,
    reader: Reader::Language,
    write: |original| Ok(Written { text: write(original.pomdp, original.title), warnings: Vec::new() }),
};

pub(super) const NAMING: Naming = Naming { is_legal, is_letter_or_digit };
const SENSOR: &str = "seen";

/// Words that have a meaning of their own where a symbol may stand.
const TAKEN: [&str; 18] = [
    "if",
    "then",
    "else",
    "not",
    "and",
    "or",
    "in",
    "div",
    "for",
    "true",
    "false",
    "choose",
    "match",
    "pays",
    "state",
    "none",
    "last_action",
    "pi",
];

/// For a file that has no sensor of our naming.
pub(super) const OWN_NAMING: Naming = Naming { is_legal: is_name, is_letter_or_digit };

pub(super) fn is_legal(name: &str) -> bool {
    is_name(name) && name != SENSOR
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric() && is_letter_or_digit(&first))
        && name.chars().all(|character| character == '_' || is_letter_or_digit(&character))
        && !TAKEN.contains(&name)
}

fn is_letter_or_digit(character: &char) -> bool {
    character.is_ascii_digit() || pest::unicode::XID_START(*character)
}

/// The task means the same as the model. It is named after `title`, which also goes into its first comment.
pub(crate) fn write(pomdp: &Pomdp, title: &str) -> String {
    let layout = Layout::new(pomdp, Repeats::Keep);
    let task = Task {
        pomdp,
        states: NAMING.names(&layout.state_names(), "s"),
        actions: NAMING.names(&pomdp.actions, "a"),
        observations: NAMING.names(&pomdp.observations, "o"),
        layout,
    };
    format!("{}{}task {} {{\n{task}}}\n", banner(title), task.layout.note(), task_name(title))
}

/// `tiger.95` gives `Tiger95`.
pub(super) fn task_name(title: &str) -> String {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let joined: String = title.split(|character| !is_letter_or_digit(&character)).map(capitalised).collect();
    if is_legal(&joined) { joined } else { NAMING.repair(&format!("Model{joined}"), "Model") }
}

struct Task<'a> {
    pomdp: &'a Pomdp,
    layout: Layout<'a>,
    states: Vec<String>,
    actions: Vec<String>,
    observations: Vec<String>,
}

impl fmt::Display for Task<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  discount {}", number(self.pomdp.discount))?;
        if self.pomdp.discount == 1.0 {
            writeln!(f, "  # To run agents without a discount, add a line such as `limit 100 steps`.")?;
        }
        writeln!(f, "{}", wrapped("  states ", &self.states, ",", "    "))?;
        let start = self.layout.start.iter().map(|arrow| (&*self.states[arrow.to as usize], arrow.probability));
        writeln!(f, "{}", draw("  start ", start.collect(), "  "))?;
        let endings = (0..self.states.len()).filter(|&state| self.layout.is_terminal(state));
        match &endings.map(|state| &self.states[state]).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => writeln!(f, "  terminal when state == {only}")?,
            several => writeln!(f, "{}}}", wrapped("  terminal when state in {", several, ",", "    "))?,
        }
        (0..self.actions.len()).try_for_each(|action| self.action(action, f))?;
        self.sensor(f)
    }
}

impl Task<'_> {
    fn action(&self, action: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let running = (0..self.states.len()).filter(|&state| !self.layout.is_terminal(state));
        let everywhere = shared_reward(running.clone().flat_map(|state| self.layout.arrows(state, action)));
        let mut lines =
            Vec::from_iter(everywhere.filter(|paid| *paid != 0.0).map(|paid| format!("    reward {}", number(paid))));
        for state in running {
            let arrows = self.layout.arrows(state, action);
            let pays = |reward: f64| match everywhere.is_some() || reward == 0.0 {
                true => String::new(),
                false => format!(" pays {}", number(reward)),
            };
            let (opening, shared) = (format!("    {} -> ", self.states[state]), shared_reward(arrows.iter()).map(pays));
            let arm = |arrow: &Arrow| {
                let own = if shared.is_some() { String::new() } else { pays(reward(arrow)) };
                format!("{}: {}{own}", chance(arrow.probability), self.states[arrow.to as usize])
            };
            let paid = shared.as_deref().unwrap_or_default();
            match arrows {
                // A state with no arrow stays put.
                [only] if only.to as usize == state && paid.is_empty() => {}
                [only] => lines.push(format!("{opening}{}{paid}", self.states[only.to as usize])),
                _ => lines.push(choose(&opening, arrows.iter().map(arm).collect(), "    ") + paid),
            }
        }
        write!(f, "\n  action {} {{", self.actions[action])?;
        match &lines[..] {
            [] => writeln!(f, "}}"),
            [only] if only.len() < LINE_WIDTH / 2 && !only.contains('\n') => writeln!(f, " {} }}", only.trim_start()),
            _ => writeln!(f, "\n{}\n  }}", lines.join("\n")),
        }
    }

    fn sensor(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\n{}}} =", wrapped(&format!("  sensor {SENSOR}: {{"), &self.observations, ",", "    "))?;
        let mut cases = self.cases();
        if let [(_, only)] = &cases[..] {
            return writeln!(f, "{}", self.by_state("    ", only, "    "));
        }
        writeln!(f, "    match last_action {{")?;
        cases.sort_by_key(|(actions, _)| actions.len());
        for (position, (actions, shows)) in cases.iter().enumerate() {
            let opening = pattern(actions, position + 1 == cases.len() && actions.len() > 1, "      ");
            writeln!(f, "{},", self.by_state(&opening, shows, "      "))?;
        }
        writeln!(f, "    }}")
    }

    /// Gathers the last actions that agree on what each state shows, wherever both can lead to it.
    fn cases(&self) -> Vec<(Vec<&str>, Vec<Option<u32>>)> {
        let mut cases: Vec<(Vec<&str>, Vec<Option<u32>>)> = Vec::new();
        let named = self.actions.iter().map(String::as_str).enumerate();
        for (action, name) in [(self.actions.len(), "none")].into_iter().chain(named) {
            let shows: Vec<_> = (0..self.states.len()).map(|state| self.layout.shows(state)[action]).collect();
            let agree =
                |known: &[Option<u32>]| known.iter().zip(&shows).all(|(a, b)| a.zip(*b).is_none_or(|(a, b)| a == b));
            match cases.iter_mut().rev().find(|(_, known)| agree(known)) {
                Some((names, known)) => {
                    names.push(name);
                    known.iter_mut().zip(&shows).for_each(|(known, shown)| *known = known.or(*shown));
                }
                None => cases.push((vec![name], shows)),
            }
        }
        cases
    }

    fn by_state(&self, opening: &str, shows: &[Option<u32>], indent: &str) -> String {
        let mut arms = IndexMap::<u32, Vec<&str>>::new();
        for (name, emission) in self.states.iter().zip(shows) {
            emission.iter().for_each(|emission| arms.entry(*emission).or_default().push(name));
        }
        let drawn = |opening: &str, emission: u32, indent: &str| {
            let sights = self.layout.emissions[emission as usize].iter();
            draw(opening, sights.map(|&(seen, chance)| (&*self.observations[seen as usize], chance)).collect(), indent)
        };
        // The commonest comes last, as the `else` that also covers the states where nothing matters.
        let commonest = arms.iter().max_by_key(|(_, states)| states.len()).map_or(0, |(emission, _)| *emission);
        let last = arms.shift_remove(&commonest).unwrap_or_default();
        if arms.is_empty() {
            return drawn(opening, commonest, indent);
        }
        let (inner, needs_else) = (format!("{indent}  "), last.len() > 1 || shows.contains(&None));
        let arm =
            |states: &[&str], emission, is_else| drawn(&pattern(states, is_else, &inner), emission, &inner) + ",\n";
        let named: String = arms.iter().map(|(emission, states)| arm(states, *emission, false)).collect();
        format!("{opening}match state {{\n{named}{}{indent}}}", arm(&last, commonest, needs_else))
    }
}

fn reward(arrow: &Arrow) -> f64 {
    match arrow.payment {
        Payment::Flat(reward) => reward,
        Payment::ByObservation(_) => unreachable!("outcomes with different rewards are kept apart"),
    }
}

fn shared_reward<'a>(mut arrows: impl Iterator<Item = &'a Arrow>) -> Option<f64> {
    let first = reward(arrows.next()?);
    arrows.all(|arrow| reward(arrow) == first).then_some(first)
}

pub(super) fn pattern(names: &[&str], is_else: bool, indent: &str) -> String {
    if is_else { format!("{indent}else: ") } else { wrapped(indent, names, ",", indent) + ": " }
}

/// `opening`, then an expression that draws one of the symbols.
pub(super) fn draw(opening: &str, symbols: Vec<(&str, f64)>, indent: &str) -> String {
    match &symbols[..] {
        [(only, _)] => format!("{opening}{only}"),
        [(_, first), ..] if symbols.iter().all(|(_, other)| other == first) => {
            let names = symbols.iter().map(|(name, _)| name);
            wrapped(&format!("{opening}uniform({{"), names, ",", &format!("{indent}  ")) + "})"
        }
        _ => {
            choose(opening, symbols.iter().map(|(name, share)| format!("{}: {name}", chance(*share))).collect(), indent)
        }
    }
}

pub(super) fn choose(opening: &str, arms: Vec<String>, indent: &str) -> String {
    let line = format!("{opening}choose {{ {} }}", arms.join(", "));
    if line.rsplit('\n').next().is_some_and(|last| last.chars().count() <= LINE_WIDTH) {
        return line;
    }
    let inner = format!("{indent}  ");
    format!("{opening}choose {{\n{},\n{indent}}}", wrapped(&inner, arms, ",", &inner))
}

/// Without the noise in its last bits, and as a fraction where that is shorter.
pub(super) fn chance(probability: f64) -> String {
    let decimal = number(format!("{probability:.14e}").parse().unwrap_or(probability));
    let whole = (1.0 / probability).round();
    let is_fraction = decimal.len() > 12 && whole < 1e9 && (whole * probability - 1.0).abs() < 1e-14;
    if is_fraction { format!("1/{whole}") } else { decimal }
}

pub(super) fn number(value: f64) -> String {
    let text = format!("{:?}", value + 0.0);
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}
