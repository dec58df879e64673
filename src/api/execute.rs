//! Runs experiments on a pool of threads.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;

use indexmap::IndexMap;
use rayon::ThreadPool;

use super::host::{Host, Progress};
use super::load::{Input, Loaded, agent_reference};
use super::reply::Remarks;
use crate::diagnostic::{Checked, Diagnostic};
use crate::experiment::{
    Archive, Case, CaseResult, Design, Failure, Monitor, Outcome, Overrides, Project, RunKey, Runner,
    ScheduleOverrides, TICKS_PER_RUN, Trained, beaten,
};
use crate::model::{Form, Model};

const MOST_THREADS: usize = 1024;

/// A fixed share of the runs: every `count`th, from the `number`th.
#[derive(Clone, Copy)]
pub(crate) struct Shard {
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
    /// The number of the shard that holds the runs with this turn.
    pub fn holding(turn: usize, count: usize) -> usize {
        turn % count + 1
    }

    pub fn holds(self, turn: usize) -> bool {
        Self::holding(turn, self.count) == self.number
    }
}

/// The experiments of one call, ready to run.
pub(super) struct Batch<'a> {
    pub host: &'a Host<'a>,
    pub loaded: &'a Arc<Loaded>,
    pub designs: &'a [Design<'a>],
    /// By default, a thread for each core.
    pub jobs: Option<NonZeroUsize>,
}

/// Each with its *turn*, by which runs are shared out. That is its position, but the runs of a case that is tuned share
/// one, so that they wait for one choice.
pub(super) fn every_run<'p>(designs: &'p [Design<'_>]) -> impl Iterator<Item = (usize, RunKey, &'p Case)> {
    let cases = designs.iter().flat_map(|design| &design.cases).enumerate();
    let runs = cases.flat_map(|(result, case)| case.seeds.iter().map(move |&seed| (RunKey { result, seed }, &**case)));
    runs.enumerate()
        .map(|(position, (key, case))| (if case.tuning.is_some() { key.result } else { position }, key, case))
}

impl Batch<'_> {
    /// Makes the runs that the archive lacks, and gathers them all.
    pub fn complete(&self, archive: &Arc<dyn Archive>, remarks: &mut Remarks) -> Checked<Vec<Outcome>> {
        let runners = self.designs.iter().zip(self.make_runs(&**archive, &|_| true, true, remarks)?);
        let outcomes = runners.map(|(design, (runner, failures))| runner.conclude(design, archive, failures));
        let outcomes: Vec<Outcome> = outcomes.collect::<Checked<_>>()?;
        let too_good = |result: &CaseResult| {
            beaten(&result.case.tests[0], &result.scale?, &result.case.agent.label, &result.mean_evaluation())
        };
        remarks.warn(outcomes.iter().flat_map(|outcome| &outcome.results).filter_map(too_good));
        Ok(outcomes)
    }

    /// Makes the runs that the archive lacks, of those that are `wanted` by their turn.
    pub fn run_some(
        &self,
        archive: &dyn Archive,
        wanted: &(dyn Fn(usize) -> bool + Sync),
        remarks: &mut Remarks,
    ) -> Result<Vec<Failure>, Diagnostic> {
        Ok(self.make_runs(archive, wanted, false, remarks)?.into_iter().flat_map(|(_, failures)| failures).collect())
    }

    fn make_runs(
        &self,
        archive: &dyn Archive,
        wanted: &(dyn Fn(usize) -> bool + Sync),
        is_scored: bool,
        remarks: &mut Remarks,
    ) -> Result<Vec<(Runner, Vec<Failure>)>, Diagnostic> {
        let (threads, mut runners, mut results, mut every) =
            (threads(self.jobs)?, Vec::new(), 0, every_run(self.designs));
        note_sampling(self.loaded.project(), remarks);
        for design in self.designs {
            remarks.warn(crate::lint::before_running(self.loaded.project(), design));
            let title = design.name.as_deref().unwrap_or("running");
            if !design.as_written && design.has_claims_or_tables() {
                remarks.note(format!("the flags change `{title}`, so its claims and tables are left out"));
            }
            let estimated =
                design.cases.iter().filter(|case| case.schedule.control_variates).flat_map(|case| &case.tests);
            let estimated: IndexMap<_, _> = estimated.map(|test| (&test.name, test)).collect();
            estimated.values().for_each(|test| note_plain_means(test, remarks));
            let count = design.cases.iter().map(|case| case.seeds.len()).sum();
            let own = every.by_ref().take(count).filter(|(turn, ..)| wanted(*turn));
            let own = Vec::from_iter(own.map(|(_, key, _)| (key.result - results, key.seed)));
            let prepare =
                |_: Monitor<'_>| Runner::new(design, results, threads.clone(), is_scored, self.host.is_cancelled);
            let mut runner = monitored(self.host, "planning", 1, remarks, prepare)?;
            remarks.warn(std::mem::take(&mut runner.warnings));
            let due = runner.tuning_due(archive, &own)?;
            if !due.is_empty() {
                monitored(self.host, "tuning", due.len(), remarks, |monitor| runner.tune(&due, monitor))?;
            }
            let failures =
                monitored(self.host, title, own.len(), remarks, |monitor| runner.run(archive, &own, monitor))?;
            runner.preparations().for_each(|note| remarks.note(note));
            runners.push((runner, failures));
            results += design.cases.len();
        }
        Ok(runners)
    }
}

/// Trains one agent for so many steps with a seed, for some use.
pub(super) fn with_trained<T>(
    host: &Host<'_>,
    input: &Input,
    (agent, steps, seed): (&str, u64, u64),
    remarks: &mut Remarks,
    use_it: impl FnOnce(Trained<'_>) -> Checked<T>,
) -> Checked<T> {
    let loaded = input.origin.load(host, remarks)?;
    let (task, agents) = (loaded.pick(input.task.as_deref(), remarks)?, vec![agent_reference(agent)?]);
    let project = loaded.project();
    let design = project.design(
        None,
        &Overrides {
            task: Some(task),
            agents,
            schedule: ScheduleOverrides { steps: Some(steps), ..Default::default() },
            seeds: Some(1),
        },
    )?;
    note_sampling(project, remarks);
    remarks.warn(crate::lint::before_running(project, &design));
    let runner = Runner::new(&design, 0, threads(None)?, false, host.is_cancelled)?;
    let trained = monitored(host, "training", 1, remarks, |monitor| runner.train(0, seed, monitor));
    use_it(trained?)
}

/// The runs that failed, and the claims that do not hold.
pub(super) fn complaints(outcomes: &[Outcome]) -> Vec<Diagnostic> {
    let failed = outcomes.iter().flat_map(|outcome| &outcome.findings.claims).filter(|claim| !claim.holds);
    let error = |span| Diagnostic::error("failed-claim", "this claim does not hold").at(span);
    let claims = failed.map(|claim| claim.remarks().iter().fold(error(&claim.span), |error, line| error.help(line)));
    outcomes.iter().flat_map(|outcome| causes(&outcome.failures)).chain(claims).collect()
}

/// Each agent's first failure on each task stands for its others.
pub(super) fn causes(failures: &[Failure]) -> impl Iterator<Item = Diagnostic> {
    failures.chunk_by(|a, b| Arc::ptr_eq(&a.case, &b.case)).map(|alike| alike[0].cause.clone())
}

fn threads(jobs: Option<NonZeroUsize>) -> Result<Arc<ThreadPool>, Diagnostic> {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, |jobs| jobs.get().min(MOST_THREADS)));
    threads.build().map(Arc::new).map_err(|error| Diagnostic::error("io", format!("cannot start threads: {error}")))
}

fn note_sampling(project: &Project, remarks: &mut Remarks) {
    for model in project.models() {
        if let Form::Sampled(_, cause) = &model.form {
            remarks.note(format!("`{}` is sampled from its code, as {cause}", model.name));
        }
    }
}

/// For a task on which control variates are wanted.
pub(super) fn note_plain_means(model: &Model, remarks: &mut Remarks) {
    if let Err(cause) = model.flat() {
        remarks.note(format!("`{}` gets plain means and no control variates, as {cause}", model.name));
    }
}

pub(super) fn monitored<T>(
    host: &Host<'_>,
    title: &str,
    runs: usize,
    remarks: &Remarks,
    work: impl FnOnce(Monitor<'_>) -> T,
) -> T {
    let advance = |ticks| (host.progress)(Progress::Advanced(ticks));
    let monitor = Monitor { progress: &advance, clock: host.clock.thread, is_cancelled: host.is_cancelled };
    host.during(title, Some(runs as u64 * TICKS_PER_RUN), remarks, || work(monitor))
}
