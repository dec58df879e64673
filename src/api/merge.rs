//! Joins the result folders of shards.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::designs::designs;
use super::execute::{Batch, Shard, every_run};
use super::folder::Folder;
use super::host::Host;
use super::load::{Loaded, Origin};
use super::reply::{Remarks, Reply, reply};
use super::resume::open_for;
use super::run::{Ran, conclude};
use crate::diagnostic::{Checked, Diagnostic, abridged, counted, listed};
use crate::experiment::{Archive, Design, Outcome};

const MOST_NAMED: usize = 8;

/// Gives what one `run` would.
pub(crate) fn merge(host: &Host<'_>, folders: &[PathBuf], out: &Path) -> Reply<Ran> {
    reply(|remarks| {
        let (outcomes, whole, loaded) = gather(host, folders, Some(out), remarks)?;
        Ok(conclude(host, &loaded, outcomes, Some(&whole), remarks))
    })
}

/// The results that some folders hold between them, and the folder that now holds them all: `out`, or else the only one.
pub(super) fn gather(
    host: &Host<'_>,
    folders: &[PathBuf],
    out: Option<&Path>,
    remarks: &mut Remarks,
) -> Checked<(Vec<Outcome>, Arc<Folder>, Arc<Loaded>)> {
    let shards = folders.iter().map(|path| Folder::open(host, path)).collect::<Result<Vec<_>, _>>()?;
    let Folder { recipe, path: first, .. } =
        shards.first().ok_or_else(|| Diagnostic::error("usage", "there is no folder to merge"))?;
    for shard in &shards {
        if let Some(difference) = recipe.difference(&shard.recipe) {
            let message = format!("unlike {}, {} holds results of {difference}", first.display(), shard.path.display());
            return Err(Diagnostic::error("results", message).into());
        }
        shard.check_release(&recipe.release)?;
    }
    let loaded = Origin::Recipe(recipe.clone()).load(host, remarks)?;
    let designs = &designs(&loaded, recipe.task.as_deref(), recipe.run_options(), remarks)?;
    check_each_run_is_there_once(&shards, designs, if out.is_some() { "merge" } else { "use the results" })?;
    out.map(|_| check_agents(&shards, designs)).transpose()?;

    let batch = Batch { host, loaded: &loaded, designs, jobs: None };
    let mut whole = match out {
        Some(out) => open_for(&batch, out, &recipe.numbered(Vec::new(), false))?,
        None => Folder::open(host, first)?,
    };
    whole.keeps_failures = true;
    whole.check_release(&recipe.release)?;
    for shard in shards.iter().filter(|shard| !host.files.is_same(&shard.path, &whole.path)) {
        let mut own = every_run(designs).filter(|(_, key, _)| shard.has_tried(*key));
        own.try_for_each(|(_, key, case)| whole.adopt(shard, key, case))?;
    }
    let whole = Arc::new(whole);
    Ok((batch.complete(&(whole.clone() as _), remarks)?, whole, loaded.clone()))
}

fn check_each_run_is_there_once(shards: &[Folder], designs: &[Design<'_>], verb: &str) -> Checked<()> {
    let (mut missing, mut doubled) = (Vec::new(), Vec::new());
    // Runs that are added are shared out afresh, so two shards may both make one.
    let may_overlap = shards.iter().any(|shard| shard.recipe.is_extended);
    for (turn, key, case) in every_run(designs) {
        let holders: Vec<_> = shards.iter().filter(|shard| shard.has(key)).map(|shard| shard.path.display()).collect();
        let name = || format!("`{}` on `{}` with seed {}", case.agent.label, case.model.name, key.seed);
        match holders.len() {
            0 if !shards.iter().any(|shard| shard.has_tried(key)) => missing.push((turn, name())),
            0 | 1 => {}
            _ if may_overlap => {}
            _ => doubled.push((turn, format!("{}, in {}", name(), listed(holders, "and")))),
        }
    }
    let complaint = |state: &str, runs: &[(usize, String)]| {
        let error = Diagnostic::error("results", format!("cannot {verb}, with {} {state}", counted(runs.len(), "run")));
        let error = runs.iter().take(MOST_NAMED).fold(error, |error, (_, name)| error.help(name));
        let count = shards.iter().find_map(Folder::shard_count).unwrap_or(1);
        let owners: std::collections::BTreeSet<_> = runs.iter().map(|(turn, _)| Shard::holding(*turn, count)).collect();
        let owners = abridged(owners.iter().map(|number| format!("{number}/{count}")), 50);
        if count > 1 { error.help(format!("they belong to shard {owners}")) } else { error }
    };
    let faults = [("missing", missing), ("doubled", doubled)].into_iter().filter(|(_, runs)| !runs.is_empty());
    let errors: Vec<_> = faults.map(|(state, runs)| complaint(state, &runs)).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn check_agents(shards: &[Folder], designs: &[Design<'_>]) -> Result<(), Diagnostic> {
    let lacks = |shard: &&Folder| every_run(designs).any(|(_, key, case)| shard.lacks_agent(key, case));
    let Some(shard) = shards.iter().find(lacks) else { return Ok(()) };
    let message = format!("cannot merge, as a saved agent in {} is missing or damaged", shard.path.display());
    Err(Diagnostic::error("results", message).help("give the `run` command of that shard again, which will remake it"))
}
