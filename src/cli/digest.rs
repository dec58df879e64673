//! `hidden-state digest`.

use std::path::PathBuf;

use super::recipe::quoted;
use super::{Status, files, terminal, test};
use crate::diagnostic::Diagnostic;
use crate::export::digest::{self, Entry};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, or folders to search for .task files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let mut pinned = Vec::new();
    for path in test::find(&arguments.paths)? {
        match test::pinned(&test::snapshot_of(&path))? {
            Some(report) => pinned.push((files::read(&path)?, report)),
            None => terminal::say(&format!("note: {} has no snapshot, so it is left out", path.display())),
        }
    }
    if pinned.is_empty() {
        return Err(Diagnostic::error("snapshot", "no results are pinned")
            .help("`hidden-state test --update` pins them")
            .into());
    }
    let entries: Vec<_> =
        pinned.iter().map(|(source, report)| Entry { name: source.name(), source: source.text(), report }).collect();
    let paths: Vec<String> = arguments.paths.iter().map(|path| quoted(&path.to_string_lossy())).collect();
    terminal::print(&digest::write(&format!("hidden-state digest {}", paths.join(" ")), &entries))
}
