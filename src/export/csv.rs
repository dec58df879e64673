//! Results as tidy CSV: one row for each run, or for each evaluation.

use serde_json::Value as Json;

use super::{FORMAT, json};
use crate::experiment::{CaseResult, Checkpoint, Outcome};

const MEASURES: [&str; 10] = [
    "seed",
    "steps",
    "episodes",
    "mean_return",
    "score",
    "memory_gain",
    "success_rate",
    "overt_steps",
    "perceptual_steps",
    "sensing_cost",
];

/// The name and the text of each file.
pub(crate) fn files(outcomes: &[Outcome]) -> Vec<(&'static str, String)> {
    vec![
        ("runs.csv", evaluations(outcomes, true)),
        ("curves.csv", evaluations(outcomes, false)),
        ("tables.csv", tables(outcomes)),
    ]
}

fn evaluations(outcomes: &[Outcome], only_last: bool) -> String {
    let sweeps: indexmap::IndexSet<_> = outcomes.iter().flat_map(|outcome| &outcome.sweeps).collect();
    let headings = ["experiment", "task", "agent"]
        .map(str::to_owned)
        .into_iter()
        .chain(sweeps.iter().map(|name| format!("sweep_{name}")));
    let mut rows = Vec::new();
    for (outcome, result) in
        outcomes.iter().flat_map(|outcome| outcome.results.iter().map(move |result| (outcome, result)))
    {
        let case = &result.case;
        let mut keys =
            vec![Json::from(outcome.name.as_deref()), Json::from(&*case.model.name), Json::from(&*case.agent.label)];
        let swept = |name| {
            outcome
                .sweeps
                .iter()
                .position(|own| own == name)
                .map_or(Json::Null, |sweep| json::value(&case.point[sweep]))
        };
        keys.extend(sweeps.iter().copied().map(swept));
        for run in &result.runs {
            let checkpoints = &run.checkpoints[if only_last { run.checkpoints.len() - 1 } else { 0 }..];
            rows.extend(
                checkpoints.iter().map(|(_, checkpoint)| [&keys[..], &measures(result, run.seed, checkpoint)].concat()),
            );
        }
    }
    write(headings.chain(MEASURES.map(str::to_owned)), rows)
}

fn measures(
    result: &CaseResult,
    seed: u64,
    Checkpoint { trained, evaluation, .. }: &Checkpoint,
) -> [Json; MEASURES.len()] {
    [
        seed.into(),
        trained.steps.into(),
        trained.episodes.into(),
        evaluation.mean_return.into(),
        result.score(evaluation.mean_return).into(),
        result.memory_gain(evaluation.mean_return).into(),
        evaluation.success_rate.into(),
        evaluation.overt_steps.into(),
        evaluation.perceptual_steps.into(),
        evaluation.sensing_cost.into(),
    ]
}

/// One row for each cell of every table, plot and grid.
fn tables(outcomes: &[Outcome]) -> String {
    let mut rows = Vec::new();
    for (outcome, exhibit) in
        outcomes.iter().flat_map(|outcome| outcome.findings.exhibits.iter().map(move |exhibit| (outcome, exhibit)))
    {
        for (row, cells) in exhibit.rows.iter().enumerate() {
            rows.extend(cells.iter().enumerate().map(|(column, cell)| {
                let heading = exhibit.headings.get(column).map_or(Json::from(column), |heading| Json::from(&**heading));
                vec![
                    outcome.name.as_deref().into(),
                    Json::from(&*exhibit.title),
                    row.into(),
                    heading,
                    cell.as_ref().map_or(Json::Null, json::value),
                ]
            }));
        }
    }
    write(["experiment", "table", "row", "column", "value"].map(str::to_owned).into_iter(), rows)
}

fn write(headings: impl Iterator<Item = String>, rows: Vec<Vec<Json>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let headings = headings.chain(["format".to_owned()]).collect();
    let records = rows.iter().map(|row| row.iter().map(field).chain([FORMAT.to_string()]).collect::<Vec<_>>());
    [headings]
        .into_iter()
        .chain(records)
        .for_each(|record| writer.write_record(record).expect("rows of one length fit in memory"));
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

fn field(value: &Json) -> String {
    match value {
        Json::Null => String::new(),
        // A spreadsheet would run such text as a formula.
        Json::String(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => format!("'{text}"),
        Json::String(text) => text.clone(),
        other => other.to_string(),
    }
}
