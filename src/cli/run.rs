//! `hidden-state run`.

use std::path::PathBuf;
use std::sync::Arc;

use super::choices::Choices;
use super::execute::{Jobs, Shard, causes, complaints, every_run, execute, run_some};
use super::flags::limit;
use super::folder::Folder;
use super::input::Input;
use super::publish::publish;
use super::recipe::Recipe;
use super::scratch::Scratch;
use super::{Status, terminal, verdict};
use crate::diagnostic::counted;
use crate::experiment::{Archive, Outcome};
use crate::export::{report, results};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    jobs: Jobs,
    /// Keep each run in this folder, to resume from, and write tables, figures and a report there
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Make only the Kth of N shares of the runs, for `merge` to join
    #[arg(long, value_name = "K/N", requires = "out", conflicts_with = "json")]
    shard: Option<Shard>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Arguments { input, choices, jobs, out, shard, json }: &Arguments) -> Status {
    let root = input.read()?;
    let project = input.open_read(root.clone(), limit(choices.limit))?;
    let plans = choices.plans(&project, input.task()?)?;
    let Some(path) = out else {
        let outcomes = execute(&project, &plans, jobs, &(Arc::new(Scratch::default()) as _))?;
        return present(&outcomes, *json, None);
    };
    let recipe = Recipe::new(&root, &project, input, choices);
    let folder = Arc::new(Folder::claim(path, &recipe)?);
    let progress = || {
        let own =
            every_run(&plans).enumerate().filter(|(position, _)| shard.is_none_or(|shard| shard.holds(*position)));
        own.fold((0, 0), |(done, all), (_, (key, _))| (done + usize::from(folder.has(key)), all + 1))
    };
    let (done, all) = progress();
    (done < all).then(|| folder.check_release(&recipe.release)).transpose()?;
    if done > 0 {
        terminal::say(&format!("note: {} already holds {done} of {}", path.display(), counted(all, "run")));
    }
    let Some(shard) = shard else {
        return present(&execute(&project, &plans, jobs, &(folder.clone() as _))?, *json, Some(&folder));
    };
    folder.note_shard_count(shard.count)?;
    let runners = run_some(&project, &plans, jobs, &*folder, &|position| shard.holds(position))?;
    terminal::print(&format!(
        "Shard {}/{}: {} of {} finished\n",
        shard.number,
        shard.count,
        progress().0,
        counted(all, "run")
    ))?;
    verdict(runners.iter().flat_map(|(_, failures)| causes(failures)).collect())
}

pub(super) fn present(outcomes: &[Outcome], as_json: bool, folder: Option<&Folder>) -> Status {
    match as_json {
        true => terminal::print_with(|output| results::write(outcomes, output))?,
        false => terminal::print(&report::render(outcomes))?,
    }
    let unwritten = folder.and_then(|folder| publish(folder, outcomes).err());
    verdict(complaints(outcomes).into_iter().chain(unwritten).collect())
}
