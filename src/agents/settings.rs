//! The settings of an algorithm: what each may be, its default, and the checks on what users write.

use std::{fmt, sync::Arc};

use super::explore::Explore;
use super::schedule::Schedule;
use super::stored::{Restored, Stored, Unfit, require};
use super::{Algorithm, Preset};
use crate::compile::{Deferred, Setting, SettingValue};
use crate::diagnostic::{Checked, Diagnostic, counted, listed};
use crate::interface::{Interface, Word};

/// One setting. Its default also says what kind of value it takes.
pub(crate) struct Knob {
    pub name: &'static str,
    pub meaning: &'static str,
    pub(super) default: Choice,
}

#[derive(Clone, Copy)]
pub(super) enum Choice {
    Real(f64),
    /// From 0 to 1.
    Fraction(f64),
    /// At least 1.
    Count(u64),
    /// A whole number between these two.
    Size(usize, [usize; 2]),
    /// A learning rate, and whether it may depend on visits.
    Rate(Schedule, bool),
    Explore(Explore),
    /// One of the words listed.
    Word(&'static str, &'static [&'static str]),
    /// `None` is the task's.
    Discount(Option<f64>),
    Policy,
}

pub(super) const DISCOUNT: Knob =
    Knob { name: "discount", meaning: "the discount that it learns with", default: Choice::Discount(None) };

pub(super) const EXPLORE: Knob = Knob {
    name: "explore",
    meaning: "`epsilon(rate)`, `boltzmann(temperature)` or `greedy`; the rate or temperature may be a schedule",
    default: Choice::Explore(Explore::Epsilon(Schedule::Constant(0.1))),
};

/// Among stored settings, lists those that the user wrote.
const GIVEN: &str = "given";

#[derive(Clone)]
pub(crate) struct Settings {
    choices: Vec<(&'static str, Choice)>,
    given: Vec<Word>,
    /// The `policy` as written, and then as a table once the task is known.
    pub policy: Option<Deferred>,
    pub(super) preset: Option<Arc<Preset>>,
}

/// Defines the getter for each kind of setting. An algorithm asks only for its own knobs, by their kinds.
macro_rules! getters {
    ($($getter:ident: $pattern:pat => $value:ident as $kind:ty;)*) => {$(
        pub(super) fn $getter(&self, name: &str) -> $kind {
            match self.choices.iter().find(|(knob, _)| *knob == name) {
                Some(&(_, $pattern)) => $value,
                _ => unreachable!("no knob `{name}` of this kind"),
            }
        }
    )*};
}

impl Settings {
    getters! {
        real: Choice::Real(value) | Choice::Fraction(value) => value as f64;
        count: Choice::Count(value) => value as u64;
        size: Choice::Size(value, _) => value as usize;
        rate: Choice::Rate(value, _) => value as Schedule;
        explore: Choice::Explore(value) => value as Explore;
        word: Choice::Word(value, _) => value as &'static str;
        own_discount: Choice::Discount(value) => value as Option<f64>;
    }

    pub(super) fn discount(&self, interface: &Interface) -> f64 {
        self.own_discount(DISCOUNT.name).unwrap_or(interface.discount)
    }

    pub(super) fn is_given(&self, name: &str) -> bool {
        self.given.iter().any(|given| **given == *name)
    }

    pub fn with_preset(self, preset: Option<Arc<Preset>>) -> Self {
        Self { preset, ..self }
    }

    fn usual(knobs: &[Knob], given: Vec<Word>) -> Self {
        Self {
            choices: knobs.iter().map(|knob| (knob.name, knob.default)).collect(),
            given,
            policy: None,
            preset: None,
        }
    }

    /// The numbers and the words, which give an agent its shape. Rates, exploration and the discount serve only training.
    pub fn stored(&self) -> Stored {
        let mut stored = Stored::default();
        for (name, choice) in &self.choices {
            match *choice {
                Choice::Real(value) | Choice::Fraction(value) => stored.put(name, [value]),
                Choice::Count(value) => stored.put(name, [value]),
                Choice::Size(value, _) => stored.put(name, [value]),
                Choice::Word(word, _) => stored.put_text(name, word.to_owned()),
                Choice::Rate(..) | Choice::Explore(_) | Choice::Discount(_) | Choice::Policy => {}
            }
        }
        stored.put_text(GIVEN, self.given.join(" "));
        stored
    }

    /// A knob that is newer than the stored agent keeps its default.
    pub(super) fn restore(knobs: &[Knob], stored: &Stored) -> Restored<Self> {
        let mut settings = Self::usual(knobs, stored.text(GIVEN)?.split_whitespace().map(Word::from).collect());
        for (name, choice) in settings.choices.iter_mut().filter(|(name, _)| stored.has(name)) {
            match choice {
                Choice::Real(value) | Choice::Fraction(value) => *value = stored.one(name)?,
                Choice::Count(value) => *value = stored.one(name)?,
                Choice::Size(value, _) => *value = stored.one(name)?,
                Choice::Word(word, words) => {
                    *word = words.iter().find(|word| stored.text(name) == Ok(word)).ok_or(Unfit(name))?;
                }
                Choice::Rate(..) | Choice::Explore(_) | Choice::Discount(_) | Choice::Policy => {}
            }
            require(name, choice.is_in_range())?;
        }
        Ok(settings)
    }

    pub fn check(algorithm: &Algorithm, given: &[Setting]) -> Checked<Self> {
        let names = given.iter().flat_map(|setting| &setting.name).map(|name| name.text.clone());
        let mut settings = Self::usual(algorithm.knobs, names.collect());
        let errors: Vec<Diagnostic> =
            given.iter().filter_map(|setting| settings.set(algorithm, setting).err()).collect();
        if errors.is_empty() { Ok(settings) } else { Err(errors) }
    }

    fn set(&mut self, algorithm: &Algorithm, setting: &Setting) -> Result<(), Diagnostic> {
        let knobs = algorithm.knobs.iter().map(|knob| knob.name);
        let more = format!("`hidden-state explain {}` describes its settings", algorithm.name);
        let Some(name) = &setting.name else {
            return Err(Diagnostic::error("setting", "a setting is written `name = value`")
                .at(&setting.span)
                .help(more));
        };
        let Some((_, choice)) = self.choices.iter_mut().find(|(knob, _)| **knob == *name.text) else {
            let error = Diagnostic::error("setting", format!("`{}` has no setting `{}`", algorithm.name, name.text))
                .at(&name.span);
            return Err(match usual_name(&name.text).filter(|(knob, _)| algorithm.takes(knob)) {
                Some((_, written)) => error.help(format!("write `{written}`")),
                None => error.offer(&name.text, knobs),
            });
        };
        match &setting.value {
            SettingValue::Constant(value) if value.is_unknown() => {}
            SettingValue::Deferred(policy) => self.policy = Some(policy.clone()),
            _ => *choice = choice.replaced(setting)?,
        }
        Ok(())
    }
}

impl Algorithm {
    pub fn takes(&self, setting: &str) -> bool {
        self.knobs.iter().any(|knob| knob.name == setting)
    }
}

/// The papers' letters for our settings.
fn usual_name(word: &str) -> Option<(&'static str, &'static str)> {
    match word {
        "alpha" | "beta" | "lr" => Some(("learning_rate", "learning_rate = …")),
        "gamma" => Some(("discount", "discount = …")),
        "epsilon" => Some(("explore", "explore = epsilon(…)")),
        "temperature" => Some(("explore", "explore = boltzmann(…)")),
        _ => None,
    }
}

impl Choice {
    fn is_in_range(self) -> bool {
        match self {
            Self::Real(value) => value.is_finite(),
            Self::Fraction(value) => (0.0..=1.0).contains(&value),
            Self::Count(value) => value >= 1,
            Self::Size(value, [least, most]) => (least..=most).contains(&value),
            _ => true,
        }
    }

    fn replaced(self, setting: &Setting) -> Result<Self, Diagnostic> {
        Ok(match self {
            Self::Real(_) => Self::Real(number(setting, "a number", |_| true)?),
            Self::Fraction(_) => Self::Fraction(fraction(setting)?),
            Self::Discount(_) => Self::Discount(Some(fraction(setting)?)),
            Self::Count(_) => Self::Count(count(setting)? as u64),
            Self::Size(_, [least, most]) => {
                let fits = |value: f64| value.fract() == 0.0 && (least as f64..=most as f64).contains(&value);
                Self::Size(
                    number(setting, &format!("a whole number from {least} to {most}"), fits)? as usize,
                    [least, most],
                )
            }
            Self::Rate(_, by_visits) => Self::Rate(schedule(setting, by_visits, fraction)?, by_visits),
            Self::Explore(_) => {
                Self::Explore(match form(setting, &[("epsilon", 1), ("boltzmann", 1), ("greedy", 0)])? {
                    ("epsilon", [rate]) => Explore::Epsilon(schedule(rate, false, fraction)?),
                    (_, [temperature]) => Explore::Boltzmann(schedule(temperature, false, |t| {
                        number(t, "a number of at least 0", |t| t >= 0.0)
                    })?),
                    _ => Explore::Greedy,
                })
            }
            Self::Word(_, words) => {
                Self::Word(form(setting, &words.iter().map(|word| (*word, 0)).collect::<Vec<_>>())?.0, words)
            }
            Self::Policy => self,
        })
    }
}

fn expected(setting: &Setting, wanted: &str) -> Diagnostic {
    let found = match &setting.value {
        SettingValue::Constant(value) => format!("this is {value}"),
        _ => format!("`{}` is not known here", setting.span.one_line()),
    };
    Diagnostic::error("setting", format!("expected {wanted}, but {found}")).at(&setting.span)
}

fn number(setting: &Setting, wanted: &str, allowed: impl Fn(f64) -> bool) -> Result<f64, Diagnostic> {
    let value = if let SettingValue::Constant(value) = &setting.value { value.as_real() } else { None };
    value.filter(|value| allowed(*value)).ok_or_else(|| expected(setting, wanted))
}

fn fraction(setting: &Setting) -> Result<f64, Diagnostic> {
    number(setting, "a number from 0 to 1", |value| (0.0..=1.0).contains(&value))
}

fn count(setting: &Setting) -> Result<f64, Diagnostic> {
    number(setting, "a whole number of at least 1", |value| value >= 1.0 && value.fract() == 0.0)
}

/// One of some words, each with its number of arguments.
fn form<'s>(
    setting: &'s Setting,
    forms: &[(&'static str, usize)],
) -> Result<(&'static str, &'s [Setting]), Diagnostic> {
    let (word, arguments) = match &setting.value {
        SettingValue::Form(name, arguments) => (name.text.to_string(), &arguments[..]),
        SettingValue::Constant(value) => (value.to_string(), &[][..]),
        SettingValue::Deferred(_) => (String::new(), &[][..]),
    };
    match forms.iter().find(|(form, _)| *form == word) {
        Some((form, wanted))
            if *wanted == arguments.len() && arguments.iter().all(|argument| argument.name.is_none()) =>
        {
            Ok((form, arguments))
        }
        Some((form, wanted)) => {
            let message = format!("`{form}` takes {}, without names", counted(*wanted, "argument"));
            Err(Diagnostic::error("setting", message).at(&setting.span))
        }
        None => {
            let written = forms.iter().map(|(form, count)| format!("`{form}{}`", if *count > 0 { "(…)" } else { "" }));
            Err(expected(setting, &listed(written, "or")).suggest(&word, forms.iter().map(|(form, _)| form)))
        }
    }
}

fn schedule(
    setting: &Setting,
    by_visits: bool,
    level: fn(&Setting) -> Result<f64, Diagnostic>,
) -> Result<Schedule, Diagnostic> {
    if let SettingValue::Constant(_) = setting.value {
        return level(setting).map(Schedule::Constant);
    }
    let forms = [("linear", 3), ("exponential", 3), ("visits", 1)];
    let above_zero = |end| level(end).and_then(|_| number(end, "a number above 0", |value| value > 0.0));
    Ok(
        match form(setting, &forms[..2 + usize::from(by_visits)])
            .map_err(|error| error.help("a plain number will do too"))?
        {
            ("linear", [from, to, steps]) => {
                Schedule::Linear { from: level(from)?, to: level(to)?, steps: count(steps)? }
            }
            (_, [from, to, steps]) => {
                Schedule::Exponential { from: above_zero(from)?, to: above_zero(to)?, steps: count(steps)? }
            }
            (_, arguments) => Schedule::Visits { power: fraction(&arguments[0])? },
        },
    )
}

impl Knob {
    /// The words that it may be, if it is a choice among words.
    pub fn words(&self) -> &'static [&'static str] {
        if let Choice::Word(_, words) = self.default { words } else { &[] }
    }

    pub fn default(&self) -> impl fmt::Display {
        fmt::from_fn(|f| match self.default {
            Choice::Real(value) | Choice::Fraction(value) | Choice::Discount(Some(value)) => write!(f, "{value}"),
            Choice::Count(value) => write!(f, "{value}"),
            Choice::Size(value, _) => write!(f, "{value}"),
            Choice::Rate(schedule, _) => write!(f, "{schedule}"),
            Choice::Explore(explore) => write!(f, "{explore}"),
            Choice::Word(word, _) => f.write_str(word),
            Choice::Discount(None) => f.write_str("the task's"),
            Choice::Policy => f.write_str("none"),
        })
    }
}
