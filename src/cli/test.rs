//! `hidden-state test`.

use std::path::PathBuf;

use super::input::Jobs;
use super::{Status, host, terminal};
use crate::api::{self, SnapshotVerdict, TestOptions, Tested};
use crate::capacity::Capacity;
use crate::diagnostic::counted;
use crate::system;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, or folders to search for .task files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Write each file's results as its snapshot
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    capacity: Capacity,
}

pub(super) fn run(Arguments { paths, update, jobs: Jobs { jobs }, capacity }: Arguments) -> Status {
    let paths = system::host().files.find_tasks(&paths)?;
    let (options, mut passed) = (TestOptions { update, jobs, capacity }, 0);
    for path in &paths {
        let mut tested = None;
        let status = host::call(|host| api::test(host, path, &options).map(|found| tested = Some(found)), Ok);
        _ = status.map_err(terminal::report);
        let is_ok = tested.as_ref().is_some_and(Tested::passed);
        passed += usize::from(is_ok);
        let remark = tested.as_ref().map_or("it has errors\n".to_owned(), remark);
        terminal::print(&format!("{}  {}: {remark}", if is_ok { "ok    " } else { "FAILED" }, path.display()))?;
    }
    let failed = paths.len() - passed;
    terminal::print(&format!("{}: {passed} passed, {failed} failed\n", counted(paths.len(), "file")))?;
    if failed == 0 { Ok(()) } else { Err(Vec::new()) }
}

fn remark(Tested { claims, claims_that_hold, timed, snapshot }: &Tested) -> String {
    let left_out: String = timed.iter().map(|name| format!("; `{name}` is timed, so it is left out")).collect();
    let claims = format!("{claims_that_hold} of {} hold{left_out}", counted(*claims, "claim"));
    match snapshot {
        SnapshotVerdict::NothingRan if timed.is_empty() => "it compiles, and has no experiment\n".to_owned(),
        SnapshotVerdict::NothingRan => format!("{claims}\n"),
        SnapshotVerdict::Missing => format!("{claims}; there is no snapshot, and `--update` writes one\n"),
        SnapshotVerdict::Matches => format!("{claims}; the snapshot matches\n"),
        SnapshotVerdict::Written(place) => format!("{claims}; wrote {}\n", place.display()),
        SnapshotVerdict::Differs(lines, corrections) => {
            let corrections: String =
                corrections.iter().map(|change| format!("Since this snapshot's release, {change}.\n")).collect();
            format!("{claims}; the snapshot differs, and `--update` accepts this:\n{lines}{corrections}")
        }
    }
}
