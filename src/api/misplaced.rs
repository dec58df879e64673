//! What to do with a file that was given to a command which does not read its kind.

use std::path::Path;

use super::catalogue::catalogue;
use super::host::Host;
use crate::diagnostic::Diagnostic;
use crate::formats::folder::{RECIPE, quoted};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Model,
    Log,
    Policy,
    Results,
    /// One that holds no results.
    Folder,
}

/// Adds to the first error the command that would work, if the path looks like another kind than is `wanted`.
pub(super) fn redirect(host: &Host<'_>, path: &Path, wanted: Kind, errors: &mut [Diagnostic]) {
    let name = quoted(&path.to_string_lossy());
    let advice = match kind(host, path).filter(|kind| *kind != wanted) {
        Some(Kind::Model) => format!(
            "it looks like a model: try `hidden-state run {name} --out DIR`, or `hidden-state fit LOG --model {name}`"
        ),
        Some(Kind::Log) => format!(
            "it looks like a log: try `hidden-state fit {name} -o MODEL.task`, or `hidden-state advise FILE --log {name}`"
        ),
        Some(Kind::Policy) => {
            format!("it looks like a policy: try `hidden-state evaluate {name} FILE`, with the task's file last")
        }
        Some(Kind::Results) => {
            format!("it is a result folder: open its report.html, or try `hidden-state export {name}`")
        }
        Some(Kind::Folder) if wanted == Kind::Model => {
            format!("`hidden-state test {name}` runs every .task file in a folder")
        }
        None if wanted == Kind::Model && host.files.size(path).is_none() => {
            let is_meant = |file: &String| Path::new(file).ends_with(path.with_extension("task"));
            let Some(bundled) = catalogue().files.into_iter().map(|own| own.file).find(is_meant) else { return };
            format!("a bundled file has that name: `{bundled}`")
        }
        _ => return,
    };
    if let Some(error) = errors.iter_mut().find(|error| error.is_error()) {
        *error = error.clone().help(advice);
    }
}

fn kind(host: &Host<'_>, path: &Path) -> Option<Kind> {
    let names = host.files.names_in(path);
    if !names.is_empty() {
        return Some(if names.iter().any(|name| name == RECIPE) { Kind::Results } else { Kind::Folder });
    }
    host.files.size(path)?;
    match &*path.extension()?.to_string_lossy().to_lowercase() {
        "task" | "pomdp" | "mdp" | "pomdpx" => Some(Kind::Model),
        "csv" | "tsv" => Some(Kind::Log),
        "policy" | "agent" | "alpha" | "pg" => Some(Kind::Policy),
        _ => None,
    }
}

/// As `redirect`, for one error.
pub(super) fn redirected(host: &Host<'_>, path: &Path, wanted: Kind, mut error: Diagnostic) -> Diagnostic {
    redirect(host, path, wanted, std::slice::from_mut(&mut error));
    error
}
