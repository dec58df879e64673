//! The steps of a `run` whose runs another program hands out. A recipe is all that a worker needs.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use super::{Call, Reply, Request, parse, read_recipe};
use crate::cli::execute::{Jobs, every_run, execute, run_some};
use crate::cli::folder::Folder;
use crate::cli::recipe::RELEASE;
use crate::cli::run::present;
use crate::diagnostic::{Checked, Diagnostic};
use crate::experiment::{Archive, Design, Project};
use crate::export::json;

impl Call {
    /// Claims the folder, and gives the recipe and the positions of the runs that the folder lacks.
    pub fn unfinished(&self, words: Vec<OsString>, folder: &Path) -> Reply<(String, Vec<usize>)> {
        self.answer(|| {
            let (project, recipe) = parse::<Request>(words)?.open()?;
            let plans = recipe.choices.plans(&project, recipe.task()?)?;
            let folder = Folder::claim(folder, &recipe)?;
            let lacking = every_run(&plans).enumerate().filter(|(_, (key, _))| !folder.has(*key));
            let positions: Vec<usize> = lacking.map(|(position, _)| position).collect();
            positions.first().map(|_| folder.check_release(RELEASE)).transpose()?;
            Ok((json::pretty(&recipe), positions))
        })
        .without_warnings()
    }

    /// Makes the runs at these positions, which are in order. One that fails is left for `conclude`.
    pub fn make_runs(&self, recipe: &str, positions: &[usize], folder: &Path, jobs: Option<NonZeroUsize>) -> Reply<()> {
        self.answer(|| {
            following(recipe, folder, |project, plans, folder| {
                let wanted = |position| positions.binary_search(&position).is_ok();
                Ok(run_some(project, plans, &Jobs { jobs }, &*folder, &wanted).map(drop)?)
            })
        })
        .without_warnings()
    }

    /// Makes any runs that the folder still lacks, and gives `run`'s JSON.
    pub fn conclude(&self, recipe: &str, folder: &Path, publish: bool, jobs: Option<NonZeroUsize>) -> Reply<String> {
        self.printed(|| {
            following(recipe, folder, |project, plans, folder| {
                let outcomes = execute(project, plans, &Jobs { jobs }, &(folder.clone() as _))?;
                present(&outcomes, true, publish.then_some(&*folder))
            })
        })
    }
}

fn following(
    recipe: &str,
    folder: &Path,
    work: impl FnOnce(&Project, &[Design<'_>], Arc<Folder>) -> Checked<()>,
) -> Checked<()> {
    let recipe = read_recipe(recipe)?;
    if recipe.release != RELEASE {
        let message = format!("this worker has release {RELEASE}, but its caller has {}", recipe.release);
        return Err(Diagnostic::error("results", message).help("install the same one on both").into());
    }
    let project = recipe.open()?;
    let plans = recipe.choices.plans(&project, recipe.task()?)?;
    work(&project, &plans, Arc::new(Folder::claim(folder, &recipe)?))
}
