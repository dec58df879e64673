//! An experiment's results for a terminal. The same text is its snapshot.

use super::chart::Chart;
use super::table;
use crate::compile::Value;
use crate::diagnostic::{abridged, counted, listed, rounded};
use crate::experiment::{Case, CaseResult, Claim, Evaluation, Failure, Outcome, ResultTable};
use crate::interface::Scalar;
use crate::syntax::ast::Form;

const MISSING: &str = "–";

pub(crate) fn render(outcomes: &[Outcome]) -> String {
    outcomes.iter().flat_map(sections).collect::<Vec<_>>().join("\n")
}

fn sections(outcome: &Outcome) -> Vec<String> {
    let mut sections = vec![format!("{}: {}", title(outcome), protocol(outcome))];
    for contest in outcome.by_setting() {
        let (headings, rows) = summary(contest);
        let opening = heading(outcome, &contest[0]) + &table(&headings, &rows) + &learned(contest);
        sections.extend([opening].into_iter().chain(curves(contest)));
    }
    sections.extend(outcome.findings.tables.iter().map(exhibit));
    sections.extend((!outcome.findings.claims.is_empty()).then(|| outcome.findings.claims.iter().map(claim).collect()));
    sections
}

pub(super) fn title(outcome: &Outcome) -> String {
    outcome.name.as_ref().map_or("Comparison".to_owned(), |name| format!("Experiment {name}"))
}

/// What was run, and which runs did not go their full length.
pub(super) fn protocol(outcome: &Outcome) -> String {
    let Some(first) = outcome.results.first() else { return "every run failed\n".to_owned() };
    let last = counted(first.case.schedule.last_episodes, "episode");
    let failed = outcome
        .failures
        .iter()
        .map(|Failure { case, seed, .. }| format!("{} on {} with seed {seed}", case.agent.label, case.model.name));
    let failures = match failed.len() {
        0 => String::new(),
        count => format!(
            "FAILED, so the means leave out {} and no claim is judged: {}\n",
            counted(count, "run"),
            abridged(failed, 5)
        ),
    };
    format!("{}, each evaluated at the end on {last}\n{}{failures}", counted(outcome.seeds, "seed"), stops(outcome))
}

fn stops(outcome: &Outcome) -> String {
    let Some(stop) = outcome.results[0].case.schedule.stop else { return String::new() };
    format!(
        "{} of {} stopped training early, at a memory gain or else a score of {} for {} in a row\n",
        outcome.results.iter().map(|result| result.stopped).sum::<usize>(),
        counted(outcome.results.len() * outcome.seeds, "run"),
        stop.level,
        counted(stop.evaluations, "evaluation")
    )
}

pub(super) fn contest_name(outcome: &Outcome, case: &Case) -> String {
    let swept = outcome.sweeps.iter().zip(&case.point).map(|(name, value)| format!("{name} = {value}"));
    let mut parts = vec![case.model.name.clone()];
    parts.extend(swept.filter(|setting| !case.model.name.contains(setting)));
    let tests = abridged(case.tests.iter().map(|test| &test.name), 2);
    parts.extend((tests != case.model.name).then(|| format!("evaluated on {tests}")));
    parts.join(", ")
}

pub(super) fn heading(outcome: &Outcome, result: &CaseResult) -> String {
    let levels = result.scale.into_iter().flat_map(|scale| {
        [("random", Some(scale.random)), ("memoryless", scale.memoryless), ("optimal", Some(scale.optimal))]
    });
    let levels: Vec<String> = levels
        .filter_map(|(name, level)| {
            Some(format!("{name} {}", rounded(if level?.abs() < 1e-12 { 0.0 } else { level? }, 4)))
        })
        .collect();
    format!(
        "{}, after {}{}\n",
        contest_name(outcome, &result.case),
        result.case.schedule.budget(),
        if levels.is_empty() { String::new() } else { format!(" ({})", levels.join(", ")) }
    )
}

/// A column that is empty for every agent is left out.
pub(super) fn summary(results: &[CaseResult]) -> (Vec<&'static str>, Vec<Vec<String>>) {
    type Column<'c> = (&'static str, &'c dyn Fn(&CaseResult) -> Option<String>);
    let returns = |result: &CaseResult| result.last(|evaluation| evaluation.mean_return);
    let size = results.iter().map(|result| returns(result).mean().abs()).fold(0.0, f64::max);
    let decimals = if size > 0.0 { (3.0 - libm::log10(size).floor()).clamp(1.0, 12.0) as usize } else { 1 };
    let fixed = |value: f64, decimals: usize| {
        format!("{value:.decimals$}").replace(&format!("-{:.decimals$}", 0.0), &format!("{:.decimals$}", 0.0))
    };
    let if_any = |result: &CaseResult, measure: fn(&Evaluation) -> f64| {
        results.iter().any(|result| result.last(measure).mean() > 0.0).then(|| fixed(result.last(measure).mean(), 1))
    };
    let columns: [Column<'_>; 9] = [
        ("agent", &|result| Some(result.case.agent.label.to_string())),
        ("mean return", &|result| Some(fixed(returns(result).mean(), decimals))),
        ("95% interval", &|result| Some(format!("± {}", fixed(returns(result).margin()?, decimals)))),
        ("score", &|result| Some(fixed(result.score(returns(result).mean())?, 3))),
        ("memory gain", &|result| {
            Some(fixed(result.scale.filter(|scale| scale.memory_matters())?.memory_gain(returns(result).mean())?, 3))
        }),
        (if results[0].case.tests[0].outline.defines_success { "success" } else { "ends paid" }, &|result| {
            if_any(result, |evaluation| evaluation.success_rate)
                .map(|_| format!("{:.1}%", 100.0 * result.last(|evaluation| evaluation.success_rate).mean()))
        }),
        ("overt steps", &|result| if_any(result, |evaluation| evaluation.overt_steps)),
        ("perceptual steps", &|result| if_any(result, |evaluation| evaluation.perceptual_steps)),
        ("sensing cost", &|result| if_any(result, |evaluation| evaluation.sensing_cost)),
    ];
    let shown: Vec<_> =
        columns.iter().filter(|(_, cell)| results.iter().any(|result| cell(result).is_some())).collect();
    let row = |result| shown.iter().map(|(_, cell)| cell(result).unwrap_or(MISSING.to_owned())).collect();
    (shown.iter().map(|(heading, _)| *heading).collect(), results.iter().map(row).collect())
}

/// What the agents that learn about their sensors found, as means over seeds.
pub(super) fn learned(results: &[CaseResult]) -> String {
    let line = |result: &CaseResult| {
        let facts = result.facts.iter().map(|(fact, tally)| {
            match (rounded(tally.mean(), 3).as_str(), fact.replace('_', " ")) {
                ("1", things) => format!("1 {}", things.replace("leaves", "leaf").trim_end_matches('s')),
                (count, things) => format!("{count} {things}"),
            }
        });
        let facts: Vec<String> = facts.collect();
        (!facts.is_empty()).then(|| format!("  {} ends with {}\n", result.case.agent.label, listed(facts, "and")))
    };
    results.iter().flat_map(|result| line(result).into_iter().chain(attention(result))).collect()
}

/// Where an agent looks for the inputs that it acts on, and which inputs it suppresses if they fit on a line.
fn attention(result: &CaseResult) -> Option<String> {
    const LONGEST_LIST: usize = 200;
    result.looks.first()?;
    let mut looks: Vec<_> = result.looks.iter().map(|(look, share)| (look, share.mean())).collect();
    looks.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let looks = looks.iter().map(|(look, share)| format!("{look} {:.0}%", 100.0 * share));
    let suppressed = Some(result.suppressed.join("; ")).filter(|list| (1..=LONGEST_LIST).contains(&list.len()));
    let suppressed = suppressed.map(|list| format!("    with seed {} it suppresses {list}\n", result.runs.seeds[0]));
    Some(format!("    it acts on what it sees after {}\n{}", abridged(looks, 6), suppressed.unwrap_or_default()))
}

fn curves(results: &[CaseResult]) -> Option<String> {
    let line = |result: &CaseResult| {
        (
            result.case.agent.label.to_string(),
            result.curve.iter().map(|(at, returns)| (*at as f64, returns.mean())).collect(),
        )
    };
    let mut chart = Chart {
        x_name: format!("{}s", results[0].case.schedule.unit.noun()),
        lines: results.iter().map(line).collect(),
        levels: Vec::new(),
    };
    if let Some(scale) = results[0].scale {
        chart.levels.push(("optimal".to_owned(), scale.optimal, '─'));
        chart.levels.extend(
            scale.memoryless.filter(|_| scale.memory_matters()).map(|level| ("best memoryless".to_owned(), level, '╌')),
        );
    }
    (chart.lines[0].1.len() > 1).then(|| format!("  mean return\n{}", chart.draw()))
}

fn exhibit(exhibit: &ResultTable) -> String {
    let rows = cells(exhibit);
    let body = match exhibit.form {
        Form::Table => table(&exhibit.headings, &rows),
        Form::Grid => {
            let width = rows.iter().flatten().map(|cell| cell.chars().count()).max().unwrap_or(0);
            rows.iter()
                .map(|row| {
                    format!(" {}", row.iter().map(|cell| format!(" {cell:>width$}")).collect::<String>())
                        .trim_end()
                        .to_owned()
                        + "\n"
                })
                .collect()
        }
        Form::Plot => Chart { x_name: exhibit.headings[0].clone(), lines: exhibit.lines(), levels: Vec::new() }.draw(),
    };
    format!("{}\n{body}", exhibit.title)
}

pub(super) fn cells(exhibit: &ResultTable) -> Vec<Vec<String>> {
    let text = |value: &Option<Value>| value.as_ref().map_or(MISSING.to_owned(), cell);
    exhibit.rows.iter().map(|row| row.iter().map(text).collect()).collect()
}

pub(super) fn cell(value: &Value) -> String {
    match value.scalar() {
        Some(Scalar::Real(real)) => rounded(*real, 4),
        Some(Scalar::Text(text)) => text.to_string(),
        _ => value.to_string(),
    }
}

fn claim(claim: &Claim) -> String {
    let evidence: String = claim.evidence.iter().map(|line| format!("       {line}\n")).collect();
    format!("{}  {}\n{evidence}", if claim.holds { "holds" } else { "FAILS" }, claim.span.one_line())
}
