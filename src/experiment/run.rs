//! Trains and evaluates each agent on each task, with seeds in parallel.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::episodes::{Count, Episodes};
use super::facts::facts;
use super::outcome::{ActionValues, CaseResult, Checkpoint, Evaluation, Outcome, Run};
use super::plan::{Case, Plan};
use super::queries::Needs;
use super::scale::{Ceiling, Scale};
use super::witness::{Returns, SampledValues};
use crate::agents::{Agent, Build, Planner};
use crate::diagnostic::{Checked, Diagnostic};
use crate::interface::{ObservationId, Observer};
use crate::model::{Form, Model, SampledWorld, TableWorld, World};
use crate::random::{Purpose, Stream};

/// Each run reports this much progress in all.
pub(crate) const TICKS_PER_RUN: u64 = 1000;

/// How many steps pass between reports.
const STEPS_PER_REPORT: u64 = 4096;

type Progress<'a> = &'a (dyn Fn(u64) + Sync);
/// The processor time that the calling thread has used, in seconds.
type Clock = fn() -> f64;
type Faulty<T> = Result<T, Box<Diagnostic>>;

impl Plan<'_> {
    pub fn run(&self, threads: &rayon::ThreadPool, progress: Progress<'_>, clock: Clock) -> Checked<Outcome> {
        let (seeds, needs) = (&self.seeds, self.needs);
        let plays_plan = |case: &&Arc<Case>| matches!(case.algorithm.build, Build::FromPlan);
        let planned = self
            .cases
            .iter()
            .map(|case| &case.tests[0])
            .chain(self.cases.iter().filter(plays_plan).map(|case| &case.model));
        let key = |model: &Arc<Model>| Arc::as_ptr(model).addr();
        let models: Vec<_> =
            planned.map(|model| (key(model), model)).collect::<FxHashMap<_, _>>().into_iter().collect();
        let ceilings: FxHashMap<usize, Result<Ceiling, String>> =
            threads.install(|| models.par_iter().map(|(key, model)| (*key, Ceiling::of(model))).collect());
        for case in self.cases.iter().filter(plays_plan) {
            if let Err(cause) = &ceilings[&key(&case.model)] {
                let message = format!("the planner cannot play `{}`: {cause}", case.model.name);
                return Err(Diagnostic::error("unplannable", message).at(&case.agent.name.span).into());
            }
        }

        let agent = |case: &Case, seed| -> Box<dyn Agent> {
            match (&case.algorithm.build, ceilings.get(&key(&case.model))) {
                (Build::Learner(build), _) => build(&case.settings, &case.model.interface),
                (Build::Seeded(build), _) => {
                    build(&case.settings, &case.model.interface, &mut Stream::new(seed, Purpose::Weights))
                }
                (Build::FromPlan, Some(Ok(ceiling))) => Box::new(Planner::new(ceiling.briefing.clone())),
                (Build::FromPlan, _) => unreachable!("every planner's task has just been planned"),
            }
        };
        let jobs: Vec<(&Case, u64)> =
            self.cases.iter().flat_map(|case| seeds.iter().map(move |seed| (&**case, *seed))).collect();
        let scale = |case: &Case| ceilings[&key(&case.tests[0])].as_ref().ok().filter(|_| case.tests.len() == 1)?.scale;
        let clock = if needs.timed { clock } else { || 0.0 };
        let run = |&(case, seed): &(&Case, u64)| {
            run_seed(agent(case, seed), Job { case, seed, needs, scale: scale(case), clock }, progress)
        };
        let mut runs = threads.install(|| jobs.par_iter().with_max_len(1).map(run).collect::<Vec<_>>()).into_iter();
        let results = self.cases.iter().map(|case| {
            let runs = runs.by_ref().take(seeds.len()).collect::<Faulty<_>>().map_err(|fault| *fault)?;
            Ok(CaseResult { case: case.clone(), scale: scale(case), runs })
        });
        let results = results.collect::<Checked<Vec<_>>>()?;
        let sweeps = self.sweeps.iter().map(|(name, _)| name.text.clone()).collect();
        Ok(Outcome { name: self.name.clone(), sweeps, findings: self.judge(&results)?, results })
    }
}

/// One run to be made.
#[derive(Clone, Copy)]
struct Job<'c> {
    case: &'c Case,
    seed: u64,
    needs: Needs,
    scale: Option<Scale>,
    clock: Clock,
}

fn run_seed(agent: Box<dyn Agent>, job: Job<'_>, progress: Progress<'_>) -> Faulty<Run> {
    let Job { case, seed, .. } = job;
    let run = match &case.model.form {
        Form::Finite(finite) => Trainee::new(TableWorld::new(finite), agent, job).train(progress),
        Form::Sampled(program, _) => Trainee::new(SampledWorld::new(program), agent, job).train(progress),
    };
    run.map_err(|fault| Box::new(fault.help(format!("`{}` met it with seed {seed}", case.agent.label))))
}

/// One agent on one seed.
struct Trainee<'c, W> {
    case: &'c Case,
    seed: u64,
    keeps_learned: bool,
    scale: Option<Scale>,
    clock: Clock,
    cpu_seconds: f64,
    agent: Box<dyn Agent>,
    observer: Observer,
    episodes: Episodes<W>,
    sampled: Option<SampledValues>,
}

impl<'c, W: World> Trainee<'c, W> {
    fn new(world: W, agent: Box<dyn Agent>, Job { case, seed, needs, scale, clock }: Job<'c>) -> Self {
        let interface = &case.model.interface;
        Self {
            case,
            seed,
            keeps_learned: needs.learned,
            scale,
            clock,
            cpu_seconds: 0.0,
            agent,
            observer: Observer::new(interface),
            episodes: Episodes::new(
                world,
                &case.model,
                [Purpose::TrainingWorld, Purpose::Learner].map(|purpose| Stream::new(seed, purpose)),
            ),
            sampled: needs.sampled.then(|| SampledValues::new(interface.discount, interface.actions.len())),
        }
    }

    fn train(mut self, progress: Progress<'_>) -> Faulty<Run> {
        let timetable = &self.case.timetable;
        let (mut checkpoints, mut phase_ends, mut ticks) = (Vec::new(), Vec::new(), 0);
        let (mut next, mut stopped) = (timetable.checkpoint_from(0), false);
        for (position, phase) in timetable.phases.iter().enumerate() {
            phase.orders.iter().for_each(|(directive, _)| self.agent.obey(*directive));
            self.sampled.iter_mut().for_each(SampledValues::forget);
            let begun = phase.unit.of(self.episodes.done);
            let end = phase.unit.stop(begun.saturating_add(phase.amount));
            while phase_ends.len() == position {
                let checkpoint = next.map_or(Count::ENDLESS, |amount| timetable.unit.stop(amount));
                let report = Count { steps: self.episodes.done.steps + STEPS_PER_REPORT, ..Count::ENDLESS };
                self.advance(end.min(checkpoint).min(report))?;
                if let Some(step) = self.agent.diverged_at() {
                    let message = format!(
                        "the values that `{}` learns on `{}` ran away at step {step}",
                        self.case.agent.label, self.case.model.name
                    );
                    return Err(Box::new(
                        Diagnostic::error("diverged", message)
                            .at(&self.case.agent.name.span)
                            .help("lower its `learning_rate`"),
                    ));
                }
                let done = self.episodes.done;
                if done.reaches(end) || done.reaches(checkpoint) {
                    let is_last = done.reaches(end) && position + 1 == timetable.phases.len();
                    let episodes = if is_last { timetable.last_episodes } else { timetable.checkpoint_episodes };
                    phase_ends.extend(done.reaches(end).then_some(checkpoints.len()));
                    checkpoints.push((timetable.unit.of(done), self.checkpoint(episodes, done.steps)?));
                    next = timetable.checkpoint_from(timetable.unit.of(done) + 1);
                    if !is_last && self.has_stayed_optimal(&checkpoints) {
                        self.evaluate_the_rest(phase.amount, &mut checkpoints)?;
                        phase_ends.push(checkpoints.len() - 1);
                        progress(TICKS_PER_RUN - ticks);
                        stopped = true;
                        break;
                    }
                }
                let share = (position as f64 + (phase.unit.of(done) - begun) as f64 / phase.amount.max(1) as f64)
                    / timetable.phases.len() as f64;
                let reached = (share * TICKS_PER_RUN as f64) as u64;
                if reached > ticks {
                    progress(reached - std::mem::replace(&mut ticks, reached));
                }
            }
        }
        let sensing_cost = self.observer.spent();
        let insight = self.agent.insight();
        let seen: Vec<_> = self.observer.seen().take_while(|_| insight.is_some()).collect();
        let mut facts = insight.as_ref().map(|insight| facts(insight, &seen, &self.case.model)).unwrap_or_default();
        facts.extend(self.agent.prediction_error().map(|error| ("prediction_error", error)));
        Ok(Run {
            seed: self.seed,
            insight,
            seen,
            facts,
            checkpoints,
            phase_ends,
            stopped,
            perceptual_steps: self.episodes.perceptual_steps,
            sensing_cost,
        })
    }

    fn advance(&mut self, stop: Count) -> Faulty<()> {
        let begun = (self.clock)();
        let result = match &mut self.sampled {
            Some(sampled) => self.episodes.run(&mut *self.agent, &mut self.observer, sampled, stop),
            None => self.episodes.run(&mut *self.agent, &mut self.observer, &mut (), stop),
        };
        self.cpu_seconds += (self.clock)() - begun;
        result
    }

    fn has_stayed_optimal(&self, checkpoints: &[(u64, Checkpoint)]) -> bool {
        let Some((stop, scale)) = self.case.timetable.stop.zip(self.scale) else { return false };
        let is_high = |(_, checkpoint): &&(u64, Checkpoint)| {
            scale.progress(checkpoint.evaluation.mean_return).is_some_and(|progress| progress >= stop.level)
        };
        checkpoints.iter().rev().take_while(is_high).count() as u64 >= stop.evaluations
    }

    /// Evaluates the agent as it stopped at each later point, on fresh episodes, so that luck is not carried forward.
    fn evaluate_the_rest(&mut self, total: u64, checkpoints: &mut Vec<(u64, Checkpoint)>) -> Faulty<()> {
        let (timetable, done) = (&self.case.timetable, self.episodes.done);
        let mut at = timetable.unit.of(done);
        while at < total {
            at = timetable.checkpoint_from(at + 1).map_or(total, |next| next.min(total));
            let episodes = if at == total { timetable.last_episodes } else { timetable.checkpoint_episodes };
            checkpoints.push((at, self.checkpoint(episodes, done.steps.saturating_add(at - timetable.unit.of(done)))?));
        }
        Ok(())
    }

    /// Its streams are numbered by the step, so that an evaluation does not depend on which others there are.
    fn checkpoint(&mut self, episodes: u64, step: u64) -> Faulty<Checkpoint> {
        let (bill, prices) = (self.observer.bill, self.observer.reprice(Vec::new()));
        self.observer.frozen = true;
        let evaluations = self.case.tests.iter().map(|test| match &test.form {
            Form::Finite(finite) => self.evaluate(TableWorld::new(finite), test, episodes, step),
            Form::Sampled(program, _) => self.evaluate(SampledWorld::new(program), test, episodes, step),
        });
        let evaluation = Evaluation::mean(&evaluations.collect::<Faulty<Vec<_>>>()?);
        (self.observer.frozen, self.observer.bill) = (false, bill);
        self.observer.reprice(prices);

        let wanted = self.keeps_learned || self.sampled.is_some();
        let values =
            (0..).zip(self.observer.seen()).take_while(|_| wanted).map(|(id, readings): (ObservationId, _)| {
                let learned = self.agent.action_values(id).map(<[f64]>::to_vec);
                (readings, ActionValues { learned, sampled: self.sampled.as_ref().map(|sampled| sampled.sums(id)) })
            });
        Ok(Checkpoint {
            trained: self.episodes.done,
            evaluation,
            cpu_seconds: self.cpu_seconds,
            values: values.collect(),
        })
    }

    fn evaluate(&mut self, world: impl World, test: &Model, count: u64, step: u64) -> Faulty<Evaluation> {
        let stream = |purpose| Stream::numbered(self.seed, purpose, step);
        self.observer.bill = Default::default();
        self.observer.reprice(test.interface.costs());
        let mut episodes =
            Episodes::new(world, test, [Purpose::EvaluationWorld, Purpose::EvaluationPolicy].map(stream));
        let mut returns = Returns::new(test.interface.discount);
        episodes.run(
            &mut *self.agent.frozen(),
            &mut self.observer,
            &mut returns,
            Count { episodes: count, ..Count::ENDLESS },
        )?;
        let each = |total: f64| total / count as f64;
        Ok(Evaluation {
            mean_return: each(returns.total),
            success_rate: each(returns.successes as f64),
            overt_steps: each((returns.steps - episodes.perceptual_steps) as f64),
            perceptual_steps: each(episodes.perceptual_steps as f64),
            sensing_cost: each(self.observer.spent()),
        })
    }
}
