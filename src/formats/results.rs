//! The JSON of `run`. It is written as it is made, since the runs need not fit in memory.

use std::io::{self, Write};

use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

use super::FORMAT;
use super::json::{Document, value};
use super::scale::{ScaleKeys, Standing};
use crate::compile::Value;
use crate::experiment::{Case, CaseResult, Comparison, CurvePoint, Evaluation, Failure, Outcome, Scale};
use crate::interface::Word;

#[derive(Serialize)]
struct Results<'a> {
    results: Lazy<'a, ResultEntry<'a>>,
    claims: Vec<Json>,
    tables: Vec<Json>,
    comparisons: Lazy<'a, Json>,
    failures: Vec<Json>,
}

/// A list whose items are made only as it is written.
struct Lazy<'a, T>(Box<dyn Fn() -> Items<'a, T> + 'a>);
type Items<'a, T> = Box<dyn Iterator<Item = Result<T, String>> + 'a>;

impl<'a, T> Lazy<'a, T> {
    fn new<I: Iterator<Item = Result<T, String>> + 'a>(items: impl Fn() -> I + 'a) -> Self {
        Self(Box::new(move || Box::new(items())))
    }
}

impl<T: Serialize> Serialize for Lazy<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        self.0().try_for_each(|item| list.serialize_element(&item.map_err(S::Error::custom)?))?;
        list.end()
    }
}

#[derive(Serialize)]
struct ResultEntry<'a> {
    experiment: Option<&'a str>,
    task: &'a str,
    agent: &'a str,
    algorithm: &'a str,
    sweep: Map<String, Json>,
    steps: u64,
    episodes: Option<u64>,
    #[serde(flatten)]
    measures: Measures,
    interval: Option<[f64; 2]>,
    #[serde(flatten)]
    scale: ScaleKeys,
    training_return: Option<f64>,
    regret: Option<f64>,
    looping_runs: usize,
    runaway_runs: usize,
    curve_unit: String,
    curve: Vec<Json>,
    runs: Lazy<'a, RunEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attention: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tuned: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tuning: Option<Json>,
}

#[derive(Serialize)]
pub(crate) struct Measures {
    #[serde(flatten)]
    pub evaluation: Evaluation,
    #[serde(flatten)]
    pub standing: Standing,
}

#[derive(Serialize)]
struct RunEntry {
    seed: u64,
    steps: u64,
    episodes: Option<u64>,
    #[serde(flatten)]
    measures: Measures,
    training_return: Option<f64>,
    regret: Option<f64>,
    training_perceptual_steps: Option<u64>,
    training_sensing_cost: Option<f64>,
    learned: indexmap::IndexMap<String, f64>,
}

impl Measures {
    pub fn of(evaluation: Evaluation, scale: Option<Scale>) -> Self {
        Self { evaluation, standing: Standing::of(evaluation.mean_return, scale) }
    }
}

pub(crate) fn write(outcomes: &[Outcome], output: &mut dyn Write) -> io::Result<()> {
    let entries = move || {
        outcomes.iter().flat_map(|outcome| outcome.results.iter().map(move |result| Ok(result_entry(outcome, result))))
    };
    let content = Results {
        results: Lazy::new(entries),
        claims: outcomes.iter().flat_map(claims).collect(),
        tables: outcomes.iter().flat_map(tables).collect(),
        comparisons: Lazy::new(move || outcomes.iter().flat_map(comparisons).map(Ok)),
        failures: outcomes.iter().flat_map(failures).collect(),
    };
    serde_json::to_writer_pretty(&mut *output, &Document { format: FORMAT, content })?;
    writeln!(output)
}

pub(crate) fn interval(mean: f64, margin: Option<f64>) -> Option<[f64; 2]> {
    margin.map(|margin| [mean - margin, mean + margin])
}

fn sweep(outcome: &Outcome, case: &Case) -> Map<String, Json> {
    settings(outcome.sweeps.iter().zip(&case.point))
}

fn settings<'a>(named: impl Iterator<Item = (&'a Word, &'a Value)>) -> Map<String, Json> {
    named.map(|(name, own)| (name.to_string(), value(own))).collect()
}

fn claims(outcome: &Outcome) -> impl Iterator<Item = Json> {
    outcome.findings.claims.iter().map(|claim| {
        let (text, line) = (claim.span.one_line(), claim.span.line_and_column().0);
        json!({ "experiment": outcome.name, "claim": text, "line": line, "holds": claim.holds, "evidence": claim.reasons() })
    })
}

fn tables(outcome: &Outcome) -> impl Iterator<Item = Json> {
    outcome.findings.tables.iter().map(|table| {
        let rows = table.rows.iter().map(|row| Json::from_iter(row.iter().map(|cell| cell.as_ref().map(value))));
        let mut json = json!({ "experiment": outcome.name, "title": table.title, "columns": table.headings, "rows": Json::from_iter(rows) });
        if let Some(caveat) = table.caveat() {
            json["caveat"] = caveat.into();
        }
        json
    })
}

fn comparisons(outcome: &Outcome) -> impl Iterator<Item = Json> {
    outcome.by_setting().flat_map(Comparison::within).map(|(one, other, Comparison { lead, margin, probability })| {
        json!({
            "experiment": outcome.name,
            "task": one.case.model.name,
            "sweep": sweep(outcome, &one.case),
            "agent": one.case.agent.label,
            "rival": other.case.agent.label,
            "lead": lead,
            "interval": interval(lead, margin),
            "probability": probability,
        })
    })
}

fn failures(outcome: &Outcome) -> impl Iterator<Item = Json> {
    outcome.failures.iter().map(|Failure { case, seed, cause }| {
        json!({
            "experiment": outcome.name,
            "task": case.model.name,
            "sweep": sweep(outcome, case),
            "agent": case.agent.label,
            "seed": seed,
            "code": cause.code,
            "message": cause.message,
            "traceback": (cause.code == "exception").then_some(&cause.help),
        })
    })
}

fn result_entry<'a>(outcome: &'a Outcome, result: &'a CaseResult) -> ResultEntry<'a> {
    let (case, scale, returns) = (&result.case, result.scale, result.last(|evaluation| evaluation.mean_return));
    // A file of curves gives only returns.
    let is_ours = case.curves_file().is_none();
    let runs = move || {
        let entries = result.runs.map(move |run| RunEntry {
            seed: run.seed,
            steps: run.last().trained.steps,
            episodes: is_ours.then_some(run.last().trained.episodes),
            measures: Measures::of(run.last().evaluation, scale),
            training_return: run.last().training_return(),
            regret: run.last().regret(result.optimum_in_training()),
            training_perceptual_steps: is_ours.then_some(run.perceptual_steps),
            training_sensing_cost: is_ours.then_some(run.sensing_cost),
            learned: run.facts.clone(),
        });
        entries.map(|entry| entry.map_err(|error| error.message))
    };
    let looks: Map<_, _> = result.looks.iter().map(|(look, share)| (look.to_string(), share.mean().into())).collect();
    let curve = result.curve.iter().map(|CurvePoint { at, returns, training_returns }| {
        json!({
            "at": at,
            "mean_return": returns.mean(),
            "interval": interval(returns.mean(), returns.margin()),
            "recent_training_return": (training_returns.count > 0).then(|| training_returns.mean()),
        })
    });
    let tuning = case.tuning.as_ref().zip(result.tuned.as_ref()).map(|(tuning, tuned)| {
        let candidates = tuning.candidates.iter().zip(&tuned.returns).map(|((values, _), mean_return)| {
            json!({ "settings": settings(tuning.names.iter().zip(values)), "mean_return": mean_return })
        });
        json!({ "seeds": tuning.seeds, "candidates": Json::from_iter(candidates) })
    });
    ResultEntry {
        tuned: result.chosen().map(|chosen| settings(chosen).into()),
        tuning,
        attention: (!looks.is_empty()).then(|| json!({ "looks": looks, "suppressed": result.suppressed })),
        experiment: outcome.name.as_deref(),
        task: &case.model.name,
        agent: &case.agent.label,
        algorithm: &case.algorithm.name,
        sweep: sweep(outcome, case),
        steps: result.steps.mean().round() as u64,
        episodes: is_ours.then(|| result.episodes.mean().round() as u64),
        measures: Measures::of(result.mean_evaluation(), scale),
        interval: interval(returns.mean(), returns.margin()),
        scale: ScaleKeys(scale),
        training_return: result.training_return.map(|returns| returns.mean()),
        regret: result.regret.map(|regrets| regrets.mean()),
        looping_runs: result.looping.greedy.count,
        runaway_runs: result.limited_targets,
        curve_unit: format!("{}s", case.schedule.unit.noun()),
        curve: curve.collect(),
        runs: Lazy::new(runs),
    }
}

/// How a saved agent did: the JSON of `evaluate`.
#[derive(Serialize)]
pub(crate) struct Evaluated {
    pub agent: String,
    pub trained_on: String,
    pub task: String,
    pub seed: u64,
    pub episodes: u64,
    #[serde(flatten)]
    pub measures: Measures,
    pub interval: Option<[f64; 2]>,
    pub exact_return: Option<f64>,
    /// For the online planner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost_beliefs: Option<u64>,
    #[serde(flatten)]
    pub scale: ScaleKeys,
    #[serde(skip)]
    pub is_trained: bool,
    #[serde(skip)]
    pub defines_success: bool,
}

/// Where a mean return stands: the JSON of Python's `score`.
#[derive(Serialize)]
pub(crate) struct Scored {
    pub task: String,
    pub mean_return: f64,
    #[serde(flatten)]
    pub standing: Standing,
    #[serde(flatten)]
    pub scale: ScaleKeys,
}
