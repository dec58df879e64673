//! `hidden-state lint`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;

use super::input::LoadFlags;
use super::{Status, terminal};
use crate::api;
use crate::diagnostic::{Severity, counted};
use crate::formats::json;
use crate::lint::{Levels, RULES};
use crate::system;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Each a .task, .POMDP or .pomdpx file
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    load: LoadFlags,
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

pub(super) fn run(Arguments { files, load, deny, warn, allow, json }: Arguments) -> Status {
    let options = load.options();
    let origins: Vec<_> = files.iter().map(|file| api::Origin::Path(file.clone(), options.clone())).collect();
    let all = api::lint_files(&system::host(), &origins, &Levels { allow, warn, deny })?;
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
