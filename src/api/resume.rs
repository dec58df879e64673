//! Takes a result folder for a recipe. One of another recipe will do, if its finished runs are also runs of this one.

use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::designs::designs;
use super::execute::Batch;
use super::files::Writing;
use super::folder::Folder;
use super::load::Origin;
use super::reply::Remarks;
use crate::diagnostic::{Diagnostic, abridged};
use crate::experiment::{Archive, Case, Design, Project, RunKey};
use crate::formats::RELEASE;
use crate::formats::folder::{RECIPE, RUNS, Recipe, is_reserved};
use crate::formatter::definitions;
use crate::syntax::ast::Item;
use crate::syntax::tokens;

/// Opens the folder for the batch's results, unless it holds any others.
pub(super) fn open_for(
    batch @ Batch { host, .. }: &Batch<'_>,
    path: &Path,
    recipe: &Recipe,
) -> Result<Folder, Diagnostic> {
    let refusal = |what: String, why: &str| {
        Diagnostic::error("results", format!("{} holds {what}", path.display()))
            .help(why)
            .help("nothing in it has been changed; choose another folder, or move this one away")
    };
    let (files, place) = (&*host.files, path.join(RECIPE));
    if files.size(&place).is_none() {
        let ours = files.names_in(path).into_iter().filter(|name| is_reserved(name));
        // Another shard may have taken the folder since the first look.
        if let Some(name) = ours.min().filter(|_| files.size(&place).is_none()) {
            return Err(refusal(format!("`{name}`, but no {RECIPE} to say where it came from"), ""));
        }
        files.create_folder(path)?;
        files.write_with(&place, Writing::Keep, &|output| output.write_all(recipe.write().as_bytes()))?;
    }
    let mut folder = Folder::open(host, path)?;
    if let Some(difference) = recipe.difference(&folder.recipe) {
        let recipe =
            extended(batch, &folder, recipe).map_err(|why| refusal(format!("results of {difference}"), &why))?;
        folder.check_release(RELEASE)?;
        files.write(&place, &recipe.write())?;
        folder.recipe = Arc::new(recipe);
    }
    files.create_folder(&path.join(RUNS))?;
    Ok(folder)
}

/// The recipe for the folder to take on, in which each result keeps the number that its files have.
/// An error says what would be lost.
fn extended(batch: &Batch<'_>, folder: &Folder, recipe: &Recipe) -> Result<Recipe, String> {
    let (old, remarks) = (&folder.recipe, &mut Remarks::default());
    if !recipe.reads_as(old) {
        return Err("its tasks were read with other options, or its agents were saved or not".to_owned());
    }
    let unusable = |errors: Vec<Diagnostic>| abridged(errors, 1);
    let loaded = Origin::Recipe(old.clone()).load(batch.host, remarks).map_err(unusable)?;
    if !loaded.is_language() && old.sources()[0].1 != recipe.sources()[0].1 {
        return Err("its model has changed".to_owned());
    }
    check_definitions(loaded.project(), batch.loaded.project())?;
    let old_designs = designs(&loaded, old.task.as_deref(), old.run_options(), remarks).map_err(unusable)?;

    let wanted: IndexMap<String, &Case> = identified(batch.designs).collect();
    // A result that was left out earlier may have left files behind.
    let names = batch.host.files.names_in(&folder.path.join(RUNS));
    let next = names.iter().filter_map(|name| name.split_once('-')?.0.parse::<u32>().ok()).max();
    let (mut numbers, mut next) = (vec![None; wanted.len()], next.map_or(0, |highest| highest as usize + 1));
    for (result, (identity, case)) in identified(&old_designs).enumerate() {
        let (number, kept) = (old.number(result), wanted.get_full(&identity));
        // Curves from elsewhere are read again at no cost.
        let is_lost =
            |seed: &&u64| case.curves_file().is_none() && kept.is_none_or(|(.., new)| !new.seeds.contains(seed));
        if let Some(seed) = case.seeds.iter().filter(is_lost).find(|&&seed| folder.has(RunKey { result, seed })) {
            let files = folder.path.join(RUNS).join(format!("{number}-seed*.json"));
            return Err(format!(
                "its run of `{}` on `{}` with seed {seed} is not one of these: the agent or its training has changed, or is left out\n\
                 to give up that agent's runs on that task, delete {}",
                case.agent.label,
                case.model.name,
                files.display()
            ));
        }
        kept.iter().for_each(|(position, ..)| numbers[*position] = Some(number));
        next = next.max(number + 1);
    }
    let mut unused = next..;
    let numbers = numbers.into_iter().filter_map(|number| number.or_else(|| unused.next())).collect();
    let seeds = |designs: &[Design<'_>]| {
        Vec::from_iter(identified(designs).map(|(identity, case)| (identity, case.seeds.clone())))
    };
    Ok(recipe.numbered(numbers, old.is_extended || seeds(&old_designs) != seeds(batch.designs)))
}

fn identified<'d>(designs: &'d [Design<'_>]) -> impl Iterator<Item = (String, &'d Case)> {
    designs.iter().flat_map(|design| design.cases.iter().map(|case| (design.identity(case), &**case)))
}

/// Every task, policy, constant and function must stay, and a new one may not take a name that they use.
fn check_definitions(old: &Project, new: &Project) -> Result<(), String> {
    let [before, now] = [old, new].map(|project| {
        let modules = project.library.modules.iter();
        modules.flat_map(|module| definitions(&module.source)).collect::<IndexMap<String, String>>()
    });
    if let Some((_, text)) = before.iter().find(|(meaning, _)| !now.contains_key(*meaning)) {
        return Err(format!("`{}` has changed", text.split(['(', '{', '=']).next().unwrap_or(text).trim()));
    }
    let words: IndexSet<&str> = before.values().flat_map(|text| tokens(text).map(|(_, word)| word)).collect();
    let [before, now] = [old, new].map(|project| {
        let items = project.library.modules.iter().flat_map(|module| &module.file.items);
        Vec::from_iter(
            items.filter(|item| !matches!(item, Item::Agent(_) | Item::Experiment(_))).map(|item| &*item.name().text),
        )
    });
    let count = |names: &[&str], name: &str| names.iter().filter(|own| **own == name).count();
    let clash = now.iter().find(|name| words.contains(**name) && count(&now, name) > count(&before, name));
    clash.map_or(Ok(()), |name| Err(format!("the new definition of `{name}` might change what its tasks mean")))
}
