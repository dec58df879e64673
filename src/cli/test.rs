//! `hidden-state test`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::choices::plan_all;
use super::execute::{Jobs, complaints, execute};
use super::scratch::Scratch;
use super::{Status, files, input, terminal};
use crate::capacity::Capacity;
use crate::diagnostic::{Checked, Diagnostic, counted};
use crate::experiment::{Design, Overrides};
use crate::export::{report, snapshot};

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

/// What became of a file that could be run.
struct Verdict {
    passed: bool,
    remark: String,
    difference: String,
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let paths = find(&arguments.paths)?;
    let mut failures = 0;
    for path in &paths {
        let Verdict { passed, remark, difference } = test(path, arguments).unwrap_or_else(|errors| {
            terminal::report(errors);
            Verdict { passed: false, remark: "it has errors".to_owned(), difference: String::new() }
        });
        failures += usize::from(!passed);
        terminal::print(&format!(
            "{}  {}: {remark}\n{difference}",
            if passed { "ok    " } else { "FAILED" },
            path.display()
        ))?;
    }
    terminal::print(&format!(
        "{}: {} passed, {failures} failed\n",
        counted(paths.len(), "file"),
        paths.len() - failures
    ))?;
    if failures == 0 { Ok(()) } else { Err(Vec::new()) }
}

pub(super) fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !(entry.file_name().to_string_lossy().starts_with('.') || entry.path().join("CACHEDIR.TAG").exists())
    };
    let mut found = Vec::new();
    for entry in
        paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_searched))
    {
        let entry = entry.map_err(|error| Diagnostic::error("io", error.to_string()))?;
        if !entry.path().is_dir() && (entry.depth() == 0 || files::has_extension(entry.path(), "task")) {
            found.push(entry.into_path());
        }
    }
    if found.is_empty() { Err(Diagnostic::error("io", "found no .task file")) } else { Ok(found) }
}

pub(super) fn snapshot_of(path: &Path) -> PathBuf {
    path.with_file_name("snapshots").join(path.with_extension("snap").file_name().unwrap_or_default())
}

/// The report that a snapshot holds, if there is one.
pub(super) fn pinned(place: &Path) -> Result<Option<String>, Diagnostic> {
    let unreadable = |cause| {
        Diagnostic::error("snapshot", format!("cannot use {}: {cause}", place.display()))
            .help("to pin afresh, move it away")
    };
    place.exists().then(|| Ok(snapshot::read(files::read(place)?.text()).map_err(unreadable)?.to_owned())).transpose()
}

fn test(path: &Path, arguments: &Arguments) -> Checked<Verdict> {
    let project =
        input::checked(input::Reading { capacity: arguments.capacity, ..Default::default() }.open(path, None)?)?;
    let mut errors = Vec::new();
    project.check_all(&mut errors);
    if !errors.is_empty() {
        return Err(errors);
    }
    let plans = plan_all(&project, &project.experiments().map(Some).collect::<Vec<_>>(), &Overrides::default())?;
    let (timed, plans): (Vec<_>, Vec<_>) = plans.into_iter().partition(Design::is_timed);
    let outcomes = execute(&project, &plans, &arguments.jobs, &(Arc::new(Scratch::default()) as _))?;
    if outcomes.iter().any(|outcome| !outcome.failures.is_empty()) {
        return Err(complaints(&outcomes));
    }
    let (claims, failed) =
        (outcomes.iter().map(|outcome| outcome.findings.claims.len()).sum::<usize>(), complaints(&outcomes));
    let (passed, remark) =
        (failed.is_empty(), format!("{} of {} hold", claims - failed.len(), counted(claims, "claim")));
    terminal::report(failed);
    let left_out =
        timed.iter().flat_map(|plan| &plan.name).map(|name| format!("; `{name}` is timed, so it is left out"));
    let remark = remark + &left_out.collect::<String>();

    let place = snapshot_of(path);
    let pinned = pinned(&place)?;
    let now = report::render(&outcomes);
    let verdict = |pins: bool, news: &str, difference| Verdict {
        passed: passed && pins,
        remark: format!("{remark}; {news}"),
        difference,
    };
    Ok(match pinned {
        None if outcomes.is_empty() && !timed.is_empty() => Verdict { passed, remark, difference: String::new() },
        None if outcomes.is_empty() => {
            Verdict { passed, remark: "it compiles, and has no experiment".to_owned(), difference: String::new() }
        }
        Some(pinned) if pinned == now.trim_end() => verdict(true, "the snapshot matches", String::new()),
        _ if arguments.update => {
            place.parent().map(files::create_folder).transpose()?;
            files::write(&place, &snapshot::write(&now))?;
            verdict(true, &format!("wrote {}", place.display()), String::new())
        }
        Some(pinned) => {
            verdict(false, "the snapshot differs, and `--update` accepts this:", snapshot::difference(&pinned, &now))
        }
        None => verdict(true, "there is no snapshot, and `--update` writes one", String::new()),
    })
}
