//! An agent apart from its training, to evaluate or to watch.

use super::case::Case;
use super::episodes::{Count, Episodes};
use super::record::{Evaluation, Moment};
use super::recorder::Returns;
use super::session::Session;
use crate::agents::Agent;
use crate::diagnostic::Diagnostic;
use crate::interface::{Ending, Observer};
use crate::model::{Form, Model, SampledWorld, TableWorld, World};
use crate::random::{Purpose, Stream};

type Fallible<T> = Result<T, Box<Diagnostic>>;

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

impl TrainedAgent {
    /// The streams are numbered by the step of training, so that an evaluation does not depend on which others there are.
    pub fn evaluate(&mut self, test: &Model, episodes: u64, seed: u64, step: u64) -> Fallible<Evaluation> {
        let streams =
            [Purpose::EvaluationWorld, Purpose::EvaluationPolicy].map(|purpose| Stream::numbered(seed, purpose, step));
        let (sensing_cost, prices) =
            (std::mem::take(&mut self.observer.sensing_cost), self.observer.replace_costs(test.interface.costs()));
        self.observer.frozen = true;
        let evaluation = match &test.form {
            Form::Finite(finite) => self.play(Episodes::new(TableWorld::new(finite), test, streams), test, episodes),
            Form::Sampled(program, _) => {
                self.play(Episodes::new(SampledWorld::new(program), test, streams), test, episodes)
            }
        };
        (self.observer.frozen, self.observer.sensing_cost) = (false, sensing_cost);
        self.observer.replace_costs(prices);
        evaluation
    }

    fn play(&mut self, mut episodes: Episodes<impl World>, test: &Model, count: u64) -> Fallible<Evaluation> {
        let (mut returns, stop) = (Returns::new(test.interface.discount), Count { episodes: count, ..Count::ENDLESS });
        episodes.run(&mut *self.agent.frozen(), &mut self.observer, &mut returns, stop)?;
        let each = |total: f64| total / count as f64;
        if !returns.total.is_finite() {
            let error = Diagnostic::error("fault", format!("the returns on `{}` are too large to add up", test.name));
            return Err(Box::new(error.at(&test.outline.name.span)));
        }
        Ok(Evaluation {
            mean_return: each(returns.total),
            success_rate: each(returns.successes as f64),
            overt_steps: each((returns.steps - episodes.perceptual_steps) as f64),
            perceptual_steps: each(episodes.perceptual_steps as f64),
            sensing_cost: each(self.observer.spent()),
        })
    }

    /// Plays some episodes, and keeps the first steps of each.
    pub fn record(
        &mut self,
        test: &Model,
        seed: u64,
        episodes: usize,
        most_steps: usize,
    ) -> Fallible<Vec<Vec<Moment>>> {
        let (mut actor, mut session) = (self.agent.frozen(), Session::new(test, &mut self.observer, seed));
        let mut episode = || {
            session.begin()?;
            let mut moments = vec![session.moment()];
            while session.ending == Ending::Continues && moments.len() <= most_steps {
                let (action, last) = (session.consult(&mut *actor)?, moments.len() - 1);
                moments[last].taken = Some((test.interface.actions[action].name.to_string(), session.act(action)?));
                moments.push(session.moment());
            }
            Ok(moments)
        };
        (0..episodes).map(|_| episode()).collect()
    }
}
