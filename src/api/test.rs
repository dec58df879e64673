//! Checks a file's claims, and its results against their snapshot.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::LoadOptions;
use super::designs::design_all;
use super::execute::{Batch, complaints};
use super::host::Host;
use super::load::Origin;
use super::reply::{Reply, reply};
use super::scratch::Scratch;
use crate::capacity::Capacity;
use crate::diagnostic::Diagnostic;
use crate::experiment::{Design, Overrides};
use crate::formats::snapshot;
use crate::interface::Word;
use crate::present::{corrections, report, report_format_1};

pub(crate) struct TestOptions {
    /// Whether to write the results as the snapshot.
    pub update: bool,
    pub jobs: Option<NonZeroUsize>,
    pub capacity: Capacity,
}

/// What became of a file that could be run. Each claim that failed is an error beside this.
pub(crate) struct Tested {
    pub claims: usize,
    pub claims_that_hold: usize,
    /// The experiments that are left out, as they depend on processor time.
    pub timed: Vec<Word>,
    pub snapshot: SnapshotVerdict,
}

pub(crate) enum SnapshotVerdict {
    NothingRan,
    Missing,
    Matches,
    Written(PathBuf),
    /// With the lines that differ, and the corrections since the snapshot's release that may be why.
    Differs(String, Vec<&'static str>),
}

impl Tested {
    pub fn passed(&self) -> bool {
        self.claims_that_hold == self.claims && !matches!(self.snapshot, SnapshotVerdict::Differs(..))
    }
}

pub(crate) fn test(host: &Host<'_>, path: &Path, options: &TestOptions) -> Reply<Tested> {
    reply(|remarks| {
        let origin = Origin::Path(path.to_owned(), LoadOptions { capacity: options.capacity, ..Default::default() });
        let loaded = origin.load(host, remarks)?;
        let (project, mut errors) = (loaded.project(), Vec::new());
        project.check_all(&mut errors);
        if !errors.is_empty() {
            return Err(errors);
        }
        let designs = design_all(project, &project.experiments().map(Some).collect::<Vec<_>>(), &Overrides::default())?;
        let (timed, designs): (Vec<_>, Vec<_>) = designs.into_iter().partition(Design::is_timed);
        let batch = Batch { host, loaded: &loaded, designs: &designs, jobs: options.jobs };
        let mut outcomes = batch.complete(&(Arc::new(Scratch::new(host)) as _), remarks)?;
        if outcomes.iter().any(|outcome| !outcome.failures.is_empty()) {
            return Err(complaints(&outcomes));
        }
        remarks.fail(complaints(&outcomes));

        let (place, now) = (snapshot_of(path), report::render(&outcomes));
        let snapshot = match pinned(host, &place)? {
            None if outcomes.is_empty() => SnapshotVerdict::NothingRan,
            Some((2.., pinned)) if pinned == now.trim_end() => SnapshotVerdict::Matches,
            _ if options.update => {
                place.parent().map(|folder| host.files.create_folder(folder)).transpose()?;
                host.files.write(&place, &snapshot::write(&now))?;
                SnapshotVerdict::Written(place)
            }
            Some((format, pinned)) => {
                // It may have been written before there was a best known value.
                let scales =
                    outcomes.iter_mut().flat_map(|outcome| &mut outcome.results).flat_map(|result| &mut result.scale);
                scales.for_each(|scale| scale.best_known = None);
                let then =
                    if format < 2 { report_format_1::render(&outcomes, &pinned) } else { report::render(&outcomes) };
                let changes = corrections::since(format, &outcomes);
                match pinned == then.trim_end() {
                    true => SnapshotVerdict::Matches,
                    false => SnapshotVerdict::Differs(
                        snapshot::difference(&pinned, if format < 2 { &then } else { &now }),
                        changes,
                    ),
                }
            }
            None => SnapshotVerdict::Missing,
        };
        let claims = outcomes.iter().flat_map(|outcome| &outcome.findings.claims);
        Ok(Tested {
            claims: claims.clone().count(),
            claims_that_hold: claims.filter(|claim| claim.holds).count(),
            timed: timed.into_iter().filter_map(|design| design.name).collect(),
            snapshot,
        })
    })
}

pub(super) fn snapshot_of(path: &Path) -> PathBuf {
    path.with_file_name("snapshots").join(path.with_extension("snap").file_name().unwrap_or_default())
}

/// The format of a snapshot and the report that it holds, if there is one.
pub(super) fn pinned(host: &Host<'_>, place: &Path) -> Result<Option<(u32, String)>, Diagnostic> {
    let unreadable = |cause| {
        Diagnostic::error("snapshot", format!("cannot use {}: {cause}", place.display()))
            .help("to pin afresh, move it away")
    };
    let read = |_| {
        snapshot::read(host.files.read(place)?.text())
            .map(|(format, report)| (format, report.to_owned()))
            .map_err(unreadable)
    };
    host.files.size(place).map(read).transpose()
}
