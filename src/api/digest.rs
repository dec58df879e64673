//! Gathers the pinned results of many files on one page.

use std::path::PathBuf;

use super::host::Host;
use super::reply::{Reply, reply};
use super::test::{pinned, snapshot_of};
use crate::diagnostic::Diagnostic;
use crate::formats::folder::quoted;
use crate::present::digest::{self, Entry};

/// Takes files, or folders to search, and gives Markdown.
pub(crate) fn digest(host: &Host<'_>, paths: &[PathBuf]) -> Reply<String> {
    reply(|remarks| {
        let mut found = Vec::new();
        for path in host.files.find_tasks(paths)? {
            match pinned(host, &snapshot_of(&path))? {
                Some((format, report)) => {
                    if format < 2 {
                        let path = path.display();
                        remarks.note(format!(
                            "the snapshot of {path} may call a bound optimal; `test --update` renews it"
                        ));
                    }
                    found.push((host.files.read(&path)?, report));
                }
                None => remarks.note(format!("{} has no snapshot, so it is left out", path.display())),
            }
        }
        if found.is_empty() {
            let error = Diagnostic::error("snapshot", "no results are pinned");
            return Err(error.help("`hidden-state test --update` pins them").into());
        }
        let entries: Vec<_> =
            found.iter().map(|(source, report)| Entry { name: source.name(), source: source.text(), report }).collect();
        let paths: Vec<String> = paths.iter().map(|path| quoted(&path.to_string_lossy())).collect();
        Ok(digest::write(&format!("hidden-state digest {}", paths.join(" ")), &entries))
    })
}
