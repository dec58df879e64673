//! A history as a person types it: `start: left, listen: left pays -1`.

use super::ranges;
use super::task::OWN_NAMING;
use crate::diagnostic::{Diagnostic, Source, Span, abridged, counted};
use crate::interface::{Action, ActionInfo, Reading, Scalar, SensorInfo, Values};
use crate::model::{Evidence, Model};
use crate::syntax::composed;

/// One step of a history. The first of a history is always its start.
#[derive(Clone)]
pub(crate) struct Entry {
    pub evidence: Evidence,
    /// Where it is written, if it is.
    pub span: Option<Span>,
}

impl Entry {
    /// A start of which nothing is known, but that the episode goes on.
    pub fn unknown_start(model: &Model) -> Self {
        let readings = vec![None; model.interface.sensors.len()];
        Self { evidence: Evidence { action: None, readings, reward: None, terminal: Some(false) }, span: None }
    }
}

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

pub(crate) fn read(text: &str, model: &Model) -> Result<Vec<Entry>, Diagnostic> {
    let mut entries = vec![Entry::unknown_start(model)];
    for (position, span) in split(&whole("--history", text), |letter| ",;\n".contains(letter)).into_iter().enumerate() {
        let in_step = |mut error: Diagnostic| {
            error.message = format!("in step {} of the history, {}", entries.len(), error.message);
            error
        };
        let evidence = step(&span, position == 0, model).map_err(in_step)?;
        entries.truncate(if evidence.action.is_none() { 0 } else { usize::MAX });
        entries.push(Entry { evidence, span: Some(span) });
    }
    Ok(entries)
}

fn step(span: &Span, may_be_start: bool, model: &Model) -> Result<Evidence, Diagnostic> {
    let (mut text, mut reward) = (span.text(), None);
    if let [.., pays, amount] = &split(span, char::is_whitespace)[..]
        && pays.text() == "pays"
    {
        let refusal = || Diagnostic::error("syntax", format!("`{}` is not a number", amount.text())).at(amount);
        (text, reward) = (&text[..pays.start() - span.start()], Some(number(amount.text()).ok_or_else(refusal)?));
    }
    let (words, mut mask) = (split(&part(span, text), char::is_whitespace), Vec::new());
    if let Some(allows) = words.iter().skip(1).rfind(|word| model.interface.has_guards && word.text() == "allows") {
        let list = text[allows.start() - span.start() + allows.text().len()..].trim();
        let inner = list.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(list);
        if !list.is_empty() {
            (text, mask) = (&text[..allows.start() - span.start()], self::mask(&part(span, inner), None, model)?);
        }
    }
    let (taken, seen) = text.split_once(':').unwrap_or((text, &text[text.len()..]));
    let (taken, seen) = (part(span, taken), part(span, seen));
    let action = match (taken.text(), model.interface.action_named("start")) {
        ("start", None) if may_be_start => None,
        ("start", None) => return Err(Diagnostic::error("syntax", "`start` can only come first").at(&taken)),
        ("start", Some(_)) if may_be_start => {
            let error =
                Diagnostic::error("syntax", "`start` could be the opening observation or the action").at(&taken);
            return Err(
                error.help("write `opening: …` first, with `?` if it is unknown; a later `start` is the action")
            );
        }
        ("opening", Some(_)) if may_be_start => None,
        (name, _) => Some(action(model, name, &taken)?),
    };
    let mut readings = observation(&seen, span, model)?;
    readings.extend(mask);
    readings.resize(model.interface.sensors.len(), None);
    Ok(Evidence { action, readings, reward, terminal: Some(false) })
}

/// The action mask, from the names of the actions that are allowed. Errors point to `place`, or else to the name.
pub(super) fn mask(list: &Span, place: Option<&Span>, model: &Model) -> Result<Vec<Option<Reading>>, Diagnostic> {
    let mut mask = vec![Some(0); model.interface.actions.len()];
    for name in split(list, |letter| letter == ',' || letter.is_whitespace()) {
        mask[action(model, name.text(), place.unwrap_or(&name))?] = Some(1);
    }
    Ok(mask)
}

/// Sensors that say nothing of the world may be left out, and `?` stands for a reading that is not known.
fn observation(seen: &Span, step: &Span, model: &Model) -> Result<Vec<Option<Reading>>, Diagnostic> {
    let (sensors, text) = (model.interface.own_sensors(), seen.text());
    let mut readings = vec![None; sensors.len()];
    let is_lone_value = sensors.len() == 1 && reading(&sensors[0], text, seen).is_ok();
    let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).filter(|_| !is_lone_value);
    let items = if text == "?" {
        return Ok(readings);
    } else {
        split(&part(seen, inner.unwrap_or(text)), |letter| letter == ',')
    };
    let informative: Vec<usize> = (0..sensors.len()).filter(|sensor| model.is_informed_by(*sensor)).collect();
    let given = if items.len() == sensors.len() { (0..sensors.len()).collect() } else { informative };
    if items.len() != given.len() {
        let message = format!("expected {}, but found {}", counted(given.len(), "reading"), items.len());
        let names = abridged(given.iter().map(|sensor| format!("`{}`", sensors[*sensor].name)), 8);
        let form = if given.len() == 1 { "`action: value`" } else { "`action: (value, value, …)`" };
        return Err(Diagnostic::error("syntax", message)
            .at(step)
            .help(format!("write {form}, for {names}; `?` is a value that is not known")));
    }
    for (item, sensor) in items.iter().zip(given).filter(|(item, _)| item.text() != "?") {
        // `play` shows a reading as `x=1`, `crying` or `not crying`.
        let (name, text) = (&*sensors[sensor].name, item.text());
        let named = text.strip_prefix(name).and_then(|rest| rest.trim_start().strip_prefix('='));
        let is_condition = sensors[sensor].values.reading(&Scalar::Bool(true)).is_some();
        let value = match text.strip_prefix("not ").map(str::trim) {
            None if is_condition && text == name => "true",
            Some(denied) if is_condition && denied == name => "false",
            _ => named.map_or(text, str::trim),
        };
        readings[sensor] = Some(reading(&sensors[sensor], value, item)?);
    }
    Ok(readings)
}
