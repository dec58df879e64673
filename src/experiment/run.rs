//! Trains one agent on one task with one seed, and evaluates it on the way.

use super::case::Case;
use super::copies::Copies;
use super::episodes::Count;
use super::facts::facts;
use super::record::{ActionValues, Checkpoint, Evaluation, Needs, Run, TrainingSums};
use super::recorder::{Returns, SampledValues};
use super::scale::Scale;
use super::trained::{EvaluationMethod, Trained, TrainedAgent};
use crate::agents::{Actor, Agent, LearnedStructure, LoopProgress};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::interface::{ObservationId, Observer};
use crate::model::{Form, SampledWorld, TableWorld, World};

/// Each run reports this much progress in all.
pub(crate) const TICKS_PER_RUN: u64 = 1000;

/// How many steps pass between reports.
const STEPS_PER_REPORT: u64 = 4096;

/// How runs keep in touch with the world outside.
#[derive(Clone, Copy)]
pub(crate) struct Monitor<'a> {
    /// Takes the ticks since it was last called.
    pub progress: &'a (dyn Fn(u64) + Sync),
    /// The processor time that the calling thread has used, in seconds.
    pub clock: fn() -> f64,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl Monitor<'_> {
    pub(super) fn go_on(&self) -> Result<(), Diagnostic> {
        match (self.is_cancelled)() {
            true => Err(Diagnostic::error("interrupted", "the run was interrupted")),
            false => Ok(()),
        }
    }
}

/// One run to be made.
#[derive(Clone, Copy)]
pub(super) struct Job<'c> {
    pub case: &'c Case,
    pub seed: u64,
    pub is_first: bool,
    /// Not for a caller that wants only the agent.
    pub is_evaluated: bool,
    pub needs: Needs,
    pub scale: Option<Scale>,
    /// For each of the case's tests, with its episodes left to fill in.
    pub methods: &'c [EvaluationMethod],
    pub clock: Option<fn() -> f64>,
}

pub(super) fn train<'c>(agent: Box<dyn Agent>, job: Job<'c>, monitor: Monitor<'_>) -> Fallible<(Run, Trained<'c>)> {
    let (case, has_guards) = (job.case, job.case.model.interface.has_guards);
    match &case.model.form {
        Form::Finite(finite) if !has_guards => Trainer::new(|| TableWorld::new(finite), agent, job).train(monitor),
        Form::Sampled(program, _) if !has_guards => {
            Trainer::new(|| SampledWorld::new(program, Some(&case.model.warm_up)), agent, job).train(monitor)
        }
        _ => Trainer::new(|| case.model.world(), agent, job).train(monitor),
    }
}

struct Trainer<'c, W> {
    job: Job<'c>,
    cpu_seconds: Option<f64>,
    trained_agent: TrainedAgent,
    episodes: Copies<W>,
    returns: Returns,
    sampled: Option<SampledValues>,
    /// Of an agent that runs its own loop.
    own_loop: Option<LoopProgress>,
}

impl<'c, W: World> Trainer<'c, W> {
    fn new(world: impl Fn() -> W, mut agent: Box<dyn Agent>, job: Job<'c>) -> Self {
        let Job { case, seed, needs, .. } = job;
        let (interface, has_copies) =
            (&case.model.interface, case.model.external_task().is_none_or(|task| task.has_copies));
        let copies = agent.vector().filter(|_| has_copies).map_or(1, |vector| vector.copies());
        Self {
            job,
            cpu_seconds: job.clock.map(|_| 0.0),
            trained_agent: TrainedAgent { agent, observer: Observer::new(interface) },
            episodes: Copies::new(copies, world, &case.model, seed),
            returns: Returns::new(interface.discount),
            sampled: needs.sampled.then(|| SampledValues::new(interface.discount, interface.actions.len())),
            own_loop: None,
        }
    }

    fn train(mut self, monitor: Monitor<'_>) -> Fallible<(Run, Trained<'c>)> {
        let (schedule, progress) = (&self.job.case.schedule, monitor.progress);
        let (mut checkpoints, mut phase_ends, mut ticks) = (Vec::new(), Vec::new(), 0);
        let (mut next, mut stopped) = (schedule.checkpoint_from(0), false);
        for (position, phase) in schedule.phases.iter().enumerate() {
            phase.directives.iter().for_each(|(directive, _)| self.trained_agent.agent.apply(*directive));
            self.sampled.iter_mut().for_each(SampledValues::forget);
            let begun = phase.unit.of(self.episodes.done);
            let end = phase.unit.stop(begun.saturating_add(phase.amount));
            while phase_ends.len() == position {
                monitor.go_on()?;
                let checkpoint = next.map_or(Count::ENDLESS, |amount| schedule.unit.stop(amount));
                let report = Count { steps: self.episodes.done.steps + STEPS_PER_REPORT, ..Count::ENDLESS };
                self.advance(end.min(checkpoint).min(report))?;
                if let Some(step) = self.trained_agent.agent.diverged_at() {
                    let message = format!(
                        "the values that `{}` learns on `{}` ran away at step {step}",
                        self.job.case.agent.label, self.job.case.model.name
                    );
                    return Err(Box::new(
                        Diagnostic::error("diverged", message)
                            .at(&self.job.case.agent.name.span)
                            .help("lower its `learning_rate`"),
                    ));
                }
                let done = self.episodes.done;
                let is_last = done.reaches(end) && position + 1 == schedule.phases.len();
                let has_returned = !is_last && self.own_loop.as_ref().is_some_and(|own| own.has_returned);
                if done.reaches(end) || done.reaches(checkpoint) {
                    let episodes = if is_last { schedule.last_episodes } else { schedule.checkpoint_episodes };
                    phase_ends.extend(done.reaches(end).then_some(checkpoints.len()));
                    // A loop that has yet to hand over its policy misses this point of the curve.
                    if done.reaches(end) || self.own_loop.as_ref().is_none_or(|own| own.has_policy) {
                        checkpoints.push((schedule.unit.of(done), self.checkpoint(episodes, done.steps)?));
                    }
                    next = schedule.checkpoint_from(schedule.unit.of(done) + 1);
                    stopped = !is_last && self.has_stayed_optimal(&checkpoints);
                }
                if stopped || has_returned {
                    self.evaluate_the_rest(&mut checkpoints)?;
                    phase_ends.push(checkpoints.len() - 1);
                    progress(TICKS_PER_RUN - ticks);
                    break;
                }
                let share = (position as f64 + (phase.unit.of(done) - begun) as f64 / phase.amount.max(1) as f64)
                    / schedule.phases.len() as f64;
                let reached = (share * TICKS_PER_RUN as f64) as u64;
                if reached > ticks {
                    progress(reached - std::mem::replace(&mut ticks, reached));
                }
            }
        }
        let mut run = Run {
            checkpoints,
            phase_ends,
            stopped,
            perceptual_steps: self.episodes.perceptual_steps(),
            sensing_cost: self.trained_agent.observer.spent(),
            limited_targets: self.trained_agent.agent.has_limited_targets(),
            ..Run::empty(self.job.seed)
        };
        if let Some(LoopProgress { taken, .. }) = &self.own_loop {
            let (interface, done) = (&self.job.case.model.interface, self.episodes.done);
            run.perceptual_steps =
                interface.actions.iter().zip(taken).map(|(action, count)| u64::from(action.perceptual) * count).sum();
            run.sensing_cost =
                interface.costs().iter().fold(0.0, |all, cost| all + cost) * (done.steps + done.episodes) as f64;
        }
        self.note_what_was_learned(&mut run);
        Ok((run, Trained { case: self.job.case, is_first_seed: self.job.is_first, trained_agent: self.trained_agent }))
    }

    fn note_what_was_learned(&self, run: &mut Run) {
        let (TrainedAgent { agent, observer }, model) = (&self.trained_agent, &self.job.case.model);
        if let Some(learned_structure) = agent.learned_structure() {
            let seen: Vec<_> = observer.seen().collect();
            run.facts.extend(
                facts(&learned_structure, &seen, model).into_iter().map(|(fact, value)| (fact.to_owned(), value)),
            );
            if let LearnedStructure::Attention(attention) = learned_structure {
                let suppressed =
                    attention.inputs.iter().filter(|(_, is_suppressed)| *is_suppressed && self.job.is_first);
                let describe = |input: u32| model.interface.describe(seen[input as usize].iter().copied().enumerate());
                run.details.suppressed = suppressed.map(|(input, _)| describe(*input)).collect();
                run.looks = attention.looks;
            }
        }
        run.facts.extend(agent.prediction_error().map(|error| ("prediction_error".to_owned(), error)));
    }

    fn advance(&mut self, stop: Count) -> Fallible<()> {
        if let Some(own) = self.trained_agent.agent.own_loop() {
            let mut progress = own.advance(stop.steps, stop.episodes)?;
            progress.episodes.drain(..).for_each(|(value, ran_out)| self.returns.add(value, ran_out));
            self.episodes.done = Count { steps: progress.taken.iter().sum(), episodes: self.returns.each.count as u64 };
            self.cpu_seconds = self.cpu_seconds.and(Some(progress.cpu_seconds));
            self.own_loop = Some(progress);
            return Ok(());
        }
        let now = || self.job.clock.map_or(0.0, |clock| clock());
        let (TrainedAgent { agent, observer }, begun) = (&mut self.trained_agent, now());
        let (episodes, returns) = (&mut self.episodes, &mut self.returns);
        match (&mut self.sampled, agent.vector().filter(|_| episodes.are_several())) {
            (Some(sampled), Some(vector)) => episodes.run_all(vector, observer, &mut (returns, sampled), stop)?,
            (None, Some(vector)) => episodes.run_all(vector, observer, returns, stop)?,
            (Some(sampled), None) => {
                episodes.run(&mut **agent as &mut dyn Actor, observer, &mut (returns, sampled), stop)?
            }
            (None, None) => match agent.steady() {
                Some(mut steady) => episodes.run(&mut steady, observer, returns, stop)?,
                None => episodes.run(&mut **agent as &mut dyn Actor, observer, returns, stop)?,
            },
        }
        self.cpu_seconds.iter_mut().for_each(|seconds| *seconds += now() - begun);
        Ok(())
    }

    fn has_stayed_optimal(&self, checkpoints: &[(u64, Checkpoint)]) -> bool {
        let Some((stop, scale)) = self.job.case.schedule.stop.zip(self.job.scale) else { return false };
        let is_high = |(_, checkpoint): &&(u64, Checkpoint)| {
            scale.progress(checkpoint.evaluation.mean_return).is_some_and(|progress| progress >= stop.level)
        };
        checkpoints.iter().rev().take_while(is_high).count() as u64 >= stop.evaluations
    }

    /// Evaluates the agent as it stopped at each later point, on fresh episodes, so that luck is not carried forward.
    fn evaluate_the_rest(&mut self, checkpoints: &mut Vec<(u64, Checkpoint)>) -> Fallible<()> {
        let (schedule, done) = (&self.job.case.schedule, self.episodes.done);
        let Some(total) = schedule.total().filter(|_| schedule.phases.len() == 1) else {
            let message = format!(
                "`{}` returned before its training of {} was over",
                self.job.case.agent.label,
                schedule.budget()
            );
            return Err(Box::new(Diagnostic::error("experiment", message)));
        };
        let mut at = schedule.unit.of(done);
        while at < total {
            at = schedule.checkpoint_from(at + 1).map_or(total, |next| next.min(total));
            let episodes = if at == total { schedule.last_episodes } else { schedule.checkpoint_episodes };
            checkpoints.push((at, self.checkpoint(episodes, done.steps.saturating_add(at - schedule.unit.of(done)))?));
        }
        Ok(())
    }

    fn checkpoint(&mut self, episodes: u64, step: u64) -> Fallible<Checkpoint> {
        let Job { case, seed, needs, .. } = self.job;
        let evaluations = case.tests.iter().zip(self.job.methods).map(|(test, method)| {
            self.trained_agent.evaluate(test, &EvaluationMethod { episodes, ..method.clone() }, seed, step)
        });
        let evaluation = if self.job.is_evaluated {
            Evaluation::mean(&evaluations.collect::<Fallible<Vec<_>>>()?)
        } else {
            Evaluation::UNKNOWN
        };
        let seen = (0..).zip(self.trained_agent.observer.seen()).take_while(|_| needs.learned || needs.sampled);
        let values = seen.map(|(id, readings): (ObservationId, _)| {
            let learned = self.trained_agent.agent.action_values(id).map(<[f64]>::to_vec);
            (readings, ActionValues { learned, sampled: self.sampled.as_ref().map(|sampled| sampled.sums(id)) })
        });
        let [returns, squared_returns] = self.returns.each.sums();
        let training = TrainingSums { returns, squared_returns, cut_off: self.returns.cut_off };
        Ok(Checkpoint {
            training: squared_returns.is_finite().then_some(training),
            trained: self.episodes.done,
            evaluation,
            cpu_seconds: self.cpu_seconds,
            values: values.collect(),
        })
    }
}
