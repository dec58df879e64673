//! One setting of an algorithm: what it may be, its default, and the checks on what users write.

use std::fmt;

use super::Paper;
use crate::agents::explore::Explore;
use crate::agents::schedule::Schedule;
use crate::compile::{Setting, SettingValue};
use crate::diagnostic::{Diagnostic, counted, listed};

/// One setting. Its default also says what kind of value it takes.
pub(crate) struct Hyperparameter {
    pub name: &'static str,
    pub meaning: &'static str,
    pub(in crate::agents) default: Choice,
}

#[derive(Clone, Copy)]
pub(in crate::agents) enum Choice {
    Real(f64),
    /// Above 0.
    Positive(f64),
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
    /// Above 0, if it is given.
    Seconds(Option<f64>),
    Policy,
    Paper(bool, &'static Paper),
}

const TRUTHS: &[&str] = &["true", "false"];

impl Choice {
    pub const fn flag(is_on: bool) -> Self {
        Self::Word(if is_on { "true" } else { "false" }, TRUTHS)
    }

    pub fn is_in_range(self) -> bool {
        match self {
            Self::Real(value) => value.is_finite(),
            Self::Fraction(value) | Self::Discount(Some(value)) => (0.0..=1.0).contains(&value),
            Self::Count(value) => value >= 1,
            Self::Positive(value) | Self::Seconds(Some(value)) => value > 0.0,
            Self::Size(value, [least, most]) => (least..=most).contains(&value),
            _ => true,
        }
    }

    pub fn replaced(self, setting: &Setting) -> Result<Self, Diagnostic> {
        Ok(match self {
            Self::Real(_) => Self::Real(number(setting, "a number", |_| true)?),
            Self::Positive(_) => Self::Positive(number(setting, "a number above 0", |value| value > 0.0)?),
            Self::Fraction(_) => Self::Fraction(fraction(setting)?),
            Self::Discount(_) => Self::Discount(Some(fraction(setting)?)),
            Self::Seconds(_) => Self::Seconds(Some(number(setting, "a number above 0", |value| value > 0.0)?)),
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
            Self::Word(_, words) => Self::Word(word(setting, words)?, words),
            Self::Paper(_, paper) => Self::Paper(word(setting, TRUTHS)? == "true", paper),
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

fn word(setting: &Setting, words: &[&'static str]) -> Result<&'static str, Diagnostic> {
    Ok(form(setting, &words.iter().map(|word| (*word, 0)).collect::<Vec<_>>())?.0)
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

impl Hyperparameter {
    /// The words that it may be, if it is a choice among words.
    pub fn words(&self) -> &'static [&'static str] {
        match self.default {
            Choice::Word(_, words) => words,
            Choice::Paper(..) => TRUTHS,
            _ => &[],
        }
    }

    pub fn default(&self) -> impl fmt::Display {
        fmt::from_fn(|f| match self.default {
            Choice::Real(value)
            | Choice::Positive(value)
            | Choice::Fraction(value)
            | Choice::Discount(Some(value))
            | Choice::Seconds(Some(value)) => write!(f, "{value}"),
            Choice::Count(value) => write!(f, "{value}"),
            Choice::Size(value, _) => write!(f, "{value}"),
            Choice::Rate(schedule, _) => write!(f, "{schedule}"),
            Choice::Explore(explore) => write!(f, "{explore}"),
            Choice::Word(word, _) => f.write_str(word),
            Choice::Discount(None) => f.write_str("the task's"),
            Choice::Policy | Choice::Seconds(None) => f.write_str("none"),
            Choice::Paper(is_chosen, _) => write!(f, "{is_chosen}"),
        })
    }
}
