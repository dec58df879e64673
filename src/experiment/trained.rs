//! An agent apart from its training, to evaluate or to watch.

use std::sync::Arc;

use super::case::Case;
use super::control_variates::ControlVariates;
use super::episodes::{Count, Episodes};
use super::record::{Evaluation, Moment};
use super::recorder::Totals;
use super::recording;
use super::session::Session;
use super::yardsticks::Yardsticks;
use crate::agents::{Actor, Agent, Exploring};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::interface::{Observer, Rewards};
use crate::model::{Form, Model, SampledWorld, TableWorld, World};
use crate::random::{Purpose, Stream};

/// An agent, with the numbering of observations that what it has learned is in terms of.
pub(crate) struct TrainedAgent {
    pub agent: Box<dyn Agent>,
    pub observer: Observer,
}

/// The end of a run.
pub(crate) struct Trained<'c> {
    pub case: &'c Case,
    pub is_first_seed: bool,
    pub trained_agent: TrainedAgent,
}

#[derive(Clone, Default)]
pub(crate) struct EvaluationMethod {
    pub episodes: u64,
    /// The chance of a random action.
    pub exploration: f64,
    /// If they are wanted: the task's yardsticks, and the rule that the agent follows. A task with no exact model gets none.
    pub control_variates: Option<(Arc<Yardsticks>, Option<Rewards>)>,
}

/// The streams are those of a seed and a number, so that an evaluation does not depend on which others there are.
pub(super) fn evaluate(
    actor: Box<dyn Actor + '_>,
    observer: &mut Observer,
    test: &Model,
    method: &EvaluationMethod,
    [seed, number]: [u64; 2],
) -> Fallible<Evaluation> {
    let streams =
        [Purpose::EvaluationWorld, Purpose::EvaluationPolicy].map(|purpose| Stream::numbered(seed, purpose, number));
    let (sensing_cost, prices) =
        (std::mem::take(&mut observer.sensing_cost), observer.replace_costs(test.interface.costs()));
    observer.frozen = true;
    let evaluation = match &test.form {
        Form::Finite(finite) if !test.interface.has_guards => {
            play(actor, observer, Episodes::new(TableWorld::new(finite), test, streams), test, method)
        }
        Form::Sampled(program, _) if !test.interface.has_guards => {
            let world = SampledWorld::new(program, Some(&test.warm_up));
            play(actor, observer, Episodes::new(world, test, streams), test, method)
        }
        _ => play(actor, observer, Episodes::new(test.world(), test, streams), test, method),
    };
    (observer.frozen, observer.sensing_cost) = (false, sensing_cost);
    observer.replace_costs(prices);
    evaluation
}

fn play(
    mut actor: Box<dyn Actor + '_>,
    observer: &mut Observer,
    mut episodes: Episodes<impl World>,
    test: &Model,
    method: &EvaluationMethod,
) -> Fallible<Evaluation> {
    let (mut totals, stop) =
        (Totals::new(test.interface.discount), Count { episodes: method.episodes, ..Count::ENDLESS });
    if method.exploration > 0.0 {
        actor = Box::new(Exploring { actor, chance: method.exploration, actions: test.interface.actions.len() });
    }
    let mut estimator = method.control_variates.as_ref().zip(test.flat().ok()).map(|((yardsticks, rewards), flat)| {
        let values = yardsticks.planned.as_ref().ok().map(|planned| &planned.belief_values);
        ControlVariates::new(test, flat, values, *rewards)
    });
    match &mut estimator {
        Some(estimator) => episodes.run(&mut *actor, observer, &mut (&mut totals, estimator), stop)?,
        None => episodes.run(&mut *actor, observer, &mut totals, stop)?,
    }
    let (estimates, each) = (estimator.map(|estimator| estimator.each), |total: f64| total / method.episodes as f64);
    let mean_return = estimates.map_or(each(totals.discounted), |estimates| estimates.mean());
    if !mean_return.is_finite() {
        let error = Diagnostic::error("fault", format!("the returns on `{}` are too large to add up", test.name));
        return Err(Box::new(error.at(&test.outline.name.span)));
    }
    Ok(Evaluation {
        mean_return,
        success_rate: each(totals.successes as f64),
        overt_steps: each((totals.steps - episodes.perceptual_steps) as f64),
        perceptual_steps: each(episodes.perceptual_steps as f64),
        sensing_cost: each(observer.spent()),
        undiscounted_return: Some(each(totals.undiscounted)).filter(|mean| mean.is_finite()),
        cut_off_rate: Some(each(totals.returns.cut_off as f64)),
        standard_error: estimates.unwrap_or(totals.returns.each).standard_error(),
    })
}

impl TrainedAgent {
    /// After so many steps of training.
    pub fn evaluate(&mut self, test: &Model, method: &EvaluationMethod, seed: u64, step: u64) -> Fallible<Evaluation> {
        evaluate(self.agent.frozen(), &mut self.observer, test, method, [seed, step])
    }

    /// Plays some episodes, and keeps the first steps of each.
    pub fn record(
        &mut self,
        test: &Model,
        seed: u64,
        episodes: usize,
        most_steps: usize,
    ) -> Fallible<Vec<Vec<Moment>>> {
        recording::episodes(
            &mut *self.agent.frozen(),
            Session::new(test, &mut self.observer, seed),
            test,
            episodes,
            most_steps,
        )
    }
}
