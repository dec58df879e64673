//! Runs a project's experiments: all their runs, or a share for `merge` or another program to gather.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::RunOptions;
use super::designs::designs;
use super::execute::{Batch, Shard, causes, complaints, every_run};
use super::folder::Folder;
use super::host::Host;
use super::load::Input;
use super::publish::publish;
use super::reply::{Remarks, Reply, reply};
use super::scratch::Scratch;
use crate::diagnostic::{Checked, Diagnostic, counted};
use crate::experiment::{Archive, Outcome};
use crate::formats::RELEASE;
use crate::formats::folder::Recipe;

/// How to make the runs. No result depends on it.
#[derive(Default)]
pub(crate) struct Execution {
    /// By default, a thread for each core.
    pub jobs: Option<NonZeroUsize>,
    /// A folder that keeps each run, to resume from.
    pub out: Option<PathBuf>,
    /// Whether to write no tables, figures or report there.
    pub runs_only: bool,
}

pub(crate) struct Ran {
    pub outcomes: Vec<Outcome>,
    /// Where the report was written, if it was.
    pub report: Option<PathBuf>,
}

/// A run that fails and a claim that does not hold are errors beside the value.
pub(crate) fn run(host: &Host<'_>, input: &Input, options: &RunOptions, execution: &Execution) -> Reply<Ran> {
    let Execution { jobs, out, runs_only } = execution;
    with_batch(host, input, options, *jobs, |batch, recipe, remarks| {
        let Some(path) = out else {
            let outcomes = batch.complete(&(Arc::new(Scratch::new(host)) as _), remarks)?;
            return Ok(conclude(host, outcomes, None, remarks));
        };
        let folder = resume(batch, path, &recipe(), &|_| true, remarks)?;
        let outcomes = batch.complete(&(folder.clone() as _), remarks)?;
        Ok(conclude(host, outcomes, (!runs_only).then_some(&folder), remarks))
    })
}

/// Gives how many of the shard's runs are finished, and how many it has.
pub(crate) fn run_shard(
    host: &Host<'_>,
    input: &Input,
    options: &RunOptions,
    jobs: Option<NonZeroUsize>,
    out: &Path,
    shard: Shard,
) -> Reply<[usize; 2]> {
    with_batch(host, input, options, jobs, |batch, recipe, remarks| {
        let wanted = |position| shard.holds(position);
        let folder = resume(batch, out, &recipe(), &wanted, remarks)?;
        folder.note_shard_count(shard.count)?;
        let failures = batch.run_some(&*folder, &wanted, remarks)?;
        remarks.fail(causes(&failures));
        Ok(finished(batch, &folder, &wanted))
    })
}

/// Claims the folder, and gives its recipe and the positions of the runs that it lacks, for workers to make.
pub(crate) fn unfinished(
    host: &Host<'_>,
    input: &Input,
    options: &RunOptions,
    out: &Path,
) -> Reply<(String, Vec<usize>)> {
    with_batch(host, input, options, None, |batch, recipe, remarks| {
        let recipe = recipe();
        let folder = resume(batch, out, &recipe, &|_| true, remarks)?;
        let lacking = every_run(batch.designs).enumerate().filter(|(_, (key, _))| !folder.has(*key));
        Ok((recipe.write(), lacking.map(|(position, _)| position).collect()))
    })
}

/// Makes the runs at these positions, which are in order. One that fails is left for `run` to meet again.
pub(crate) fn run_positions(
    host: &Host<'_>,
    input: &Input,
    options: &RunOptions,
    jobs: Option<NonZeroUsize>,
    out: &Path,
    positions: &[usize],
) -> Reply<()> {
    with_batch(host, input, options, jobs, |batch, recipe, remarks| {
        let wanted = |position| positions.binary_search(&position).is_ok();
        let folder = resume(batch, out, &recipe(), &wanted, remarks)?;
        Ok(batch.run_some(&*folder, &wanted, remarks).map(drop)?)
    })
}

/// A recipe copies the files' text, so it is made only on demand.
fn with_batch<T>(
    host: &Host<'_>,
    input: &Input,
    options: &RunOptions,
    jobs: Option<NonZeroUsize>,
    work: impl FnOnce(&Batch<'_>, &dyn Fn() -> Recipe, &mut Remarks) -> Checked<T>,
) -> Reply<T> {
    reply(|remarks| {
        let (loaded, task) = (input.origin.load(host, remarks)?, input.task.as_deref());
        let designs = &designs(&loaded, task, options, remarks)?;
        work(&Batch { host, project: loaded.project(), designs, jobs }, &|| loaded.recipe(task, options), remarks)
    })
}

/// Opens a folder to add the wanted runs to.
fn resume(
    batch: &Batch<'_>,
    path: &Path,
    recipe: &Recipe,
    wanted: &dyn Fn(usize) -> bool,
    remarks: &mut Remarks,
) -> Result<Arc<Folder>, Diagnostic> {
    let folder = Folder::claim(batch.host, path, recipe)?;
    let [done, all] = finished(batch, &folder, wanted);
    (done < all).then(|| folder.check_release(RELEASE)).transpose()?;
    if done > 0 {
        remarks.note(format!("{} already holds {done} of {}", path.display(), counted(all, "run")));
    }
    Ok(Arc::new(folder))
}

fn finished(batch: &Batch<'_>, folder: &Folder, wanted: &dyn Fn(usize) -> bool) -> [usize; 2] {
    let own = every_run(batch.designs).enumerate().filter(|(position, _)| wanted(*position));
    own.fold([0, 0], |[done, all], (_, (key, _))| [done + usize::from(folder.has(key)), all + 1])
}

pub(super) fn conclude(host: &Host<'_>, outcomes: Vec<Outcome>, folder: Option<&Folder>, remarks: &mut Remarks) -> Ran {
    remarks.fail(complaints(&outcomes));
    let report = folder.and_then(|folder| publish(host, folder, &outcomes).map_err(|error| remarks.fail([error])).ok());
    Ran { outcomes, report }
}
