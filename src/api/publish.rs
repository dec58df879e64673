//! Writes what people read into a result folder: tables, figures and the report.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::files::Writing;
use super::folder::Folder;
use super::host::Host;
use super::load::Loaded;
use super::pages::task_section;
use crate::diagnostic::Diagnostic;
use crate::experiment::Outcome;
use crate::formats::folder::{AGENTS, FIGURES, LEARNED, REPORT, RESULTS, RUNS};
use crate::formats::{csv, results};
use crate::present::html::{self, Contents};

/// Each takes up to a few seconds to analyse, and a sweep can have thousands.
const MOST_TASKS: usize = 6;

/// Gives the place of the report.
pub(super) fn publish(
    host: &Host<'_>,
    loaded: &Arc<Loaded>,
    folder: &Folder,
    outcomes: &[Outcome],
) -> Result<PathBuf, Diagnostic> {
    let (files, Folder { path, recipe, .. }) = (&*host.files, folder);
    files.write_with(&path.join(RESULTS), Writing::Replace, &|output| results::write(outcomes, output))?;
    for (name, write) in csv::FILES {
        files.write_with(&path.join(name), Writing::Replace, &|output| write(outcomes, output))?;
    }
    for runs in outcomes.iter().flat_map(|outcome| &outcome.results).map(|result| &result.runs) {
        let details = &runs.first()?.details;
        for (extension, text) in [("dot", &details.diagram), ("task", &details.task)] {
            let place = path.join(format!("{LEARNED}{}.{extension}", recipe.number(runs.result)));
            text.as_ref().map_or(Ok(()), |text| files.write(&place, text))?;
        }
    }
    let results = outcomes.iter().flat_map(|outcome| &outcome.results);
    let models =
        IndexMap::<_, _>::from_iter(results.map(|result| (Arc::as_ptr(&result.case.model), &result.case.model)));
    let tasks = Vec::from_iter(models.values().take(MOST_TASKS).map(|model| task_section(loaded, model)));
    let more_tasks = models.len() - tasks.len();
    let contents = Contents { subject: "results", command: recipe.command(), recipe, outcomes, tasks, more_tasks };
    let report = html::write(contents, host.drawer)?;
    files.create_folder(&path.join(FIGURES))?;
    report.figures.iter().try_for_each(|(name, svg)| files.write(&path.join(FIGURES).join(name), svg))?;
    files.write(&path.join(REPORT), &report.page)?;
    [".", RUNS, AGENTS, FIGURES].into_iter().for_each(|inner| files.remove_drafts(&path.join(inner)));
    Ok(path.join(REPORT))
}
