//! A result folder: its recipe, a file for each finished run, any saved agents, and what is made from those.

mod command;
mod options;
mod recipe;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) use command::{Argument, Command, quoted};
pub use options::{LoadOptions, RunOptions, ScoringOptions};
pub(crate) use recipe::Recipe;

use serde::{Deserialize, Serialize};

use super::{csv, json};
use crate::diagnostic::Diagnostic;
use crate::experiment::{Run, RunKey};

pub(crate) const RECIPE: &str = "recipe.json";
pub(crate) const RESULTS: &str = "results.json";
pub(crate) const REPORT: &str = "report.html";
pub(crate) const FIGURES: &str = "figures";
/// How the names of what each result learned begin.
pub(crate) const LEARNED: &str = "learned-";
pub(crate) const SHARDS: &str = "shards.txt";
pub(crate) const EXPORT: &str = "export";
pub(crate) const RUNS: &str = "runs";
pub(crate) const AGENTS: &str = "agents";

/// Whether a run may write to this name. Some file systems ignore the case of letters.
pub(crate) fn is_reserved(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_numbered =
        |rest: &str| matches!(rest.split_once('.'), Some((n, "dot" | "task")) if n.parse::<usize>().is_ok());
    let mut fixed =
        [RESULTS, REPORT, FIGURES, SHARDS, RUNS, AGENTS].into_iter().chain(csv::FILES.map(|(name, _)| name));
    fixed.any(|fixed| fixed == name) || name.strip_prefix(LEARNED).is_some_and(is_numbered)
}

pub(crate) fn run_path(RunKey { result, seed }: RunKey) -> PathBuf {
    Path::new(RUNS).join(format!("{result}-seed{seed}.json"))
}

pub(crate) fn agent_path(RunKey { result, seed }: RunKey, agent: &str) -> PathBuf {
    Path::new(AGENTS).join(format!("{result}-{agent}-seed{seed}.agent"))
}

pub(crate) fn write_run(run: &Run, output: &mut dyn Write) -> io::Result<()> {
    Ok(serde_json::to_writer(output, run)?)
}

/// An error says why the bytes are not this run.
pub(crate) fn read_run(bytes: &[u8], key: RunKey) -> Result<Run, String> {
    let run: Run = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
    let is_right = run.seed == key.seed && run.is_whole();
    if is_right { Ok(run) } else { Err("it is not the run that its name says".to_owned()) }
}

/// Why a run failed, in place of its own file.
#[derive(Serialize, Deserialize)]
struct Failure {
    code: String,
    message: String,
    help: String,
}

pub(crate) fn failure_path(key: RunKey) -> PathBuf {
    run_path(key).with_extension("failed")
}

pub(crate) fn write_failure(cause: &Diagnostic) -> String {
    json::document(Failure { code: cause.code.to_owned(), message: cause.message.clone(), help: cause.help.clone() })
}

pub(crate) fn read_failure(text: &str) -> Option<Diagnostic> {
    let Failure { code, message, help } = json::read(text, super::FORMAT).ok()?;
    let code = ["diverged", "exception", "experiment", "external", "forbidden", "usage"]
        .into_iter()
        .find(|known| *known == code);
    Some(Diagnostic::error(code.unwrap_or("fault"), message).help(help))
}
