//! What a task that cannot be listed is worth to three players, by playing it.

use super::cut_off::check_episodes_end;
use super::online::evaluate_online;
use super::record::Evaluation;
use super::run::Monitor;
use super::trained::{EvaluationMethod, evaluate};
use crate::agents::{Actor, Reactive, random_actor};
use crate::diagnostic::Fallible;
use crate::interface::{Observation, Observer, Rewards};
use crate::model::Model;
use crate::plan::online::{DecisionBudget, Memoryless, OnlinePlanner};
use crate::random::Stream;
use crate::stats::student_quantile;

/// The usual work, which the effort multiplies: the steps of each quick player, and the online planner's steps and budget.
const QUICK_STEPS: f64 = 300_000.0;
const ONLINE_STEPS: f64 = 2000.0;
const SIMULATIONS: f64 = 1000.0;
/// With longer episodes, each decision gets fewer simulations, down to a least.
const FEWEST_SIMULATIONS: f64 = 10.0;
/// So many episodes are played first, to see how long they are.
const TRIAL_EPISODES: u64 = 4;
const EPISODES: [f64; 2] = [20.0, 10_000.0];

pub(crate) struct Estimate {
    pub mean_return: f64,
    /// Half the width of its 95% interval.
    pub margin: Option<f64>,
    pub episodes: u64,
}

pub(crate) struct Estimates {
    pub random: Estimate,
    /// Of the best policy without memory that was found. It is evaluated on episodes that it did not learn from.
    pub memoryless: Estimate,
    /// There is none if episodes are too long to plan every step of.
    pub online: Option<OnlineEstimate>,
}

pub(crate) struct OnlineEstimate {
    pub estimate: Estimate,
    pub simulations: u64,
    pub lost_beliefs: u64,
}

impl Estimate {
    fn of(evaluation: Evaluation, episodes: u64) -> Self {
        let margin = evaluation.standard_error.zip(student_quantile(episodes as f64 - 1.0));
        Self { mean_return: evaluation.mean_return, margin: margin.map(|(error, factor)| error * factor), episodes }
    }
}

fn method(episodes: u64) -> EvaluationMethod {
    EvaluationMethod { episodes, ..EvaluationMethod::default() }
}

/// Also gives the mean length of its episodes.
fn quickly<'a>(model: &Model, effort: f64, actor: impl Fn() -> Box<dyn Actor + 'a>) -> Fallible<(Estimate, f64)> {
    let play =
        |episodes, seed| evaluate(actor(), &mut Observer::new(&model.interface), model, &method(episodes), [seed, 0]);
    let length = |evaluation: Evaluation| (evaluation.overt_steps + evaluation.perceptual_steps).max(1.0);
    let episodes = (effort * QUICK_STEPS / length(play(TRIAL_EPISODES, 1)?)).clamp(EPISODES[0], EPISODES[1]) as u64;
    play(episodes, 0).map(|evaluation| (Estimate::of(evaluation, episodes), length(evaluation)))
}

/// It reports `ticks` of progress in all.
pub(crate) fn estimate(
    model: &Model,
    rule: Rewards,
    effort: f64,
    (monitor, ticks): (Monitor<'_>, u64),
) -> Fallible<Estimates> {
    check_episodes_end(model, &model.outline.name.span)?;
    let (random, random_length) = quickly(model, effort, || Box::new(random_actor(model.interface.actions.len())))?;
    let policy =
        Memoryless::learn(model, DecisionBudget::simulations((effort * SIMULATIONS) as u64), monitor.is_cancelled);
    let (memoryless, length) = quickly(model, effort, || {
        let mut act = policy.player();
        Box::new(Reactive(move |seen: &mut Observation<'_>, stream: &mut Stream| act(seen.features(), stream)))
    })?;
    monitor.go_on()?;
    // Which of the two lengths a good player's is nearer to is not known.
    let length = (length * random_length).sqrt();
    let episodes = (effort.sqrt() * ONLINE_STEPS / length).clamp(EPISODES[0], EPISODES[1] / 10.0) as u64;
    let simulations =
        (effort.sqrt() * SIMULATIONS).min(effort * SIMULATIONS * ONLINE_STEPS / (length * episodes as f64)).ceil();
    if simulations < FEWEST_SIMULATIONS * effort.min(1.0) {
        return Ok(Estimates { random, memoryless, online: None });
    }
    let simulations = simulations as u64;
    let planner =
        OnlinePlanner::prepare(model, Some(rule), DecisionBudget::simulations(simulations), None, monitor.is_cancelled);
    let played = evaluate_online(&planner, model, &method(episodes), 0, (monitor, ticks))?;
    let (estimate, lost_beliefs) = (Estimate::of(played.evaluation, episodes), played.lost_beliefs);
    Ok(Estimates { random, memoryless, online: Some(OnlineEstimate { estimate, simulations, lost_beliefs }) })
}
