//! Prepares and evaluates the online planner. Its episodes are slow, so each has a thread and streams of its own.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::case::Case;
use super::episodes::Count;
use super::record::{Checkpoint, Evaluation, Run};
use super::run::{Job, Monitor, TICKS_PER_RUN};
use super::trained::{EvaluationMethod, Trained, TrainedAgent, evaluate};
use crate::agents::{Actor, Decision, Online, OnlineActor, online_budget};
use crate::diagnostic::Fallible;
use crate::interface::{Action, Ending, Observation, Observer};
use crate::model::Model;
use crate::plan::online::OnlinePlanner;
use crate::random::Stream;
use crate::stats::Tally;

/// A case's planner and the processor time that it took, once some run has needed it.
#[derive(Default)]
pub(super) struct Preparation(OnceLock<(Arc<OnlinePlanner>, f64)>);

impl Preparation {
    fn get(&self, case: &Case, monitor: Monitor<'_>) -> &(Arc<OnlinePlanner>, f64) {
        self.0.get_or_init(|| {
            let (begun, budget, rule) =
                ((monitor.clock)(), online_budget(&case.settings, monitor.clock), case.model.interface.rewards);
            let planner = OnlinePlanner::prepare(&case.model, rule, budget, case.rollout.clone(), monitor.is_cancelled);
            (Arc::new(planner), (monitor.clock)() - begun)
        })
    }

    pub fn made(&self) -> Option<(&OnlinePlanner, f64)> {
        self.0.get().map(|(planner, seconds)| (&**planner, *seconds))
    }
}

/// What a planner uses, and the processor time that it took to prepare.
pub(crate) fn prepared_note(label: &str, model: &Model, planner: &OnlinePlanner, seconds: f64) -> String {
    format!("`{label}` prepared for `{}` in {seconds:.1} s: it uses {}", model.name, planner.describe())
}

pub(crate) struct OnlineEvaluation {
    pub evaluation: Evaluation,
    /// At how many steps the belief was lost, in all.
    pub lost_beliefs: u64,
    pub cpu_seconds: f64,
}

/// Lets a long episode be interrupted.
struct Interruptible<'a, 'p> {
    actor: &'a mut OnlineActor<'p>,
    monitor: Monitor<'a>,
}

impl Actor for Interruptible<'_, '_> {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.monitor.go_on()?;
        self.actor.begin(observation, stream)
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        self.monitor.go_on()?;
        self.actor.step(reward, ending, observation, stream)
    }

    fn take_instead(&mut self, action: Action) -> bool {
        self.actor.take_instead(action)
    }
}

/// On the threads of the pool that it is called in. It reports `ticks` of progress in all.
pub(crate) fn evaluate_online(
    planner: &OnlinePlanner,
    test: &Model,
    method: &EvaluationMethod,
    seed: u64,
    (monitor, ticks): (Monitor<'_>, u64),
) -> Fallible<OnlineEvaluation> {
    let one = EvaluationMethod { episodes: 1, ..method.clone() };
    let reached = |episodes: u64| (u128::from(ticks) * u128::from(episodes) / u128::from(method.episodes)) as u64;
    let play = |episode: usize| {
        let (begun, mut actor, episode) = ((monitor.clock)(), OnlineActor::new(planner), episode as u64);
        let interruptible = Box::new(Interruptible { actor: &mut actor, monitor });
        let evaluation = evaluate(interruptible, &mut Observer::new(&test.interface), test, &one, [seed, episode])?;
        (monitor.progress)(reached(episode + 1) - reached(episode));
        Ok((evaluation, actor.lost, (monitor.clock)() - begun))
    };
    // Which of several faults is reported must not depend on the threads either.
    let played: Vec<Fallible<_>> = (0..method.episodes as usize).into_par_iter().with_max_len(1).map(play).collect();
    let played = played.into_iter().collect::<Fallible<Vec<_>>>()?;
    let each = Vec::from_iter(played.iter().map(|(evaluation, ..)| *evaluation));
    let standard_error = Tally::from_iter(each.iter().map(|one| one.mean_return)).standard_error();
    Ok(OnlineEvaluation {
        evaluation: Evaluation { standard_error, ..Evaluation::mean(&each) },
        lost_beliefs: played.iter().map(|(_, lost, _)| lost).sum(),
        cpu_seconds: played.iter().map(|(.., seconds)| seconds).sum(),
    })
}

/// Training would not change it, so its one evaluation stands at every checkpoint.
pub(super) fn run<'c>(preparation: &Preparation, job: Job<'c>, monitor: Monitor<'_>) -> Fallible<(Run, Trained<'c>)> {
    let (Job { case, seed, .. }, schedule) = (job, &job.case.schedule);
    let (planner, preparing) = preparation.get(case, monitor);
    monitor.go_on()?;
    let trained_agent =
        TrainedAgent { agent: Box::new(Online(planner.clone())), observer: Observer::new(&case.model.interface) };
    let (mut run, trained) = (Run::empty(seed), Trained { case, is_first_seed: job.is_first, trained_agent });
    if !job.is_evaluated {
        return Ok((run, trained));
    }
    let evaluated = case.tests.iter().zip(job.methods).map(|(test, method)| {
        let method = EvaluationMethod { episodes: schedule.last_episodes, ..method.clone() };
        evaluate_online(planner, test, &method, seed, (monitor, TICKS_PER_RUN / case.tests.len() as u64))
    });
    let evaluated = evaluated.collect::<Fallible<Vec<_>>>();
    let evaluated = evaluated.map_err(|fault| fault.help(format!("`{}` met it with seed {seed}", case.agent.label)))?;
    let evaluation = Evaluation::mean(&Vec::from_iter(evaluated.iter().map(|one| one.evaluation)));
    let cpu_seconds = job.clock.map(|_| preparing + evaluated.iter().map(|one| one.cpu_seconds).sum::<f64>());
    let checkpoint = |at| {
        (at, Checkpoint { trained: Count::default(), evaluation, training: None, cpu_seconds, values: Vec::new() })
    };
    let (mut next, mut end) = (schedule.checkpoint_from(0), 0_u64);
    for phase in &schedule.phases {
        end = end.saturating_add(if phase.unit == schedule.unit { phase.amount } else { 0 });
        while let Some(at) = next.filter(|at| *at <= end) {
            run.checkpoints.extend((at < end).then(|| checkpoint(at)));
            next = at.checked_add(1).and_then(|later| schedule.checkpoint_from(later));
        }
        run.phase_ends.push(run.checkpoints.len());
        run.checkpoints.push(checkpoint(end));
    }
    run.facts.insert("lost_beliefs".to_owned(), evaluated.iter().map(|one| one.lost_beliefs as f64).sum());
    Ok((run, trained))
}
