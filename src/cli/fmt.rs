//! `hidden-state fmt`.

use std::path::{Path, PathBuf};

use super::{Status, host, terminal};
use crate::api::{self, Reformatted};
use crate::capacity::Capacity;
use crate::diagnostic::counted;
use crate::system;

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

pub(super) fn run(Arguments { paths, check, capacity }: Arguments) -> Status {
    let (piped, named): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path == STANDARD_INPUT);
    let mut paths = if named.is_empty() { named } else { system::host().files.find_tasks(&named)? };
    let is_filter = paths.is_empty();
    paths.extend(piped.into_iter().take(1));
    let (mut changed, mut refused) = (0, 0);
    for path in &paths {
        let is_piped = path == STANDARD_INPUT;
        let status = host::call(
            |host| match is_piped {
                true => api::format_bytes(Path::new("<stdin>"), std::io::stdin(), capacity),
                false => api::format_file(host, path, capacity, !check),
            },
            |Reformatted { before, after, bytes, differs }| {
                changed += usize::from(differs);
                match (check, is_piped) {
                    (true, _) if differs => terminal::print(&difference(before.name(), before.text(), &after)),
                    (false, true) => terminal::print_with(|output| output.write_all(&bytes)),
                    _ => Ok(()),
                }
            },
        );
        refused += usize::from(status.map_err(terminal::report).is_err());
    }
    if !is_filter {
        let verb = if check { "to reformat" } else { "reformatted" };
        let refusals = if refused == 0 { String::new() } else { format!(", {refused} with errors") };
        terminal::say(&format!("{}: {changed} {verb}{refusals}", counted(paths.len(), "file")));
    }
    if refused > 0 || check && changed > 0 { Err(Vec::new()) } else { Ok(()) }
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
