//! Makes an experiment's runs in parallel, and gathers what they found.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rayon::ThreadPool;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::archive::{Archive, Cached, RunKey, Runs};
use super::case::Case;
use super::design::Design;
use super::findings::Findings;
use super::online::{self, Preparation, prepared_note};
use super::outcome::{CaseResult, Failure, Outcome};
use super::policy::EXACT_WORK;
use super::project::Project;
use super::record::{Needs, Run};
use super::run::{Job, Monitor, TICKS_PER_RUN, train};
use super::scale::Scale;
use super::trained::{EvaluationMethod, Trained};
use super::yardsticks::Basis;
use crate::agents::{Build, Planner, SolvedPolicy};
use crate::diagnostic::{Checked, Diagnostic};
use crate::random::{Purpose, Stream};

/// A design whose tasks have been solved, so that it is ready to run.
pub(crate) struct Runner {
    cases: Vec<Arc<Case>>,
    seeds: Arc<[u64]>,
    needs: Needs,
    /// The number of its first result.
    first: usize,
    /// One for each case.
    prepared: Vec<Prepared>,
    pub warnings: Vec<Diagnostic>,
    threads: Arc<ThreadPool>,
}

/// What a case needs from the planner.
struct Prepared {
    scale: Option<Scale>,
    methods: Vec<EvaluationMethod>,
    /// For the `planner` agent.
    policy: Option<Arc<SolvedPolicy>>,
    online: Preparation,
}

impl Prepared {
    /// Without `is_scored`, it plans only what the runs themselves need.
    fn new(
        project: &Project,
        case: &Case,
        any_size: bool,
        is_scored: bool,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<(Self, Option<Diagnostic>), Diagnostic> {
        let (schedule, rewards) = (&case.schedule, case.model.interface.rewards);
        let yardsticks = |model| {
            project.yardsticks(model, Basis { rewards, effort: schedule.planning_effort, any_size }, is_cancelled)
        };
        let needs_scale = case.tests.len() == 1 && (is_scored || schedule.stop.is_some());
        let tested = needs_scale.then(|| yardsticks(&case.tests[0])).transpose()?;
        let methods = case.tests.iter().map(|test| {
            let wanted = (schedule.control_variates && test.flat().is_ok()).then(|| yardsticks(test)).transpose()?;
            let control_variates = wanted.map(|yardsticks| (yardsticks, rewards));
            Ok(EvaluationMethod { episodes: 0, exploration: schedule.exploration, control_variates })
        });
        let policy = matches!(case.algorithm.build, Build::FromPlan).then(|| match &yardsticks(&case.model)?.planned {
            Ok(planned) => Ok(planned.policy.clone()),
            Err(cause) => {
                let message = format!("the planner cannot play `{}`: {cause}", case.model.name);
                Err(Diagnostic::error("unplannable", message).at(&case.agent.name.span))
            }
        });
        let prepared = Self {
            scale: tested.as_ref().and_then(|tested| tested.scale.as_ref().ok().copied()),
            methods: methods.collect::<Result<_, Diagnostic>>()?,
            policy: policy.transpose()?,
            online: Preparation::default(),
        };
        Ok((prepared, tested.and_then(|tested| tested.warning.clone())))
    }
}

/// A written policy's exact return raises the optimum for every agent that is tested on the same task.
fn raise_by_policies(cases: &[Arc<Case>], prepared: &mut [Prepared], is_cancelled: &dyn Fn() -> bool) {
    for (position, case) in cases.iter().enumerate() {
        let policy = case.policy.as_ref().filter(|_| prepared[position].scale.is_some_and(|scale| scale.is_open()));
        let exact = policy.and_then(|policy| policy.exact_return(&case.tests[0], EXACT_WORK, is_cancelled).ok()?);
        let Some(value) = exact else { continue };
        let alike = cases.iter().zip(&mut *prepared).filter(|(other, _)| other.is_tested_as(case));
        alike.flat_map(|(_, prepared)| &mut prepared.scale).for_each(|scale| scale.raise(value));
    }
}

impl Runner {
    /// A runner that only makes runs, for another to gather, need not be `is_scored`.
    pub fn new(
        design: &Design<'_>,
        first: usize,
        threads: Arc<ThreadPool>,
        is_scored: bool,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Self, Diagnostic> {
        // A task's cases stay on one thread, or the others would only wait for its planning.
        let by_task: Vec<_> = design.cases.chunk_by(|a, b| Arc::ptr_eq(&a.model, &b.model)).collect();
        let any_size = design.cases.iter().any(|case| matches!(case.algorithm.build, Build::FromPlan));
        let prepare = |case: &Arc<Case>| Prepared::new(design.project, case, any_size, is_scored, is_cancelled);
        let prepared: Vec<_> = threads
            .install(|| by_task.par_iter().with_max_len(1).flat_map_iter(|cases| cases.iter().map(prepare)).collect());
        let (mut prepared, warnings): (Vec<_>, Vec<_>) = prepared.into_iter().collect::<Result<_, _>>()?;
        raise_by_policies(&design.cases, &mut prepared, is_cancelled);
        // Variants of one task share a warning, which is given for the first.
        let mut places = FxHashSet::default();
        let warnings =
            warnings.into_iter().flatten().filter(|warning| places.insert(warning.span().cloned())).collect();
        let (cases, seeds) = (design.cases.clone(), design.seeds.as_slice().into());
        Ok(Self { cases, seeds, needs: design.needs, first, prepared, warnings, threads })
    }

    /// Makes the runs that the archive lacks, of those that are `wanted` by their position.
    /// A run that fails leaves the others alone, but if the archive fails or the caller cancels, no more are begun.
    pub fn run(
        &self,
        archive: &dyn Archive,
        wanted: &(dyn Fn(usize) -> bool + Sync),
        monitor: Monitor<'_>,
    ) -> Result<Vec<Failure>, Diagnostic> {
        let failures = Mutex::new(BTreeMap::new());
        let run = |position: usize| {
            let (case, seed) = (position / self.seeds.len(), self.seeds[position % self.seeds.len()]);
            let key = RunKey { result: self.first + case, seed };
            if !wanted(position) {
                return Ok(());
            }
            if archive.has(key) {
                (monitor.progress)(TICKS_PER_RUN);
                return Ok(());
            }
            match self.make_run(case, seed, true, monitor) {
                Ok((run, trained)) => archive.keep(key, run, trained),
                Err(cause) => {
                    let failure = Failure { case: self.cases[case].clone(), seed, cause: *cause };
                    failures.lock().expect("no thread panics").insert(position, failure);
                    monitor.go_on()
                }
            }
        };
        let positions = 0..self.cases.len() * self.seeds.len();
        self.threads.install(|| positions.into_par_iter().with_max_len(1).try_for_each(run))?;
        Ok(failures.into_inner().expect("no thread panics").into_values().collect())
    }

    /// For a caller that wants only the agent.
    pub fn train(&self, case: usize, seed: u64, monitor: Monitor<'_>) -> Result<Trained<'_>, Box<Diagnostic>> {
        self.make_run(case, seed, false, monitor).map(|(_, trained)| trained)
    }

    /// For each online planner that has been prepared, what it uses and how long that took.
    pub fn preparations(&self) -> impl Iterator<Item = String> {
        self.cases.iter().zip(&self.prepared).filter_map(|(case, prepared)| {
            let (planner, seconds) = prepared.online.made()?;
            Some(prepared_note(&case.agent.label, &case.model, planner, seconds))
        })
    }

    fn make_run(
        &self,
        case: usize,
        seed: u64,
        is_evaluated: bool,
        monitor: Monitor<'_>,
    ) -> Result<(Run, Trained<'_>), Box<Diagnostic>> {
        let (Prepared { scale, methods, policy, online }, case) = (&self.prepared[case], &*self.cases[case]);
        let (settings, interface, clock) =
            (&case.settings, &case.model.interface, self.needs.timed.then_some(monitor.clock));
        let job = Job { case, seed, is_first: seed == self.seeds[0], needs: self.needs, scale: *scale, methods, clock };
        let agent = match &case.algorithm.build {
            Build::Online => return online::run(online, job, is_evaluated, monitor),
            Build::Learner(build) => build(settings, interface),
            Build::Seeded(build) => build(settings, interface, &mut Stream::new(seed, Purpose::Weights)),
            Build::FromPlan => Box::new(Planner::new(policy.clone().expect("its task has been planned"))),
            Build::Written(_) => case.policy.as_ref().expect("it has been compiled").agent(),
            Build::Hosted(factory) => factory(interface, seed)?,
        };
        train(agent, job, monitor)
    }

    /// Every run must be in the archive, or among the failures.
    pub fn conclude(
        &self,
        design: &Design<'_>,
        archive: &Arc<dyn Archive>,
        failures: Vec<Failure>,
    ) -> Checked<Outcome> {
        let mut results = Vec::new();
        for ((result, case), prepared) in (self.first..).zip(&self.cases).zip(&self.prepared) {
            let is_finished = |seed: &u64| archive.has(RunKey { result, seed: *seed });
            let seeds = if failures.is_empty() {
                self.seeds.clone()
            } else {
                self.seeds.iter().copied().filter(is_finished).collect()
            };
            if !seeds.is_empty() {
                let runs = Runs { result, seeds, archive: archive.clone(), threads: self.threads.clone() };
                results.push(CaseResult::of(case.clone(), prepared.scale, runs)?);
            }
        }
        scale_by_best_known(&mut results);
        let findings = if failures.is_empty() { judge(design, &mut results, archive)? } else { Findings::default() };
        let sweeps = design.sweeps.iter().map(|(name, _)| name.text.clone()).collect();
        Ok(Outcome { name: design.name.clone(), sweeps, seeds: self.seeds.len(), results, failures, findings })
    }
}

/// Where nothing bounds the optimum from above, the policy that did best on a task gives it a scale.
fn scale_by_best_known(results: &mut [CaseResult]) {
    let policies = results.iter().filter(|result| result.case.algorithm.is_policy());
    let played = Vec::from_iter(policies.map(|result| (result.case.clone(), result.mean_evaluation().mean_return)));
    for CaseResult { case, scale, .. } in results {
        let alike = played.iter().filter(|(other, _)| other.is_tested_as(case)).map(|(_, mean_return)| *mean_return);
        let unbounded = scale.as_mut().filter(|scale| scale.optimal.upper.is_none());
        unbounded.into_iter().for_each(|scale| scale.best_known = alike.clone().reduce(f64::max));
    }
}

/// Claims may look each run up many times, so runs are kept at hand while they are judged.
fn judge(design: &Design<'_>, results: &mut [CaseResult], archive: &Arc<dyn Archive>) -> Checked<Findings> {
    let cached: Arc<dyn Archive> = Arc::new(Cached::new(archive.clone()));
    results.iter_mut().for_each(|result| result.runs.archive = cached.clone());
    let findings = design.judge(results);
    results.iter_mut().for_each(|result| result.runs.archive = archive.clone());
    findings
}
