//! What is said of a name, in Markdown.

use super::names::{Defined, Meaning};
use super::outline::Kind;
use crate::agents::Hyperparameter;

/// A table or a map may be very long.
const MOST_LINES: usize = 16;
const MOST_CHARACTERS: usize = 2000;

pub(super) fn about(meaning: Meaning<'_>) -> String {
    match meaning {
        Meaning::Defined(defined) => {
            format!("```task\n{}\n```\n\n{}", heading(defined), comment_above(defined)).trim_end().to_owned()
        }
        Meaning::Algorithm(algorithm) => {
            let settings: String = algorithm
                .hyperparameters
                .iter()
                .map(|hyperparameter| format!("\n- {}", setting(hyperparameter)))
                .collect();
            format!("`{}`: {}\n\n{}\n{settings}", algorithm.name, algorithm.summary, algorithm.explanation)
        }
        Meaning::Setting(algorithm, hyperparameter) => {
            format!("{}\n\nA setting of `{}`.", setting(hyperparameter), algorithm.name)
        }
        Meaning::Rule(rule) => format!("`{}` ({}): {}\n\n{}", rule.name, rule.severity, rule.summary, rule.explanation),
        Meaning::Builtin(entry) => format!("```task\n{}\n```\n\n{}", entry.form(), entry.meaning()),
    }
}

/// A few plain words, to stand beside the name in a list.
pub(super) fn summary(meaning: Meaning<'_>) -> String {
    match meaning {
        Meaning::Defined(defined) => noun(defined.definition.kind).to_owned(),
        Meaning::Algorithm(algorithm) => algorithm.summary.to_owned(),
        Meaning::Setting(_, hyperparameter) => {
            format!("{} (default: {})", hyperparameter.meaning, hyperparameter.default())
        }
        Meaning::Rule(rule) => rule.summary.to_owned(),
        Meaning::Builtin(entry) => entry.form().to_owned(),
    }
}

fn setting(hyperparameter: &Hyperparameter) -> String {
    format!("`{}` (default: {}): {}", hyperparameter.name, hyperparameter.default(), hyperparameter.meaning)
}

fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Task => "task",
        Kind::Policy => "policy",
        Kind::Agent => "agent",
        Kind::Experiment => "experiment",
        Kind::Constant => "constant",
        Kind::Function => "function",
        Kind::Procedure => "procedure",
        Kind::Variable => "variable",
        Kind::Parameter => "parameter",
        Kind::Local => "local",
        Kind::Action => "action",
        Kind::Sensor => "sensor",
        Kind::Symbol => "symbol",
    }
}

/// The definition as it is written, without its block. One that has no keyword of its own is labelled.
fn heading(Defined { text, definition }: Defined<'_>) -> String {
    let (text, range) = (text.source.text(), &definition.heading);
    let written = text.get(range.clone()).unwrap_or(&definition.name);
    let shown = &written[..written.floor_char_boundary(MOST_CHARACTERS)];
    let margin = margin(text, range.start).unwrap_or_default();
    let lines: Vec<&str> =
        shown.lines().take(MOST_LINES).map(|line| line.strip_prefix(margin).unwrap_or(line)).collect();
    let ellipsis = if shown.len() < written.len() || shown.lines().count() > MOST_LINES { " …" } else { "" };
    let label = match definition.kind {
        Kind::Parameter | Kind::Local | Kind::Symbol => {
            format!("# the {} `{}`\n", noun(definition.kind), definition.name)
        }
        _ => String::new(),
    };
    format!("{label}{}{ellipsis}", lines.join("\n"))
}

fn comment_above(Defined { text, definition }: Defined<'_>) -> String {
    let (text, start) = (text.source.text(), definition.heading.start);
    let Some(margin) = margin(text, start) else { return String::new() };
    let above = text[..start - margin.len()].lines().rev().map_while(|line| line.trim_start().strip_prefix('#'));
    let mut lines: Vec<&str> = above.map(str::trim).collect();
    lines.reverse();
    lines.join("\n")
}

/// The indentation before an offset, if nothing else is before it on its line.
fn margin(text: &str, offset: usize) -> Option<&str> {
    text.get(..offset)?.rsplit('\n').next().filter(|before| before.trim().is_empty())
}
