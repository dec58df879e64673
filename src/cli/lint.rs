//! `hidden-state lint`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;

use super::input::Reading;
use super::{Status, terminal};
use crate::diagnostic::{Severity, counted};
use crate::export::json;
use crate::lint::{Levels, RULES, lint};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// Fail on this rule, or with `warnings` on any warning
    #[arg(long, value_name = "RULE", value_parser = rule(&["warnings"]), hide_possible_values = true)]
    deny: Vec<String>,
    /// Make this rule a warning
    #[arg(long, value_name = "RULE", value_parser = rule(&[]), hide_possible_values = true)]
    warn: Vec<String>,
    /// Leave this rule out; `hidden-state explain` lists them
    #[arg(long, value_name = "RULE", value_parser = rule(&[]), hide_possible_values = true)]
    allow: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn rule(more: &'static [&'static str]) -> PossibleValuesParser {
    PossibleValuesParser::new(more.iter().copied().chain(RULES.iter().map(|rule| rule.name)))
}

pub(super) fn run(Arguments { files, reading, deny, warn, allow, json }: Arguments) -> Status {
    let levels = Levels { allow, warn, deny };
    let mut all = Vec::new();
    for path in &files {
        let diagnostics =
            reading.open(path, None).map_or_else(|errors| errors, |(project, errors)| lint(&project, errors, &levels));
        all.extend(diagnostics.into_iter().map(|diagnostic| (path.display().to_string(), diagnostic)));
    }
    let count = |severity| all.iter().filter(|(_, diagnostic)| diagnostic.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    if json {
        terminal::print(&json::diagnostics(&all))?;
    } else {
        terminal::report(all.into_iter().map(|(_, diagnostic)| diagnostic).collect());
        terminal::say(&format!(
            "{}: {}, {}",
            counted(files.len(), "file"),
            counted(errors, "error"),
            counted(warnings, "warning")
        ));
    }
    if errors == 0 { Ok(()) } else { Err(Vec::new()) }
}
