//! The JSON that `--json` and `--out` give. docs/commands.md describes its keys, which only ever grow.

use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::FORMAT;
use crate::compile::Value;
use crate::diagnostic::Diagnostic;
use crate::experiment::{CaseResult, Evaluation, Measure, Outcome, Run};
use crate::interface::Scalar;

#[derive(Serialize)]
struct Document<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

pub(crate) fn document(content: impl Serialize) -> String {
    serde_json::to_string_pretty(&Document { format: FORMAT, content }).expect("every key is text") + "\n"
}

#[derive(Serialize)]
struct Results<'a> {
    results: Vec<ResultEntry<'a>>,
    claims: Vec<ClaimEntry<'a>>,
    tables: Vec<TableEntry<'a>>,
}

#[derive(Serialize)]
struct ResultEntry<'a> {
    experiment: Option<&'a str>,
    task: &'a str,
    agent: &'a str,
    algorithm: &'a str,
    sweep: Map<String, Json>,
    steps: u64,
    episodes: u64,
    #[serde(flatten)]
    measures: Measures,
    interval: Option<[f64; 2]>,
    random_value: Option<f64>,
    memoryless_value: Option<f64>,
    optimal_value: Option<f64>,
    curve_unit: String,
    curve: Vec<Point>,
    runs: Vec<RunEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attention: Option<AttentionEntry>,
}

#[derive(Serialize)]
struct AttentionEntry {
    looks: Map<String, Json>,
    suppressed: Vec<String>,
}

#[derive(Serialize)]
struct Measures {
    #[serde(flatten)]
    evaluation: Evaluation,
    score: Option<f64>,
    memory_gain: Option<f64>,
}

#[derive(Serialize)]
struct Point {
    at: u64,
    mean_return: f64,
    interval: Option<[f64; 2]>,
}

#[derive(Serialize)]
struct RunEntry {
    seed: u64,
    steps: u64,
    episodes: u64,
    #[serde(flatten)]
    measures: Measures,
    training_perceptual_steps: u64,
    training_sensing_cost: f64,
    learned: Map<String, Json>,
}

#[derive(Serialize)]
struct ClaimEntry<'a> {
    experiment: Option<&'a str>,
    claim: String,
    line: usize,
    holds: bool,
    evidence: &'a [String],
}

#[derive(Serialize)]
struct TableEntry<'a> {
    experiment: Option<&'a str>,
    title: &'a str,
    columns: &'a [String],
    rows: Vec<Vec<Json>>,
}

pub(crate) fn results(outcomes: &[Outcome]) -> String {
    let mut all = Results { results: Vec::new(), claims: Vec::new(), tables: Vec::new() };
    for outcome in outcomes {
        let experiment = outcome.name.as_deref();
        all.results.extend(outcome.results.iter().map(|result| result_entry(outcome, result)));
        all.claims.extend(outcome.findings.claims.iter().map(|claim| ClaimEntry {
            experiment,
            claim: claim.span.one_line(),
            line: claim.span.line_and_column().0,
            holds: claim.holds,
            evidence: &claim.evidence,
        }));
        all.tables.extend(outcome.findings.exhibits.iter().map(|exhibit| {
            let rows =
                exhibit.rows.iter().map(|row| row.iter().map(|cell| cell.as_ref().map_or(Json::Null, value)).collect());
            TableEntry { experiment, title: &exhibit.title, columns: &exhibit.headings, rows: rows.collect() }
        }));
    }
    document(all)
}

fn result_entry<'a>(outcome: &'a Outcome, result: &'a CaseResult) -> ResultEntry<'a> {
    let case = &result.case;
    let measures = |evaluation: Evaluation| Measures {
        evaluation,
        score: result.score(evaluation.mean_return),
        memory_gain: result.memory_gain(evaluation.mean_return),
    };
    let interval = |Measure { mean, margin }| margin.map(|margin| [mean - margin, mean + margin]);
    let typical =
        |count: fn(&Run) -> u64| Measure::of(result.runs.iter().map(|run| count(run) as f64)).mean.round() as u64;
    let run_entry = |run: &Run| RunEntry {
        seed: run.seed,
        steps: run.last().trained.steps,
        episodes: run.last().trained.episodes,
        measures: measures(run.last().evaluation),
        training_perceptual_steps: run.perceptual_steps,
        training_sensing_cost: run.sensing_cost,
        learned: run.facts.iter().map(|(fact, value)| ((*fact).to_owned(), Json::from(*value))).collect(),
    };
    let looks: Map<_, _> = result.looks().into_iter().map(|(look, share)| (look.to_owned(), share.into())).collect();
    ResultEntry {
        attention: (!looks.is_empty()).then(|| AttentionEntry { looks, suppressed: result.suppressed() }),
        experiment: outcome.name.as_deref(),
        task: &case.model.name,
        agent: &case.agent.label,
        algorithm: case.algorithm.name,
        sweep: outcome.sweeps.iter().map(|name| name.to_string()).zip(case.point.iter().map(value)).collect(),
        steps: typical(|run| run.last().trained.steps),
        episodes: typical(|run| run.last().trained.episodes),
        measures: measures(result.mean_evaluation()),
        interval: interval(result.last(|evaluation| evaluation.mean_return)),
        random_value: result.scale.map(|scale| scale.random),
        memoryless_value: result.scale.and_then(|scale| scale.memoryless),
        optimal_value: result.scale.map(|scale| scale.optimal),
        curve_unit: format!("{}s", case.timetable.unit.noun()),
        curve: result
            .curve()
            .into_iter()
            .map(|(at, measure)| Point { at, mean_return: measure.mean, interval: interval(measure) })
            .collect(),
        runs: result.runs.iter().map(run_entry).collect(),
    }
}

pub(super) fn value(constant: &Value) -> Json {
    match constant {
        Value::Known(Scalar::Bool(truth)) => Json::from(*truth),
        Value::Known(Scalar::Int(integer)) => Json::from(*integer),
        Value::Known(Scalar::Real(real)) => Json::from(*real),
        Value::Known(Scalar::Symbol(word) | Scalar::Text(word)) => Json::from(&**word),
        Value::Group(_, items) => items.iter().map(value).collect(),
        other => Json::from(other.to_string()),
    }
}

#[derive(Serialize)]
struct DiagnosticEntry<'a> {
    code: &'a str,
    severity: String,
    message: &'a str,
    file: &'a str,
    line: usize,
    column: usize,
    help: Vec<&'a str>,
}

/// Each diagnostic comes with the file that was being checked, which stands in if it has no place of its own.
pub(crate) fn diagnostics(diagnostics: &[(String, Diagnostic)]) -> String {
    let entries = diagnostics.iter().map(|(checked, diagnostic)| {
        let (line, column) = diagnostic.span().map_or((1, 1), |span| span.line_and_column());
        let file = diagnostic.span().map_or(&**checked, |span| span.source().name());
        let Diagnostic { code, severity, message, help, .. } = diagnostic;
        DiagnosticEntry {
            code,
            severity: severity.to_string(),
            message,
            file,
            line,
            column,
            help: help.lines().collect(),
        }
    });
    document(serde_json::json!({ "diagnostics": entries.collect::<Vec<_>>() }))
}
