//! Finds the mistakes in a file.

use super::host::Host;
use super::load::Origin;
use crate::diagnostic::{Diagnostic, tidy};
use crate::lint::{Levels, RULES};

/// Errors and lints alike. If the host has cancelled by the time that the file is read, no task is built.
pub(crate) fn lint(host: &Host<'_>, origin: &Origin, levels: &Levels) -> Vec<Diagnostic> {
    let mut found = match origin.open(host) {
        Ok((loaded, errors)) if !(host.is_cancelled)() => return crate::lint::lint(loaded.project(), errors, levels),
        Ok((_, errors)) | Err(errors) => errors,
    };
    tidy(&mut found);
    found
}

/// Each finding, with the file that was being checked.
pub(crate) fn lint_files(
    host: &Host<'_>,
    origins: &[Origin],
    levels: &Levels,
) -> Result<Vec<(String, Diagnostic)>, Diagnostic> {
    check_rules(levels)?;
    for origin in origins {
        if let Origin::Path(_, options) | Origin::Text(_, options) = origin {
            options.check()?;
        }
    }
    let findings = |origin: &Origin| {
        let name = origin.name().display().to_string();
        lint(host, origin, levels).into_iter().map(move |found| (name.clone(), found))
    };
    Ok(origins.iter().flat_map(findings).collect())
}

fn check_rules(Levels { allow, warn, deny }: &Levels) -> Result<(), Diagnostic> {
    let known = RULES.iter().map(|rule| rule.name);
    let mut named = allow.iter().chain(warn).chain(deny.iter().filter(|name| *name != "warnings"));
    match named.find(|name| known.clone().all(|known| known != *name)) {
        Some(name) => Err(Diagnostic::error("usage", format!("there is no lint rule `{name}`")).offer(name, known)),
        None => Ok(()),
    }
}
