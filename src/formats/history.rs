//! A history as a person types it: `start: left, listen: left pays -1`.

use super::words::{action, number, part, reading, split, whole};
use crate::diagnostic::{Diagnostic, Span, abridged, counted};
use crate::interface::{Reading, Scalar};
use crate::model::{Evidence, Model};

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
