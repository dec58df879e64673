//! `hidden-state run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::input::{Input, first_task, reference};
use super::{Status, files, terminal};
use crate::compile::Limit;
use crate::diagnostic::{Checked, Diagnostic};
use crate::experiment::{Outcome, Overrides, Plan, Project, TICKS_PER_RUN};
use crate::export::{csv, json, learned, report};
use crate::syntax::ast::Experiment;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Run only this experiment
    #[arg(long, value_name = "NAME")]
    experiment: Option<String>,
    /// An agent to run, such as 'nsm(k = 4)'; repeat it to compare several
    #[arg(long = "agent", value_name = "AGENT")]
    agents: Vec<String>,
    /// Train for this many steps
    #[arg(long, value_name = "N", value_parser = whole_number)]
    steps: Option<u64>,
    /// Run the seeds 0 to N - 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    seeds: Option<u64>,
    /// Cut episodes off after this many steps, in place of the task's own limit
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    #[command(flatten)]
    jobs: Jobs,
    /// Write CSV and JSON into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args, Default)]
pub(super) struct Jobs {
    /// How many threads to use; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// As a file would have it: `5000`, `5_000` or `5e3`.
pub(super) fn whole_number(text: &str) -> Result<u64, &'static str> {
    let number = text
        .replace('_', "")
        .parse::<f64>()
        .ok()
        .filter(|number| (0.0..9e15).contains(number) && number.fract() == 0.0);
    number.map(|number| number as u64).ok_or("expected a whole number, such as 5000 or 1e6")
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let project = arguments.input.open(arguments.limit.map(|steps| Limit { steps, overt: false }))?;
    let agents = arguments.agents.iter().map(|agent| reference("--agent", agent)).collect::<Checked<_>>()?;
    let mut overrides =
        Overrides { task: arguments.input.task()?, agents, steps: arguments.steps, seeds: arguments.seeds };
    let experiments = chosen(&project, arguments)?;
    if experiments.iter().all(Option::is_none) && overrides.task.is_none() {
        overrides.task = Some(first_task(&project)?);
    }
    let plans = plan_all(&project, &experiments, &overrides)?;
    arguments.out.as_deref().map(files::create_folder).transpose()?;
    let outcomes = execute(&project, &plans, &arguments.jobs)?;

    terminal::print(&if arguments.json { json::results(&outcomes) } else { report::render(&outcomes) })?;
    if let Some(folder) = &arguments.out {
        for (name, text) in csv::files(&outcomes).into_iter().chain([("results.json", json::results(&outcomes))]) {
            files::write(&folder.join(name), &text)?;
        }
        let results = outcomes.iter().flat_map(|outcome| &outcome.results);
        for (position, result) in results.enumerate() {
            let texts = [("dot", learned::diagram(result).and_then(Result::ok)), ("task", learned::task(result))];
            for (extension, text) in texts.into_iter().filter_map(|(extension, text)| Some((extension, text?))) {
                files::write(&folder.join(format!("learned-{position}.{extension}")), &text)?;
            }
        }
    }
    let failures = failed_claims(&outcomes);
    if failures.is_empty() { Ok(()) } else { Err(failures) }
}

/// `None` stands for a comparison that no experiment describes.
fn chosen<'p>(project: &'p Project, arguments: &Arguments) -> Result<Vec<Option<&'p Experiment>>, Diagnostic> {
    match &arguments.experiment {
        Some(name) => match project.experiments().find(|experiment| *experiment.name.text == **name) {
            Some(experiment) => Ok(vec![Some(experiment)]),
            None => {
                let error = Diagnostic::error(
                    "unknown-name",
                    format!("{} has no experiment `{name}`", project.source().name()),
                );
                Err(error.offer(name, project.experiments().map(|experiment| &experiment.name.text)))
            }
        },
        None if !arguments.agents.is_empty() || project.experiments().next().is_none() => Ok(vec![None]),
        None => Ok(project.experiments().map(Some).collect()),
    }
}

/// Every experiment is checked before any runs.
pub(super) fn plan_all<'p>(
    project: &'p Project,
    experiments: &[Option<&'p Experiment>],
    overrides: &Overrides,
) -> Checked<Vec<Plan<'p>>> {
    let mut errors = Vec::new();
    let plans: Vec<_> = experiments
        .iter()
        .filter_map(|experiment| project.plan(*experiment, overrides).map_err(|found| errors.extend(found)).ok())
        .collect();
    if plans.len() == experiments.len() { Ok(plans) } else { Err(errors) }
}

pub(super) fn execute(project: &Project, plans: &[Plan<'_>], jobs: &Jobs) -> Checked<Vec<Outcome>> {
    for model in project.models() {
        if let Err(cause) = model.finite() {
            terminal::say(&format!("note: `{}` is sampled from its code, as {cause}", model.name));
        }
    }
    let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs.jobs.map_or(0, |jobs| jobs.get().min(1024))).build();
    let threads = threads.map_err(|error| Diagnostic::error("io", format!("cannot start threads: {error}")))?;
    let outcomes = plans.iter().map(|plan| {
        terminal::report(crate::lint::before_running(project, plan));
        let title = plan.name.as_deref().unwrap_or("running").to_owned();
        if !plan.as_written && plan.has_claims_or_tables() {
            terminal::say(&format!("note: the flags change `{title}`, so its claims and tables are left out"));
        }
        let bar = terminal::progress_bar(title, (plan.cases.len() * plan.seeds.len()) as u64 * TICKS_PER_RUN);
        plan.run(&threads, &|ticks| bar.inc(ticks), || cpu_time::ThreadTime::now().as_duration().as_secs_f64())
    });
    outcomes.collect()
}

pub(super) fn failed_claims(outcomes: &[Outcome]) -> Vec<Diagnostic> {
    let failed = outcomes.iter().flat_map(|outcome| &outcome.findings.claims).filter(|claim| !claim.holds);
    let error = |span| Diagnostic::error("failed-claim", "this claim does not hold").at(span);
    failed.map(|claim| claim.evidence.iter().fold(error(&claim.span), |error, line| error.help(line))).collect()
}
