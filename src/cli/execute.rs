//! Runs planned experiments on a pool of threads, with progress on the terminal.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;

use indicatif::ProgressBar;
use rayon::ThreadPool;

use super::input::{first_task, reference};
use super::{capture, terminal};
use crate::diagnostic::{Checked, Diagnostic};
use crate::experiment::{
    Archive, Case, Design, Failure, Monitor, Outcome, Overrides, Project, RunKey, Runner, TICKS_PER_RUN, Trained,
};
use crate::syntax::ast::Reference;

#[derive(clap::Args, Default)]
pub(super) struct Jobs {
    /// How many threads to use; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

/// A fixed share of the runs: every `count`th, from the `number`th.
#[derive(Clone, Copy)]
pub(super) struct Shard {
    pub number: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts =
            text.split_once('/').and_then(|(number, count)| number.trim().parse().ok().zip(count.trim().parse().ok()));
        let shard = parts.map(|(number, count)| Self { number, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("expected K/N with K from 1 to N, such as 2/8")
    }
}

impl Shard {
    /// The number of the shard that holds a run. `position` counts through `every_run`.
    pub fn holding(position: usize, count: usize) -> usize {
        position % count + 1
    }

    pub fn holds(self, position: usize) -> bool {
        Self::holding(position, self.count) == self.number
    }
}

impl Jobs {
    fn threads(&self) -> Result<Arc<ThreadPool>, Diagnostic> {
        let threads =
            rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, |jobs| jobs.get().min(1024))).build();
        threads.map(Arc::new).map_err(|error| Diagnostic::error("io", format!("cannot start threads: {error}")))
    }
}

pub(super) fn every_run<'p>(plans: &'p [Design<'_>]) -> impl Iterator<Item = (RunKey, &'p Case)> {
    let cases = plans.iter().flat_map(|plan| plan.cases.iter().map(|case| (&**case, &plan.seeds)));
    cases.enumerate().flat_map(|(result, (case, seeds))| seeds.iter().map(move |&seed| (RunKey { result, seed }, case)))
}

/// Makes the runs that the archive lacks, and gathers them all.
pub(super) fn execute(
    project: &Project,
    plans: &[Design<'_>],
    jobs: &Jobs,
    archive: &Arc<dyn Archive>,
) -> Checked<Vec<Outcome>> {
    let runners = run_some(project, plans, jobs, &**archive, &|_| true)?;
    plans.iter().zip(runners).map(|(plan, (runner, failures))| runner.conclude(plan, archive, failures)).collect()
}

/// Makes the runs that the archive lacks, of those that are `wanted` by their position in `every_run`.
pub(super) fn run_some(
    project: &Project,
    plans: &[Design<'_>],
    jobs: &Jobs,
    archive: &dyn Archive,
    wanted: &(dyn Fn(usize) -> bool + Sync),
) -> Result<Vec<(Runner, Vec<Failure>)>, Diagnostic> {
    let (threads, mut runners, mut results, mut runs) = (jobs.threads()?, Vec::new(), 0, 0);
    note_sampling(project);
    for plan in plans {
        terminal::report(crate::lint::before_running(project, plan));
        let (title, count) =
            (plan.name.as_deref().unwrap_or("running").to_owned(), plan.cases.len() * plan.seeds.len());
        if !plan.as_written && plan.has_claims_or_tables() {
            terminal::say(&format!("note: the flags change `{title}`, so its claims and tables are left out"));
        }
        let wanted = move |position| wanted(runs + position);
        let bar = terminal::progress_bar(
            title,
            (0..count).filter(|position| wanted(*position)).count() as u64 * TICKS_PER_RUN,
        );
        let runner = Runner::new(plan, results, threads.clone())?;
        let failures = monitored(&bar, |monitor| runner.run(archive, &wanted, monitor))?;
        runners.push((runner, failures));
        (results, runs) = (results + plan.cases.len(), runs + count);
    }
    Ok(runners)
}

/// Trains one agent with seed 0, for some use.
pub(super) fn with_trained<T>(
    project: &Project,
    task: Option<Reference>,
    agent: &str,
    steps: u64,
    use_it: impl FnOnce(Trained<'_>) -> Checked<T>,
) -> Checked<T> {
    let (task, agents) = (task.map_or_else(|| first_task(project), Ok)?, vec![reference("--agent", agent)?]);
    let plan = project.design(
        None,
        &Overrides { task: Some(task), agents, steps: Some(steps), seeds: Some(1), hosted: Vec::new() },
    )?;
    note_sampling(project);
    terminal::report(crate::lint::before_running(project, &plan));
    let (runner, bar) = (
        Runner::new(&plan, 0, Jobs::default().threads()?)?,
        terminal::progress_bar("training".to_owned(), TICKS_PER_RUN),
    );
    let (_, trained) = monitored(&bar, |monitor| runner.train(0, 0, monitor)).map_err(|fault| *fault)?;
    drop(bar);
    use_it(trained)
}

/// The runs that failed, and the claims that do not hold.
pub(super) fn complaints(outcomes: &[Outcome]) -> Vec<Diagnostic> {
    let failed = outcomes.iter().flat_map(|outcome| &outcome.findings.claims).filter(|claim| !claim.holds);
    let error = |span| Diagnostic::error("failed-claim", "this claim does not hold").at(span);
    let claims = failed.map(|claim| claim.evidence.iter().fold(error(&claim.span), |error, line| error.help(line)));
    outcomes.iter().flat_map(|outcome| causes(&outcome.failures)).chain(claims).collect()
}

/// Each agent's first failure on each task stands for its others.
pub(super) fn causes(failures: &[Failure]) -> impl Iterator<Item = Diagnostic> {
    failures.chunk_by(|a, b| Arc::ptr_eq(&a.case, &b.case)).map(|alike| alike[0].cause.clone())
}

fn note_sampling(project: &Project) {
    for model in project.models() {
        if let Err(cause) = model.finite() {
            terminal::say(&format!("note: `{}` is sampled from its code, as {cause}", model.name));
        }
    }
}

fn monitored<T>(bar: &ProgressBar, work: impl FnOnce(Monitor<'_>) -> T) -> T {
    let clock = || cpu_time::ThreadTime::now().as_duration().as_secs_f64();
    work(Monitor { progress: &|ticks| bar.inc(ticks), clock, cancelled: &capture::cancellation().unwrap_or_default() })
}
