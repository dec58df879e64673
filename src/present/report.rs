//! An experiment's results for a terminal. The same text is its snapshot.

use super::bounds::{self, Level};
use super::chart::Chart;
use super::table;
use crate::compile::Value;
use crate::diagnostic::{abridged, counted, listed, rounded};
use crate::experiment::{Case, CaseResult, Claim, Evaluation, Failure, Looping, Outcome, ResultTable, Scale};
use crate::formats::spelling::wrapped;
use crate::interface::Scalar;
use crate::syntax::ast::Form;

pub(super) const MISSING: &str = "–";
pub(super) const FAILED_RUNS: &str = "failed runs";
pub(super) const REWARDED_ENDING: &str = "rewarded ending";

pub(crate) fn render(outcomes: &[Outcome]) -> String {
    outcomes.iter().flat_map(sections).collect::<Vec<_>>().join("\n")
}

fn sections(outcome: &Outcome) -> Vec<String> {
    let mut sections = vec![opening(outcome)];
    for results in outcome.by_setting() {
        let (scale, (headings, rows)) = (results[0].scale, training(results));
        let training = if headings.len() > 1 { table(&headings, &rows) } else { String::new() };
        let notes = training + &learned(results) + &looping(results);
        sections.push(scores(outcome, results, scale, REWARDED_ENDING) + &notes);
        sections.extend(curves(results, scale));
    }
    let caveat = |table: &ResultTable| table.caveat().map_or(String::new(), |caveat| format!("  ({caveat})\n"));
    sections.extend(outcome.findings.tables.iter().map(|table| result_table(table) + &caveat(table)));
    sections.extend(claims(outcome, Claim::remarks));
    sections
}

pub(super) fn opening(outcome: &Outcome) -> String {
    format!("{}: {}", title(outcome), protocol(outcome))
}

/// The heading and the table of one setting.
pub(super) fn scores(outcome: &Outcome, results: &[CaseResult], scale: Option<Scale>, endings: &'static str) -> String {
    let (headings, rows) = summary(results, scale, endings);
    heading(outcome, &results[0].case, scale) + &table(&headings, &rows)
}

pub(super) fn title(outcome: &Outcome) -> String {
    outcome.name.as_ref().map_or("Comparison".to_owned(), |name| format!("Experiment {name}"))
}

/// What was run, and which runs did not go their full length.
pub(super) fn protocol(outcome: &Outcome) -> String {
    let Some(first) = outcome.results.first() else { return "every run failed\n".to_owned() };
    let any = |holds: fn(&Case) -> bool| outcome.results.iter().any(|result| holds(&result.case));
    let chances: indexmap::IndexSet<_> =
        outcome.results.iter().map(|result| result.case.schedule.exploration.to_string()).collect();
    let methods = [
        any(|case| case.schedule.exploration > 0.0).then(|| format!(", with exploration {}", listed(chances, "or"))),
        any(|case| case.schedule.control_variates && case.tests.iter().any(|test| test.flat().is_ok()))
            .then(|| ", with control variates".to_owned()),
    ];
    let (online, others): (Vec<_>, Vec<_>) =
        outcome.results.iter().partition(|result| result.case.algorithm.is_online());
    let episodes = others.first().unwrap_or(&first).case.schedule.last_episodes;
    let fewer = online.first().map(|result| result.case.schedule.last_episodes).filter(|own| *own != episodes);
    let fewer = fewer.map_or(String::new(), |own| format!(" (the online planner on {own})"));
    let last = counted(episodes, "episode") + &fewer + &methods.into_iter().flatten().collect::<String>();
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
    let from_files = outcome.results.iter().filter_map(|result| {
        let (file, seeds) = (result.case.curves_file()?.0, counted(result.runs.seeds.len(), "seed"));
        Some(format!("{} was not run here: {file} gives its returns, for {seeds}\n", result.case.agent.label))
    });
    let notes = stops(outcome) + &String::from_iter(indexmap::IndexSet::<String>::from_iter(from_files));
    format!("{}, each evaluated at the end on {last}\n{notes}{failures}", counted(outcome.seeds, "seed"))
}

fn stops(outcome: &Outcome) -> String {
    let Some(stop) = outcome.results[0].case.schedule.stop else { return String::new() };
    format!(
        "{} of {} stopped training early, at a memory gain or else a score of {} for {} in a row\n",
        outcome.results.iter().map(|result| result.stopped).sum::<usize>(),
        counted(outcome.results.iter().map(|result| result.case.seeds.len()).sum::<usize>(), "run"),
        stop.level,
        counted(stop.evaluations, "evaluation")
    )
}

pub(super) fn setting_name(outcome: &Outcome, case: &Case) -> String {
    let swept = outcome.sweeps.iter().zip(&case.point).map(|(name, value)| format!("{name} = {value}"));
    let mut parts = vec![case.model.name.clone()];
    parts.extend(swept.filter(|setting| !case.model.name.contains(setting)));
    let tests = abridged(case.tests.iter().map(|test| &test.name), 2);
    parts.extend((tests != case.model.name).then(|| format!("evaluated on {tests}")));
    parts.join(", ")
}

pub(super) fn heading(outcome: &Outcome, case: &Case, scale: Option<Scale>) -> String {
    let yardsticks = scale.map_or(String::new(), |scale| format!(" ({})", bounds::yardsticks(&scale)));
    format!("{}, after {}{yardsticks}\n", setting_name(outcome, case), case.schedule.budget())
}

type Column<'c> = (&'static str, &'c dyn Fn(&CaseResult) -> Option<String>);
pub(super) type Cells = (Vec<&'static str>, Vec<Vec<String>>);

/// A row for each agent. A column that is empty for every agent is left out.
fn by_agent(results: &[CaseResult], columns: &[Column<'_>]) -> Cells {
    let agent: Column<'_> = ("agent", &|result| Some(result.case.agent.label.to_string()));
    let filled = columns.iter().filter(|(_, cell)| results.iter().any(|result| cell(result).is_some()));
    let shown: Vec<_> = [&agent].into_iter().chain(filled).collect();
    let row = |result| shown.iter().map(|(_, cell)| cell(result).unwrap_or(MISSING.to_owned())).collect();
    (shown.iter().map(|(heading, _)| *heading).collect(), results.iter().map(row).collect())
}

/// Without a sign on a zero.
pub(super) fn fixed(value: f64, decimals: usize) -> String {
    format!("{value:.decimals$}").replace(&format!("-{:.decimals$}", 0.0), &format!("{:.decimals$}", 0.0))
}

/// Enough decimals to give the largest of some values four digits.
pub(super) fn decimals(values: impl Iterator<Item = f64>) -> usize {
    let size = values.map(f64::abs).fold(0.0, f64::max);
    if size > 0.0 { (3.0 - libm::log10(size).floor()).clamp(1.0, 12.0) as usize } else { 1 }
}

/// `endings` heads the success rate of a task that does not say what success is.
pub(super) fn summary(results: &[CaseResult], scale: Option<Scale>, endings: &'static str) -> Cells {
    let returns = |result: &CaseResult| result.last(|evaluation| evaluation.mean_return);
    let decimals = decimals(results.iter().map(|result| returns(result).mean()));
    let if_any = |result: &CaseResult, measure: fn(&Evaluation) -> f64| {
        let own = Some(result.last(measure).mean()).filter(|mean| !mean.is_nan());
        own.filter(|_| results.iter().any(|result| result.last(measure).mean() > 0.0)).map(|mean| fixed(mean, 1))
    };
    let share = |share| bounds::share(share, |end| fixed(end, 3));
    let columns: [Column<'_>; 10] = [
        ("mean return", &|result| Some(fixed(returns(result).mean(), decimals))),
        ("95% interval", &|result| Some(format!("± {}", fixed(returns(result).margin()?, decimals)))),
        (FAILED_RUNS, &|result| {
            (result.failed() > 0).then(|| format!("{} of {}", result.failed(), result.case.seeds.len()))
        }),
        ("score", &|result| share(scale?.score(returns(result).mean()))),
        ("score against best known", &|result| Some(fixed(scale?.best_known_score(returns(result).mean())?, 3))),
        ("memory gain", &|result| share(scale.filter(Scale::memory_matters)?.memory_gain(returns(result).mean()))),
        (if results[0].case.tests[0].outline.defines_success { "success" } else { endings }, &|result| {
            if_any(result, |evaluation| evaluation.success_rate)
                .map(|_| format!("{:.1}%", 100.0 * result.last(|evaluation| evaluation.success_rate).mean()))
        }),
        ("overt steps", &|result| if_any(result, |evaluation| evaluation.overt_steps)),
        ("perceptual steps", &|result| if_any(result, |evaluation| evaluation.perceptual_steps)),
        ("sensing cost", &|result| if_any(result, |evaluation| evaluation.sensing_cost)),
    ];
    by_agent(results, &columns)
}

/// The other figures that benchmarks quote.
pub(super) fn training(results: &[CaseResult]) -> Cells {
    let column = |measure: fn(&CaseResult) -> Option<f64>| {
        let decimals = decimals(results.iter().filter_map(measure));
        move |result: &CaseResult| Some(fixed(measure(result)?, decimals))
    };
    let undiscounted = column(|result| {
        let is_discounted = result.case.tests.iter().any(|test| test.interface.discount < 1.0);
        result.mean_evaluation().undiscounted_return.filter(|_| is_discounted)
    });
    let in_training = column(|result| Some(result.training_return?.mean()));
    let regret = column(|result| Some(result.training_return.and(result.regret)?.mean()));
    by_agent(
        results,
        &[("undiscounted return", &undiscounted), ("return in training", &in_training), ("regret", &regret)],
    )
}

pub(super) fn looping(results: &[CaseResult]) -> String {
    let line = |result: &CaseResult| {
        let Looping { late_in_training, greedy, cut_off_rate } = &result.looping;
        let [explored, greedy] = [late_in_training, greedy].map(|returns| rounded(returns.mean(), 3));
        let text = format!(
            "{} seems to loop when greedy, in {} of {}: there it earns {greedy}, against {explored} late in training, and \
             {:.0}% of its episodes run out of steps. `evaluate with exploration 0.05` or `--evaluation-exploration 0.05` \
             breaks such loops.",
            result.case.agent.label,
            cut_off_rate.count,
            counted(result.runs.seeds.len(), "run"),
            100.0 * cut_off_rate.mean(),
        );
        wrapped("  ", text.split(' '), "", "    ") + "\n"
    };
    results.iter().filter(|result| result.looping.greedy.count > 0).map(line).collect()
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
    results
        .iter()
        .flat_map(|result| [tuned(result), line(result), attention(result), runaways(result)])
        .flatten()
        .collect()
}

fn tuned(result: &CaseResult) -> Option<String> {
    let chosen = listed(result.chosen()?.map(|(name, value)| format!("{name} = {value}")), "and");
    let (tuning, returns) = (result.case.tuning.as_ref()?, &result.tuned.as_ref()?.returns);
    let failed = returns.iter().filter(|earned| earned.is_none()).count();
    let failed = if failed > 0 { format!("; {failed} failed") } else { String::new() };
    let seeds = counted(tuning.seeds.len(), "other seed");
    Some(format!(
        "  {} has {chosen}, the best of {} candidates on {seeds}{failed}\n",
        result.case.agent.label,
        returns.len()
    ))
}

fn runaways(CaseResult { case, limited_targets, runs, .. }: &CaseResult) -> Option<String> {
    let share = format!("{limited_targets} of {}", counted(runs.seeds.len(), "run"));
    (*limited_targets > 0)
        .then(|| format!("  {}'s values began to run away in {share}, so its targets were limited\n", case.agent.label))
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

pub(super) fn curves(results: &[CaseResult], scale: Option<Scale>) -> Option<String> {
    let line = |result: &CaseResult| {
        (
            result.case.agent.label.to_string(),
            result.curve.iter().map(|point| (point.at as f64, point.returns.mean())).collect(),
        )
    };
    let mut chart = Chart {
        x_name: format!("{}s", results[0].case.schedule.unit.noun()),
        lines: results.iter().map(line).collect(),
        levels: Vec::new(),
    };
    let levels = bounds::levels(scale.as_slice()).into_iter().flatten().flatten();
    chart.levels.extend(levels.map(|Level { name, value, rule }| (name.to_owned(), value, rule)));
    (chart.lines[0].1.len() > 1).then(|| format!("  mean return\n{}", chart.draw()))
}

pub(super) fn result_table(result: &ResultTable) -> String {
    let rows = cells(result);
    let body = match result.form {
        Form::Table => table(&result.headings, &rows),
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
        Form::Plot => Chart { x_name: result.headings[0].clone(), lines: result.lines(), levels: Vec::new() }.draw(),
    };
    format!("{}\n{body}", result.title)
}

pub(super) fn cells(result: &ResultTable) -> Vec<Vec<String>> {
    let text = |value: &Option<Value>| value.as_ref().map_or(MISSING.to_owned(), cell);
    result.rows.iter().map(|row| row.iter().map(text).collect()).collect()
}

pub(super) fn cell(value: &Value) -> String {
    match value.scalar() {
        Some(Scalar::Real(real)) => rounded(*real, 4),
        Some(Scalar::Text(text)) => text.to_string(),
        _ => value.to_string(),
    }
}

/// `remarks` gives the lines under a claim.
pub(super) fn claims(outcome: &Outcome, remarks: fn(&Claim) -> Vec<String>) -> Option<String> {
    let claim = |claim: &Claim| {
        let remarks: String = remarks(claim).iter().map(|line| format!("       {line}\n")).collect();
        format!("{}  {}\n{remarks}", if claim.holds { "holds" } else { "FAILS" }, claim.span.one_line())
    };
    (!outcome.findings.claims.is_empty()).then(|| outcome.findings.claims.iter().map(claim).collect())
}
