//! `hidden-state merge`.

use std::path::PathBuf;
use std::sync::Arc;

use super::execute::{Jobs, Shard, every_run, execute};
use super::folder::Folder;
use super::run::present;
use super::{Status, files, verdict};
use crate::diagnostic::{Diagnostic, abridged, counted, listed};
use crate::experiment::{Archive, Design};

const MOST_NAMED: usize = 8;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The result folders of the shards
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder for the whole
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let shards = arguments.folders.iter().map(|path| Folder::open(path)).collect::<Result<Vec<_>, _>>()?;
    let recipe = &shards[0].recipe;
    for shard in &shards {
        if let Some(difference) = recipe.difference(&shard.recipe) {
            let message =
                format!("unlike {}, {} holds results of {difference}", shards[0].path.display(), shard.path.display());
            return Err(Diagnostic::error("results", message).into());
        }
        shard.check_release(&recipe.release)?;
    }
    let project = recipe.open()?;
    let plans = recipe.choices.plans(&project, recipe.task()?)?;
    check_each_run_is_there_once(&shards, &plans)?;

    let whole = Arc::new(Folder::claim(&arguments.out, recipe)?);
    whole.check_release(&recipe.release)?;
    for shard in shards.iter().filter(|shard| !files::is_same(&shard.path, &whole.path)) {
        let mut own = every_run(&plans).filter(|(key, _)| shard.has(*key));
        own.try_for_each(|(key, case)| whole.adopt(shard, key, &case.agent.name.text))?;
    }
    let outcomes = execute(&project, &plans, &Jobs::default(), &(whole.clone() as Arc<dyn Archive>))?;
    present(&outcomes, arguments.json, Some(&whole))
}

fn check_each_run_is_there_once(shards: &[Folder], plans: &[Design<'_>]) -> Status {
    let (mut missing, mut doubled) = (Vec::new(), Vec::new());
    for (position, (key, case)) in every_run(plans).enumerate() {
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
    verdict(faults.map(|(state, runs)| complaint(state, &runs)).collect())
}
