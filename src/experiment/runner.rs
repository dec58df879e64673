//! Makes an experiment's runs in parallel, and gathers what they found.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rayon::ThreadPool;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::archive::{Archive, Cached, RunKey, Runs};
use super::case::Case;
use super::curves;
use super::design::Design;
use super::findings::Findings;
use super::online::{self, Preparation, prepared_note};
use super::outcome::{CaseResult, Failure, Outcome};
use super::policy::EXACT_WORK;
use super::project::Project;
use super::record::{Needs, Run, Tuned};
use super::run::{Job, Monitor, TICKS_PER_RUN, train};
use super::scale::Scale;
use super::supplier::Supplier;
use super::trained::{EvaluationMethod, Trained};
use super::yardsticks::Basis;
use crate::agents::{Build, ExternalSource, Planner, SolvedPolicy};
use crate::diagnostic::{Checked, Diagnostic, Fallible};
use crate::random::{Purpose, Stream};

/// A case, and then one of its candidates and a seed.
type TuningRun = (usize, (usize, u64));

/// A design whose tasks have been solved, so that it is ready to run.
pub(crate) struct Runner {
    cases: Vec<Arc<Case>>,
    supplier: Option<Arc<dyn Supplier>>,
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
    /// For each candidate, or else for the case itself.
    online: Vec<Preparation>,
    tuned: Option<Fallible<Tuned>>,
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
                let error = Diagnostic::error("unplannable", message).at(&case.agent.name.span);
                Err(case.model.flat().err().into_iter().fold(error, |error, cause| error.help(cause.instead())))
            }
        });
        let prepared = Self {
            scale: tested.as_ref().and_then(|tested| tested.scale.as_ref().ok().copied()),
            methods: methods.collect::<Result<_, Diagnostic>>()?,
            policy: policy.transpose()?,
            online: (0..case.tuning.as_ref().map_or(1, |own| own.candidates.len()))
                .map(|_| Preparation::default())
                .collect(),
            tuned: None,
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
        let is_missing =
            |case: &&Arc<Case>| case.algorithm.external().is_some_and(|own| own.source == ExternalSource::Missing);
        if let Some(case) = design.cases.iter().find(is_missing) {
            let name = &case.algorithm.name;
            return Err(Diagnostic::error("external", format!("`{name}` is external, and nothing supplies it"))
                .at(&case.agent.name.span)
                .help(format!("run this from Python, with `agents=[{name}]`, or pass its curves with `--curves`")));
        }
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
        let (cases, supplier) = (design.cases.clone(), design.project.adjustments.supplier.clone());
        Ok(Self { cases, supplier, needs: design.needs, first, prepared, warnings, threads })
    }

    fn key(&self, (case, seed): (usize, u64)) -> RunKey {
        RunKey { result: self.first + case, seed }
    }

    /// The tuning that these runs wait for. A finished run holds its case's choice, so that is not made again.
    pub fn tuning_due(&mut self, archive: &dyn Archive, runs: &[(usize, u64)]) -> Result<Vec<TuningRun>, Diagnostic> {
        let mut due = Vec::new();
        for own in runs.chunk_by(|a, b| a.0 == b.0) {
            let case = own[0].0;
            let Some(tuning) = &self.cases[case].tuning else { continue };
            let finished =
                self.cases[case].seeds.iter().map(|seed| self.key((case, *seed))).find(|key| archive.has(*key));
            let tuned = finished.map(|key| archive.fetch(key)).transpose()?.and_then(|run| run.tuned.clone());
            self.prepared[case].tuned = tuned.filter(|tuned| tuned.returns.len() == tuning.candidates.len()).map(Ok);
            if self.prepared[case].tuned.is_none() && own.iter().any(|run| archive.failure(self.key(*run)).is_none()) {
                let candidates = 0..tuning.candidates.len();
                due.extend(
                    candidates.flat_map(|candidate| tuning.seeds.iter().map(move |seed| (case, (candidate, *seed)))),
                );
            }
        }
        Ok(due)
    }

    pub fn tune(&mut self, due: &[TuningRun], monitor: Monitor<'_>) -> Result<(), Diagnostic> {
        let found = Mutex::new(BTreeMap::new());
        self.for_each(due, |position, &(case, (candidate, seed))| {
            let last =
                self.make_run(case, candidate, seed, true, monitor).map(|(run, _)| run.last().evaluation.mean_return);
            found.lock().expect("no thread panics").insert(position, last);
            monitor.go_on()
        })?;
        let mut found = found.into_inner().expect("no thread panics").into_values();
        for own in due.chunk_by(|a, b| a.0 == b.0) {
            let tuning = self.cases[own[0].0].tuning.as_ref().expect("it is due");
            self.prepared[own[0].0].tuned = Some(Tuned::of(tuning, found.by_ref().take(own.len()).collect()));
        }
        Ok(())
    }

    /// Makes those of the runs, each a case and a seed, that the archive lacks.
    /// A run that fails leaves the others alone, but if the archive fails or the caller cancels, no more are begun.
    pub fn run(
        &self,
        archive: &dyn Archive,
        runs: &[(usize, u64)],
        monitor: Monitor<'_>,
    ) -> Result<Vec<Failure>, Diagnostic> {
        let failures = Mutex::new(BTreeMap::new());
        self.for_each(runs, |position, &(case, seed)| {
            let (key, own) = (self.key((case, seed)), &self.cases[case]);
            if archive.has(key) {
                (monitor.progress)(TICKS_PER_RUN);
                return Ok(());
            }
            if own.curves_file().is_some() {
                return archive.keep(key, curves::run(own, seed), None);
            }
            let cause = match archive.failure(key) {
                Some(cause) => cause,
                None => match self.make_tuned_run(case, seed, monitor) {
                    Ok((run, trained)) => return archive.keep(key, run, Some(trained)),
                    Err(cause) => monitor.go_on().and_then(|()| archive.keep_failure(key, &cause)).map(|()| *cause)?,
                },
            };
            failures.lock().expect("no thread panics").insert(position, Failure { case: own.clone(), seed, cause });
            Ok(())
        })?;
        Ok(failures.into_inner().expect("no thread panics").into_values().collect())
    }

    /// Each job begins with its case. Python's agents take turns, since they may share a library's random numbers.
    fn for_each<T: Sync>(
        &self,
        jobs: &[(usize, T)],
        work: impl Fn(usize, &(usize, T)) -> Result<(), Diagnostic> + Sync,
    ) -> Result<(), Diagnostic> {
        let one = |(position, job): (usize, &(usize, T))| self.surrounded(job.0, || work(position, job));
        let takes_turns = |(_, job): &(usize, &(usize, T))| self.cases[job.0].is_python();
        let (in_turn, at_once) = self.threads.join(
            || jobs.iter().enumerate().filter(takes_turns).try_for_each(one),
            || jobs.par_iter().enumerate().with_max_len(1).filter(|job| !takes_turns(job)).try_for_each(one),
        );
        in_turn.and(at_once)
    }

    fn surrounded<T: Send>(&self, case: usize, work: impl Fn() -> T + Sync) -> T {
        let (case, mut result) = (&self.cases[case], None);
        match self.supplier.as_ref().filter(|_| case.is_python() || case.model.external_task().is_some()) {
            Some(supplier) => supplier.surround(case.is_python(), &mut || result = Some(work())),
            None => result = Some(work()),
        }
        result.expect("the supplier does the work")
    }

    /// For a caller that wants only the agent.
    pub fn train(&self, case: usize, seed: u64, monitor: Monitor<'_>) -> Fallible<Trained<'_>> {
        self.surrounded(case, || self.make_run(case, 0, seed, false, monitor).map(|(_, trained)| trained))
    }

    /// For each online planner that has been prepared, what it uses and how long that took.
    pub fn preparations(&self) -> impl Iterator<Item = String> {
        self.cases.iter().zip(&self.prepared).filter_map(|(case, prepared)| {
            let (planner, seconds) = prepared.online.iter().find_map(Preparation::made)?;
            Some(prepared_note(&case.agent.label, &case.model, planner, seconds))
        })
    }

    fn make_tuned_run(&self, case: usize, seed: u64, monitor: Monitor<'_>) -> Fallible<(Run, Trained<'_>)> {
        let tuned = self.prepared[case].tuned.clone().transpose()?;
        let (run, trained) = self.make_run(case, tuned.as_ref().map_or(0, Tuned::chosen), seed, true, monitor)?;
        Ok((Run { tuned, ..run }, trained))
    }

    fn make_run(
        &self,
        case: usize,
        candidate: usize,
        seed: u64,
        is_evaluated: bool,
        monitor: Monitor<'_>,
    ) -> Fallible<(Run, Trained<'_>)> {
        let (Prepared { scale, methods, policy, online, .. }, case) = (&self.prepared[case], &*self.cases[case]);
        let case = case.tuning.as_ref().map_or(case, |tuning| &tuning.candidates[candidate].1);
        let (settings, interface, clock) =
            (&case.settings, &case.model.interface, self.needs.timed.then_some(monitor.clock));
        let job = Job {
            case,
            seed,
            is_first: seed == case.seeds[0],
            is_evaluated,
            needs: self.needs,
            scale: *scale,
            methods,
            clock,
        };
        let agent = match &case.algorithm.build {
            Build::Online => return online::run(&online[candidate], job, monitor),
            Build::Learner(build) => Ok(build(settings, interface)),
            Build::Seeded(build) => Ok(build(settings, interface, &mut Stream::new(seed, Purpose::Weights))),
            Build::FromPlan => Ok(Box::new(Planner::new(policy.clone().expect("its task has been planned"))) as _),
            Build::Written(_) => Ok(case.policy.as_ref().expect("it has been compiled").agent()),
            Build::External(_) => match &self.supplier {
                Some(supplier) => supplier.agent(case, seed),
                None => {
                    Err(Box::new(Diagnostic::error("external", format!("only Python can run `{}`", case.agent.label))))
                }
            },
        };
        let run = agent.and_then(|agent| train(agent, job, monitor));
        run.map_err(|fault| Box::new(fault.help(format!("`{}` met it with seed {seed}", case.agent.label))))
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
                case.seeds.clone()
            } else {
                case.seeds.iter().copied().filter(is_finished).collect()
            };
            if !seeds.is_empty() {
                let runs = Runs { result, seeds, archive: archive.clone(), threads: self.threads.clone() };
                results.push(CaseResult::of(case.clone(), prepared.scale, runs)?);
            }
        }
        scale_by_best_known(&mut results);
        let findings = if failures.is_empty() { judge(design, &mut results, archive)? } else { Findings::default() };
        let sweeps = design.sweeps.iter().map(|(name, _)| name.text.clone()).collect();
        Ok(Outcome { name: design.name.clone(), sweeps, seeds: design.seeds.len(), results, failures, findings })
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
