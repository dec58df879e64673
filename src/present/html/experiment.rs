//! An experiment's part of the report: its claims, figures and tables, and then each setting.

use serde_json::{Value as Json, json};

use super::findings;
use super::pictures::{DiagramKind, Pictures};
use super::settings::{self, MOST_SECTIONS, Row, Setting, table, table_by_setting};
use crate::diagnostic::{Diagnostic, rounded};
use crate::experiment::{Claim, Comparison, Outcome, ResultTable};
use crate::formats::folder::{LEARNED, Recipe};
use crate::present::{bounds, figure, report};

/// Of the evidence for one claim.
const MOST_ROWS: usize = 500;
const MOST_CAUSES: usize = 20;

/// Experiments are numbered from 1.
pub(super) fn write(
    number: usize,
    outcome: &Outcome,
    recipe: &Recipe,
    pictures: &mut Pictures<'_>,
) -> Result<Json, Diagnostic> {
    let settings = settings::of(number, outcome);
    let mut sweeps = figure::against_sweeps(outcome);
    let shown =
        Json::from_iter(sweeps.by_ref().take(MOST_SECTIONS).map(|figure| pictures.figure(outcome, "sweep", &figure)));
    let sections = settings.iter().take(MOST_SECTIONS).map(|setting| section(outcome, setting, recipe, pictures));
    let sections = sections.collect::<Result<Vec<_>, _>>()?;
    let result_tables = outcome.findings.tables.iter().map(|own| {
        let mut entry = result_table(own, usize::MAX);
        entry["figure"] = figure::plot(own).map(|figure| pictures.figure(outcome, "plot", &figure)).into();
        entry
    });
    let failures = outcome.failures.iter().take(MOST_CAUSES).map(|failure| {
        let (agent, setting) = (&failure.case.agent.label, report::setting_name(outcome, &failure.case));
        format!("{agent} on {setting}, seed {}: {}", failure.seed, failure.cause.message)
    });
    Ok(json!({
        "title": report::title(outcome),
        "findings": findings::write(outcome, &settings),
        "protocol": Json::from_iter(report::protocol(outcome).lines()),
        "failed_runs": outcome.failures.len(),
        "failures": Json::from_iter(failures),
        "claims": Json::from_iter(outcome.findings.claims.iter().map(claim)),
        "sweeps": shown,
        "more_sweeps": sweeps.count(),
        "result_tables": Json::from_iter(result_tables),
        "every_result": (settings.len() > 1).then(|| every_result(outcome, &settings)),
        "more_settings": settings.len() - sections.len(),
        "settings": sections,
    }))
}

fn claim(claim: &Claim) -> Json {
    let (grounds, is_listed) = (&claim.grounds, claim.grounds.calls.len() <= claim.evidence.len());
    let calls = grounds.calls.iter().filter(|_| grounds.loops.is_empty() && !is_listed).map(ToString::to_string);
    json!({
        "text": claim.span.one_line(),
        "holds": claim.holds,
        "evidence": claim.reasons(),
        "loops": Json::from_iter(grounds.loops.iter().map(|own| result_table(own, MOST_ROWS))),
        "more_calls": calls.clone().count().saturating_sub(MOST_ROWS),
        "calls": Json::from_iter(calls.take(MOST_ROWS)),
    })
}

/// If some rows must be left out, those kept are the ones that end in the rarer of true and false.
fn result_table(own: &ResultTable, most: usize) -> Json {
    let mut rows = report::cells(own);
    if let Some([holding, all]) = own.tally().filter(|_| rows.len() > most) {
        rows.sort_by_key(|row| row.last().is_some_and(|last| last == "true") == (2 * holding > all));
    }
    let more = rows.drain(most.min(rows.len())..).count();
    let rows = Json::from_iter(rows.into_iter().map(|cells| json!({ "cells": cells })));
    json!({ "title": own.title, "table": { "headings": own.headings, "rows": rows }, "more": more, "caveat": own.caveat() })
}

fn every_result(outcome: &Outcome, settings: &[Setting<'_>]) -> Json {
    let rows = settings.iter().flat_map(|setting| {
        let scale = setting.results.first().and_then(|first| first.scale);
        let mut training = settings::rows(report::training(setting.results)).into_iter();
        setting.summary().into_iter().map(move |mut row| {
            row.extend(training.next().unwrap_or_default());
            row.extend(scale.iter().flat_map(bounds::each_yardstick).map(|(name, value)| (name.to_owned(), value)));
            (setting, row)
        })
    });
    table_by_setting(outcome, &Vec::from_iter(rows))
}

fn section(
    outcome: &Outcome,
    setting: &Setting<'_>,
    recipe: &Recipe,
    pictures: &mut Pictures<'_>,
) -> Result<Json, Diagnostic> {
    let &Setting { case, results, .. } = setting;
    let training = settings::rows(report::training(results));
    let comparisons = Comparison::within(results).map(|(one, other, Comparison { lead, margin, probability })| {
        let cells = [
            ("agent", one.case.agent.label.to_string()),
            ("rival", other.case.agent.label.to_string()),
            ("lead in return", rounded(lead, 3)),
            ("95% interval", margin.map_or(report::MISSING.to_owned(), |margin| format!("± {}", rounded(margin, 3)))),
            ("chance that a run beats the rival's", format!("{probability:.2}")),
        ];
        Row::from(cells.map(|(heading, cell)| (heading.to_owned(), cell)))
    });
    let (mut learned, mut runs) = (Vec::new(), Vec::new());
    for result in results {
        let run = result.runs.first()?;
        let (name, details) = (format!("{}, seed {}", result.case.agent.label, run.seed), &run.details);
        if let Some(dot) = &details.diagram {
            let kind = if details.task.is_some() { DiagramKind::Model } else { DiagramKind::Tree };
            let extensions = ["dot"].into_iter().chain(details.task.as_ref().map(|_| "task"));
            let files =
                extensions.map(|extension| format!("{LEARNED}{}.{extension}", recipe.number(result.runs.result)));
            learned.push(json!({ "diagram": pictures.diagram(kind, &name, Ok(dot.clone())), "name": name, "files": Json::from_iter(files) }));
        }
        runs.extend((!details.episodes.is_empty()).then(|| (name, run.clone())));
    }
    let recordings = || {
        let agents = runs.iter().map(|(name, run)| json!({ "name": name, "episodes": run.details.episodes }));
        json!({ "layout": case.tests[0].layout(), "agents": Json::from_iter(agents) })
    };
    let scale = results.first().and_then(|first| first.scale);
    Ok(json!({
        "anchor": setting.anchor,
        "name": report::setting_name(outcome, case),
        "budget": case.schedule.budget(),
        "yardsticks": scale.as_ref().map(bounds::yardsticks),
        "summary": table(setting.summary().iter()),
        "training": training.iter().any(|row| row.len() > 1).then(|| table(training.iter())),
        "looping": Json::from_iter(results.chunks(1).map(report::looping).filter(|text| !text.is_empty())),
        "figure": figure::learning_curves(outcome, results).map(|figure| pictures.figure(outcome, "curves", &figure)),
        "training_figure": figure::training_curves(outcome, results).map(|figure| pictures.figure(outcome, "training", &figure)),
        "comparisons": table(Vec::from_iter(comparisons).iter()),
        "facts": Json::from_iter(report::learned(results).lines().map(str::trim)),
        "learned": learned,
        "has_episodes": !runs.is_empty(),
        "recordings": runs.first().and_then(|_| pictures.recordings(recordings)),
    }))
}
