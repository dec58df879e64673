//! The list of bundled files, for a terminal.

use crate::diagnostic::counted;
use crate::formats::json::{BundledFile, Catalogue};
use crate::formats::spelling::wrapped;

pub(crate) fn write(Catalogue { files }: &Catalogue) -> String {
    let width = files.iter().map(|file| file.file.len() + 2).max().unwrap_or(0);
    let row = |BundledFile { file, tasks, experiments, .. }: &BundledFile| {
        let contents = match tasks.is_empty() {
            true => vec![format!("({} on the tasks of other files)", counted(experiments.len(), "experiment"))],
            false => tasks.iter().map(ToString::to_string).collect(),
        };
        wrapped(&format!("{file:width$}"), contents, ",", &" ".repeat(width)) + "\n"
    };
    files.iter().map(row).collect::<String>()
        + "\nAny command takes one of these as its file, and `hidden-state tasks NAME` prints it.\n"
}
