//! Joins the result folders of shards.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::designs::designs;
use super::execute::{Batch, Shard, every_run};
use super::folder::Folder;
use super::host::Host;
use super::load::Origin;
use super::reply::{Reply, reply};
use super::run::{Ran, conclude};
use crate::diagnostic::{Checked, Diagnostic, abridged, counted, listed};
use crate::experiment::{Archive, Design};

const MOST_NAMED: usize = 8;

/// Gives what one `run` would.
pub(crate) fn merge(host: &Host<'_>, folders: &[PathBuf], out: &Path) -> Reply<Ran> {
    reply(|remarks| {
        let shards = folders.iter().map(|path| Folder::open(host, path)).collect::<Result<Vec<_>, _>>()?;
        let Folder { recipe, path: first, .. } =
            shards.first().ok_or_else(|| Diagnostic::error("usage", "there is no folder to merge"))?;
        for shard in &shards {
            if let Some(difference) = recipe.difference(&shard.recipe) {
                let message =
                    format!("unlike {}, {} holds results of {difference}", first.display(), shard.path.display());
                return Err(Diagnostic::error("results", message).into());
            }
            shard.check_release(&recipe.release)?;
        }
        let loaded = Origin::Recipe(recipe.clone()).load(host, remarks)?;
        let designs = &designs(&loaded, recipe.task.as_deref(), recipe.run_options(), remarks)?;
        check_each_run_is_there_once(&shards, designs)?;

        let whole = Arc::new(Folder::claim(host, out, recipe)?);
        whole.check_release(&recipe.release)?;
        for shard in shards.iter().filter(|shard| !host.files.is_same(&shard.path, &whole.path)) {
            let mut own = every_run(designs).filter(|(key, _)| shard.has(*key));
            own.try_for_each(|(key, case)| whole.adopt(shard, key, case))?;
        }
        let batch = Batch { host, project: loaded.project(), designs, jobs: None };
        let outcomes = batch.complete(&(whole.clone() as _), remarks)?;
        Ok(conclude(host, outcomes, Some(&whole), remarks))
    })
}

fn check_each_run_is_there_once(shards: &[Folder], designs: &[Design<'_>]) -> Checked<()> {
    let (mut missing, mut doubled) = (Vec::new(), Vec::new());
    for (position, (key, case)) in every_run(designs).enumerate() {
        let holders: Vec<_> = shards.iter().filter(|shard| shard.has(key)).map(|shard| shard.path.display()).collect();
        let name = || format!("`{}` on `{}` with seed {}", case.agent.label, case.model.name, key.seed);
        match holders.len() {
            0 => missing.push((position, name())),
            1 => {}
            _ => doubled.push((position, format!("{}, in {}", name(), listed(holders, "and")))),
        }
    }
    let complaint = |state: &str, runs: &[(usize, String)]| {
        let error = Diagnostic::error("results", format!("cannot merge, with {} {state}", counted(runs.len(), "run")));
        let error = runs.iter().take(MOST_NAMED).fold(error, |error, (_, name)| error.help(name));
        let count = shards.iter().find_map(Folder::shard_count).unwrap_or(1);
        let owners: std::collections::BTreeSet<_> =
            runs.iter().map(|(position, _)| Shard::holding(*position, count)).collect();
        let owners = abridged(owners.iter().map(|number| format!("{number}/{count}")), 50);
        if count > 1 { error.help(format!("they belong to shard {owners}")) } else { error }
    };
    let faults = [("missing", missing), ("doubled", doubled)].into_iter().filter(|(_, runs)| !runs.is_empty());
    let errors: Vec<_> = faults.map(|(state, runs)| complaint(state, &runs)).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
