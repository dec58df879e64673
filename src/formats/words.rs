//! Numbers, actions and readings as a person or another program writes them, and the parts of a line.

use super::ranges;
use super::task::OWN_NAMING;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::interface::{Action, ActionInfo, Reading, Scalar, SensorInfo, Values};
use crate::model::Model;
use crate::syntax::composed;

/// The parts between the separators that stand outside brackets, trimmed, and without those that are empty.
pub(super) fn parts(whole: &Span, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = Span> {
    let mut depth = 0_i64;
    let pieces = whole.text().split(move |letter| {
        depth += i64::from(matches!(letter, '(' | '[')) - i64::from(matches!(letter, ')' | ']'));
        depth <= 0 && is_separator(letter)
    });
    pieces.filter(|piece| !piece.trim().is_empty()).map(|piece| part(whole, piece))
}

/// As `parts`, for a short text.
pub(crate) fn split(whole: &Span, is_separator: impl Fn(char) -> bool) -> Vec<Span> {
    parts(whole, is_separator).collect()
}

/// The place of a slice of a span's text, trimmed.
pub(super) fn part(whole: &Span, slice: &str) -> Span {
    let slice = slice.trim();
    let start = whole.start() + (slice.as_ptr().addr() - whole.text().as_ptr().addr());
    whole.source().span(start..start + slice.len())
}

pub(crate) fn whole(name: &str, text: &str) -> Span {
    let source = Source::new(name, text);
    source.span(0..source.text().len())
}

pub(super) fn squeezed(text: &str) -> String {
    composed(text).replace(char::is_whitespace, "").replace('−', "-")
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.trim().replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Digits are not read by way of a real, which would round a long number to its neighbour.
fn integer(text: &str) -> Option<i64> {
    let rounded = || number(text).filter(|number| number.fract() == 0.0).map(|whole| whole as i64);
    text.trim().replace('−', "-").parse().ok().or_else(rounded)
}

/// What is left of a name without its letter case, and with its spaces and marks as a `.task` file would have them.
pub(super) fn folded(text: &str) -> String {
    OWN_NAMING.repair(&composed(text).to_lowercase(), "x")
}

/// The position of the one item that passes a test, if there is just one.
pub(super) fn only<T>(items: &[T], passes: impl Fn(&T) -> bool) -> Option<usize> {
    let mut found = (0..items.len()).filter(|at| passes(&items[*at]));
    found.next().filter(|_| found.next().is_none())
}

fn is_written(value: &Scalar, text: &str) -> bool {
    match value {
        Scalar::Bool(value) => truth(text) == Some(*value),
        Scalar::Symbol(own) | Scalar::Text(own) => **own == *text || value.to_string() == text,
        Scalar::Int(value) => integer(text) == Some(*value),
        Scalar::Real(value) => number(text) == Some(*value),
    }
}

/// The position of a value. Letter case counts only where it tells two apart.
fn listed_value(values: &[Scalar], text: &str) -> Option<usize> {
    let (word, lower) = (composed(text), composed(text).to_lowercase());
    let is_alike =
        |value: &Scalar| matches!(value, Scalar::Symbol(own) | Scalar::Text(own) if own.to_lowercase() == lower);
    values.iter().position(|value| is_written(value, &word)).or_else(|| only(values, is_alike))
}

/// The action that is written so, however it is spaced. Where all are of one family, its argument is enough.
pub(crate) fn action(model: &Model, text: &str, span: &Span) -> Result<Action, Diagnostic> {
    let actions = &model.interface.actions;
    let loosely = || actions.iter().position(|action| squeezed(&action.name) == squeezed(text));
    let by_argument = || {
        let is_member = |action: &ActionInfo| action.family == actions[0].family && action.arguments.len() == 1;
        let arguments = actions.iter().map(|action| is_member(action).then(|| action.arguments[0].clone()));
        listed_value(&arguments.collect::<Option<Vec<_>>>()?, text)
    };
    let alike = || only(actions, |action| folded(&action.name) == folded(text));
    model.interface.action_named(text).or_else(loosely).or_else(by_argument).or_else(alike).ok_or_else(|| {
        let error = Diagnostic::error("unknown-name", format!("`{}` has no action `{text}`", model.name));
        error.at(span).offer(text, actions.iter().map(|action| &action.name))
    })
}

/// As spreadsheets and data frames write them too.
pub(super) fn truth(text: &str) -> Option<bool> {
    let truths = [(["false", "no"], 0.0, false), (["true", "yes"], 1.0, true)];
    truths
        .into_iter()
        .find(|(words, value, _)| {
            words.iter().any(|word| text.eq_ignore_ascii_case(word)) || number(text) == Some(*value)
        })
        .map(|found| found.2)
}

pub(super) fn reading(sensor: &SensorInfo, text: &str, span: &Span) -> Result<Reading, Diagnostic> {
    let (found, choices) = match &sensor.values {
        Values::Listed(values) => {
            let position = listed_value(values, text).or_else(|| ranges::holding(values, number(text)?));
            (position.map(|position| position as Reading), &values[..])
        }
        Values::Integers(..) => (integer(text).and_then(|whole| sensor.values.reading(&Scalar::Int(whole))), &[][..]),
        Values::Reals => (number(text).and_then(|real| sensor.values.reading(&Scalar::Real(real + 0.0))), &[][..]),
    };
    found.ok_or_else(|| {
        let error =
            Diagnostic::error("unknown-name", format!("the sensor `{}` cannot show `{text}`", sensor.name)).at(span);
        match sensor.values {
            Values::Listed(_) => error.offer(text, choices.iter().map(Scalar::to_string)),
            Values::Integers(least, most) => error.help(format!("it shows a whole number from {least} to {most}")),
            Values::Reals => error.help("it shows a number"),
        }
    })
}
