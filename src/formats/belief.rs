//! A belief as a person types it: `left: 0.9, right: 0.1`, or a probability for each state in turn.

use std::collections::BTreeMap;

use super::words::{number, part, split, squeezed, whole};
use crate::diagnostic::{Diagnostic, Span, abridged, counted, rounded};
use crate::interface::Word;
use crate::model::Finite;

/// Probabilities such as 0.333 may miss a sum of 1 by this much.
const ROUNDING: f64 = 0.005;

/// `listed` names the states in the order that a list of bare numbers follows, which may include some that have no node.
pub(crate) fn read(text: &str, finite: &Finite, listed: &[Word]) -> Result<Vec<(u32, f64)>, Diagnostic> {
    let span = whole("--belief", text);
    let inner = part(&span, text_within_brackets(span.text()));
    let (names, words) = (
        Vec::from_iter((0..finite.nodes()).map(|node| finite.name(node))),
        split(&inner, |letter| letter == ',' || letter.is_whitespace()),
    );
    let mut belief = match words.iter().all(|word| probability(word).is_ok() || number(word.text()).is_some()) {
        true => in_turn(&words, &span, finite, &names, listed)?,
        false => by_name(&inner, finite, &names)?,
    };
    let (total, mut unnamed) = (belief.values().sum::<f64>(), finite.live().filter(|node| !belief.contains_key(node)));
    match (unnamed.next(), unnamed.next()) {
        (Some(last), None) if total < 1.0 - ROUNDING => _ = belief.insert(last, 1.0 - total),
        _ if (total - 1.0).abs() <= ROUNDING => belief.values_mut().for_each(|chance| *chance /= total),
        _ => return Err(mistake(format!("the probabilities add up to {}, not 1", rounded(total, 6)), &span)),
    }
    belief.retain(|_, chance| *chance > 0.0);
    match belief.keys().find(|node| finite.node(**node).terminal) {
        Some(node) => Err(mistake(format!("the episode is over in the state {}", names[*node]), &span)),
        None => Ok(belief.into_iter().map(|(node, chance)| (node as u32, chance)).collect()),
    }
}

fn text_within_brackets(text: &str) -> &str {
    text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text)
}

fn mistake(message: String, span: &Span) -> Diagnostic {
    Diagnostic::error("belief", message).at(span)
}

fn probability(word: &Span) -> Result<f64, Diagnostic> {
    let fraction = || word.text().split_once('/').and_then(|(above, below)| Some(number(above)? / number(below)?));
    let chance = number(word.text()).or_else(fraction).filter(|chance| (0.0..=1.0).contains(chance));
    chance.ok_or_else(|| mistake(format!("`{}` is not a probability, from 0 to 1", word.text()), word))
}

/// The states in which an episode is over may be left out.
fn in_turn(
    words: &[Span],
    span: &Span,
    finite: &Finite,
    names: &[String],
    listed: &[Word],
) -> Result<BTreeMap<usize, f64>, Diagnostic> {
    let nodes: BTreeMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let is_live = |name: &&Word| nodes.get(&***name).is_some_and(|node| !finite.node(*node).terminal);
    let states: Vec<&Word> = listed.iter().filter(|name| words.len() == listed.len() || is_live(name)).collect();
    if words.len() != states.len() {
        let error = mistake(format!("expected {}, but found {}", counted(states.len(), "number"), words.len()), span);
        let example = format!("or name the states: `{}: 1`", states.first().map_or("", |name| name));
        return Err(error.help(format!("give one for each of {}", abridged(&states, 8))).help(example));
    }
    let mut belief = BTreeMap::new();
    for (word, name) in words.iter().zip(states) {
        match (nodes.get(&**name), probability(word)?) {
            (Some(node), chance) => _ = belief.insert(*node, chance),
            (None, 0.0) => {}
            (None, _) => return Err(mistake(format!("the state {name} cannot be reached from the start"), word)),
        }
    }
    Ok(belief)
}

/// The name of a state may have commas, so an entry ends with its probability.
fn by_name(span: &Span, finite: &Finite, names: &[String]) -> Result<BTreeMap<usize, f64>, Diagnostic> {
    let (mut belief, mut parts) = (BTreeMap::new(), Vec::new());
    let separator = if span.text().contains(':') { ':' } else { '=' };
    for item in split(span, |letter| ",;\n".contains(letter)) {
        let Some((name, chance)) = item.text().rsplit_once(separator) else {
            parts.push(item);
            continue;
        };
        parts.push(part(&item, name));
        let node = state(&std::mem::take(&mut parts), finite, names)?;
        if belief.insert(node, probability(&part(&item, chance))?).is_some() {
            return Err(mistake(format!("the state {} is given twice", names[node]), &item));
        }
    }
    let unfinished =
        |rest: &Span| mistake("no probability follows this".to_owned(), rest).help("write `state: probability`");
    parts.last().map_or(Ok(belief), |rest| Err(unfinished(rest)))
}

/// Any parts of a name will do that fit one state alone: `x=1`, or a value, or the name of a variable that is true.
fn state(parts: &[Span], finite: &Finite, names: &[String]) -> Result<usize, Diagnostic> {
    let (span, wanted) =
        (parts[0].to(&parts[parts.len() - 1]), Vec::from_iter(parts.iter().map(|part| squeezed(part.text()))));
    let written = squeezed(span.text());
    if let Some(node) = names.iter().position(|name| *name == written) {
        return Ok(node);
    }
    let has = |name: &str, wanted: &String| {
        let name = format!(",{name},");
        [format!(",{wanted},"), format!("={wanted},"), format!(",{wanted}=true,")]
            .iter()
            .any(|form| name.contains(form))
    };
    let fitting: Vec<usize> =
        finite.live().filter(|node| wanted.iter().all(|wanted| has(&names[*node], wanted))).collect();
    match fitting[..] {
        [node] => Ok(node),
        [] => Err(mistake(format!("no state that can be reached is `{}`", span.text()), &span).offer(&written, names)),
        _ => {
            let error = mistake(format!("`{}` fits {}", span.text(), counted(fitting.len(), "state")), &span);
            Err(error
                .help(format!("they are {}", abridged(fitting.iter().map(|node| format!("`{}`", names[*node])), 4))))
        }
    }
}
