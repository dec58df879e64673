//! Writes what people read into a result folder: tables, figures and the report.

use super::folder::{FIGURES, Folder, LEARNED, REPORT, RESULTS};
use super::{drawing, files, terminal};
use crate::diagnostic::Diagnostic;
use crate::experiment::Outcome;
use crate::export::{csv, html, results};

pub(super) fn publish(folder: &Folder, outcomes: &[Outcome]) -> Result<(), Diagnostic> {
    let path = &folder.path;
    files::write_with(&path.join(RESULTS), |output| results::write(outcomes, output))?;
    for (name, write) in csv::FILES {
        files::write_with(&path.join(name), |output| write(outcomes, output))?;
    }
    for runs in outcomes.iter().flat_map(|outcome| &outcome.results).map(|result| &result.runs) {
        let details = &runs.first()?.details;
        for (extension, text) in [("dot", &details.diagram), ("task", &details.task)] {
            let place = path.join(format!("{LEARNED}{}.{extension}", runs.result));
            text.as_ref().map_or(Ok(()), |text| files::write(&place, text))?;
        }
    }
    let report = html::write(outcomes, &folder.recipe.origin(), &drawing::svg)?;
    files::create_folder(&path.join(FIGURES))?;
    report.figures.iter().try_for_each(|(name, svg)| files::write(&path.join(FIGURES).join(name), svg))?;
    files::write(&path.join(REPORT), &report.page)?;
    folder.remove_drafts();
    terminal::say(&format!("note: the report is {}", path.join(REPORT).display()));
    Ok(())
}
