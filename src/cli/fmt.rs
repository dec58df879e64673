//! `hidden-state fmt`.

use std::path::{Path, PathBuf};

use super::{Status, files, terminal, test};
use crate::capacity::Capacity;
use crate::diagnostic::{Checked, Diagnostic, counted};
use crate::formatter::formatted;
use crate::syntax::{count_tokens, pomdp::is_pomdp};

const STANDARD_INPUT: &str = "-";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, folders to search for .task files, or `-` to go from standard input to standard output
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing, but print a diff and fail if a file is not formatted
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    capacity: Capacity,
}

pub(super) fn run(Arguments { paths, check, capacity }: &Arguments) -> Status {
    let (piped, named): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| path == STANDARD_INPUT);
    let mut paths = if named.is_empty() { named } else { test::find(&named)? };
    let is_filter = paths.is_empty();
    paths.extend(piped.into_iter().take(1));
    let (mut changed, mut refused) = (0, 0);
    for path in &paths {
        match format(path, *check, *capacity) {
            Ok(differs) => changed += usize::from(differs),
            Err(errors) => {
                terminal::report(errors);
                refused += 1;
            }
        }
    }
    if !is_filter {
        let verb = if *check { "to reformat" } else { "reformatted" };
        let refusals = if refused == 0 { String::new() } else { format!(", {refused} with errors") };
        terminal::say(&format!("{}: {changed} {verb}{refusals}", counted(paths.len(), "file")));
    }
    if refused > 0 || *check && changed > 0 { Err(Vec::new()) } else { Ok(()) }
}

/// Returns whether the file was not yet formatted.
fn format(path: &Path, check: bool, capacity: Capacity) -> Checked<bool> {
    if is_pomdp(path) {
        return Err(Diagnostic::error("format", format!("{} is not a .task file", path.display())).into());
    }
    let is_piped = path == STANDARD_INPUT;
    let path = if is_piped { Path::new("<stdin>") } else { path };
    let before =
        if is_piped { files::drain(path, std::io::stdin(), capacity) } else { files::bytes_within(path, capacity) }?;
    let source = files::decode(path, &before)?;
    count_tokens(&source, 0, capacity)?;
    let text = formatted(&source)?;
    let after = files::encode_like(&before, &text);
    let differs = after != before;
    // The space that a comma gets would hide that it may have been meant as a decimal point.
    terminal::report(if differs { crate::lint::in_text(&source) } else { Vec::new() });
    match (check, is_piped) {
        (true, _) if differs => terminal::print(&difference(source.name(), source.text(), &text))?,
        (false, true) => terminal::print_with(|output| output.write_all(&after))?,
        (false, false) if differs => files::rewrite(path, &after)?,
        _ => {}
    }
    Ok(differs)
}

fn difference(name: &str, before: &str, after: &str) -> String {
    if before == after {
        return format!("{name}: its lines do not all end in the same way\n");
    }
    // Past the time-out the diff is still right, but longer than it need be.
    let mut lines = similar::TextDiff::configure();
    lines
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(before, after)
        .unified_diff()
        .header(name, name)
        .to_string()
}
