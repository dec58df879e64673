//! Runs a project's experiments: all their runs, or a share for `merge` or another program to gather.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::RunOptions;
use super::designs::designs;
use super::execute::{Batch, Shard, causes, complaints, every_run};
use super::folder::Folder;
use super::host::Host;
use super::load::{Input, Loaded, Origin};
use super::publish::publish;
use super::reply::{Remarks, Reply, reply};
use super::resume::open_for;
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
    /// Whether the runs that have failed there are left at that, since workers have just tried them.
    pub keeps_failures: bool,
}

pub(crate) struct Ran {
    pub outcomes: Vec<Outcome>,
    /// Where the report was written, if it was.
    pub report: Option<PathBuf>,
}

/// A run that fails and a claim that does not hold are errors beside the value.
pub(crate) fn run(host: &Host<'_>, input: &Input, options: &RunOptions, execution: &Execution) -> Reply<Ran> {
    let Execution { jobs, out, runs_only, keeps_failures } = execution;
    with_batch(host, input, options, *jobs, |batch, recipe, remarks| {
        let Some(path) = out else {
            let outcomes = batch.complete(&(Arc::new(Scratch::new(host)) as _), remarks)?;
            return Ok(conclude(host, batch.loaded, outcomes, None, remarks));
        };
        let mut folder = resume(batch, path, &recipe(), &|_| true, remarks)?;
        folder.keeps_failures = *keeps_failures;
        let folder = Arc::new(folder);
        let outcomes = batch.complete(&(folder.clone() as _), remarks)?;
        Ok(conclude(host, batch.loaded, outcomes, (!runs_only).then_some(&folder), remarks))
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
        let wanted = |turn| shard.holds(turn);
        let folder = resume(batch, out, &recipe(), &wanted, remarks)?;
        folder.note_shard_count(shard.count)?;
        let failures = batch.run_some(&folder, &wanted, remarks)?;
        remarks.fail(causes(&failures));
        Ok(finished(batch, &folder, &wanted))
    })
}

/// Opens the folder, and gives its recipe and the turns of the runs that it lacks, for workers to make.
pub(crate) fn unfinished(
    host: &Host<'_>,
    input: &Input,
    options: &RunOptions,
    out: &Path,
) -> Reply<(String, Vec<usize>)> {
    with_batch(host, input, options, None, |batch, recipe, remarks| {
        let folder = resume(batch, out, &recipe(), &|_| true, remarks)?;
        let lacking = every_run(batch.designs).filter(|(_, key, _)| !folder.has(*key));
        Ok((folder.recipe.write(), Vec::from_iter(BTreeSet::from_iter(lacking.map(|(turn, ..)| turn)))))
    })
}

/// Makes the runs with these turns, which are in order.
pub(crate) fn run_turns(
    host: &Host<'_>,
    input: &Input,
    options: &RunOptions,
    jobs: Option<NonZeroUsize>,
    out: &Path,
    turns: &[usize],
) -> Reply<()> {
    with_batch(host, input, options, jobs, |batch, recipe, remarks| {
        let wanted = |turn| turns.binary_search(&turn).is_ok();
        let folder = resume(batch, out, &recipe(), &wanted, remarks)?;
        Ok(batch.run_some(&folder, &wanted, remarks).map(drop)?)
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
        let (loaded, task) =
            (input.origin.with_curves(host, &options.curves)?.load(host, remarks)?, input.task.as_deref());
        let designs = &designs(&loaded, task, options, remarks)?;
        let recipe = || {
            if let Origin::Recipe(recipe) = &input.origin {
                Recipe::clone(recipe)
            } else {
                loaded.recipe(task, options)
            }
        };
        work(&Batch { host, loaded: &loaded, designs, jobs }, &recipe, remarks)
    })
}

/// Opens a folder to add the wanted runs to.
fn resume(
    batch: &Batch<'_>,
    path: &Path,
    recipe: &Recipe,
    wanted: &dyn Fn(usize) -> bool,
    remarks: &mut Remarks,
) -> Result<Folder, Diagnostic> {
    let folder = open_for(batch, path, recipe)?;
    // Another release could not make a run again, so it leaves those whose agents are lost as they are.
    let own = every_run(batch.designs).filter(|(turn, ..)| wanted(*turn) && folder.recipe.release == RELEASE);
    let lost =
        own.filter(|(_, key, case)| folder.lacks_agent(*key, case)).map(|(_, key, _)| folder.forget(key)).count();
    if lost > 0 {
        remarks
            .note(format!("{} will be made again, for a saved agent that is missing or damaged", counted(lost, "run")));
    }
    let [done, all] = finished(batch, &folder, wanted);
    (done < all).then(|| folder.check_release(RELEASE)).transpose()?;
    if done > 0 {
        remarks.note(format!("{} already holds {done} of {}", path.display(), counted(all, "run")));
    }
    Ok(folder)
}

fn finished(batch: &Batch<'_>, folder: &Folder, wanted: &dyn Fn(usize) -> bool) -> [usize; 2] {
    let own = every_run(batch.designs).filter(|(turn, ..)| wanted(*turn));
    own.fold([0, 0], |[done, all], (_, key, _)| [done + usize::from(folder.has(key)), all + 1])
}

pub(super) fn conclude(
    host: &Host<'_>,
    loaded: &Arc<Loaded>,
    outcomes: Vec<Outcome>,
    folder: Option<&Folder>,
    remarks: &mut Remarks,
) -> Ran {
    remarks.fail(complaints(&outcomes));
    let report =
        folder.and_then(|folder| publish(host, loaded, folder, &outcomes).map_err(|error| remarks.fail([error])).ok());
    Ran { outcomes, report }
}
