//! Makes an experiment's runs in parallel, and gathers what they found.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rayon::ThreadPool;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::archive::{Archive, RunKey, Runs};
use super::case::Case;
use super::design::Design;
use super::findings::Findings;
use super::outcome::{CaseResult, Failure, Outcome};
use super::record::{Needs, Run};
use super::run::{Job, Monitor, TICKS_PER_RUN, train};
use super::scale::{Scale, Yardsticks};
use super::trained::Trained;
use crate::agents::{Agent, Build, Planner};
use crate::diagnostic::{Checked, Diagnostic};
use crate::model::Model;
use crate::random::{Purpose, Stream};

/// A design whose tasks have been solved, so that it is ready to run.
pub(crate) struct Runner {
    cases: Vec<Arc<Case>>,
    seeds: Arc<[u64]>,
    needs: Needs,
    /// The number of its first result.
    first: usize,
    /// By the address of each model.
    yardsticks: FxHashMap<usize, Result<Yardsticks, String>>,
    threads: Arc<ThreadPool>,
}

fn address(model: &Arc<Model>) -> usize {
    Arc::as_ptr(model).addr()
}

impl Runner {
    pub fn new(design: &Design<'_>, first: usize, threads: Arc<ThreadPool>) -> Result<Self, Diagnostic> {
        let planners = || design.cases.iter().filter(|case| matches!(case.algorithm.build, Build::FromPlan));
        let planned = design.cases.iter().map(|case| &case.tests[0]).chain(planners().map(|case| &case.model));
        let models: FxHashMap<_, _> = planned.map(|model| (address(model), model)).collect();
        let yardsticks: FxHashMap<_, _> =
            threads.install(|| models.par_iter().map(|(address, model)| (*address, Yardsticks::of(model))).collect());
        for case in planners() {
            if let Err(cause) = &yardsticks[&address(&case.model)] {
                let message = format!("the planner cannot play `{}`: {cause}", case.model.name);
                return Err(Diagnostic::error("unplannable", message).at(&case.agent.name.span));
            }
        }
        let (cases, seeds) = (design.cases.clone(), design.seeds.as_slice().into());
        Ok(Self { cases, seeds, needs: design.needs, first, yardsticks, threads })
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
            match self.train(case, seed, monitor) {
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

    pub fn train(&self, case: usize, seed: u64, monitor: Monitor<'_>) -> Result<(Run, Trained<'_>), Box<Diagnostic>> {
        let (case, clock) = (&*self.cases[case], self.needs.timed.then_some(monitor.clock));
        let job =
            Job { case, seed, is_first: seed == self.seeds[0], needs: self.needs, scale: self.scale(case), clock };
        train(self.agent(case, seed)?, job, monitor)
    }

    /// Every run must be in the archive, or among the failures.
    pub fn conclude(
        &self,
        design: &Design<'_>,
        archive: &Arc<dyn Archive>,
        failures: Vec<Failure>,
    ) -> Checked<Outcome> {
        let mut results = Vec::new();
        for (result, case) in (self.first..).zip(&self.cases) {
            let is_finished = |seed: &u64| archive.has(RunKey { result, seed: *seed });
            let seeds = if failures.is_empty() {
                self.seeds.clone()
            } else {
                self.seeds.iter().copied().filter(is_finished).collect()
            };
            if !seeds.is_empty() {
                let runs = Runs { result, seeds, archive: archive.clone(), threads: self.threads.clone() };
                results.push(CaseResult::of(case.clone(), self.scale(case), runs)?);
            }
        }
        let findings = if failures.is_empty() { design.judge(&results)? } else { Findings::default() };
        let sweeps = design.sweeps.iter().map(|(name, _)| name.text.clone()).collect();
        Ok(Outcome { name: design.name.clone(), sweeps, seeds: self.seeds.len(), results, failures, findings })
    }

    fn scale(&self, case: &Case) -> Option<Scale> {
        self.yardsticks[&address(&case.tests[0])].as_ref().ok().filter(|_| case.tests.len() == 1)?.scale
    }

    fn agent(&self, case: &Case, seed: u64) -> Result<Box<dyn Agent>, Box<Diagnostic>> {
        let (settings, interface) = (&case.settings, &case.model.interface);
        Ok(match (&case.algorithm.build, self.yardsticks.get(&address(&case.model))) {
            (Build::Learner(build), _) => build(settings, interface),
            (Build::Seeded(build), _) => build(settings, interface, &mut Stream::new(seed, Purpose::Weights)),
            (Build::FromPlan, Some(Ok(yardsticks))) => Box::new(Planner::new(yardsticks.solved.clone())),
            (Build::FromPlan, _) => unreachable!("every planner's task has been planned"),
            (Build::Hosted(factory), _) => factory(interface, seed)?,
        })
    }
}
