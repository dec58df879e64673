//! Plays the online planner. It is no learner: it is given the task's code, though never its state.

use std::borrow::Cow;
use std::sync::Arc;

use super::settings::Choice;
use super::{Actor, Agent, AgentBelief, Algorithm, Build, Decision, Hyperparameter, Requirements, Settings, Stateful};
use crate::interface::{Action, Ending, Interface, Observation};
use crate::model::{Evidence, Step};
use crate::plan::online::{Clock, DecisionBudget, Episode, OnlinePlanner};
use crate::random::Stream;
use crate::stored::{Restored, Stored};

pub(super) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("online_planner"),
    summary: "keeps a belief, and searches ahead from it at each step with the task's own code",
    explanation: "It works on any task, listed or sampled, and never sees the state. Before its first step it derives what it \
        needs from the code, by playing against it. It is not trained, so it is evaluated only once in a run.",
    hyperparameters: &[
        Hyperparameter {
            name: "simulations",
            meaning: "its budget for one decision, in simulated episodes or passes of the search",
            default: Choice::Count(10_000),
        },
        Hyperparameter {
            name: "seconds",
            meaning: "a budget of processor time for one decision, in place of `simulations`; results then do not repeat",
            default: Choice::Seconds(None),
        },
        Hyperparameter {
            name: "policy",
            meaning: "a written policy with which to play simulated episodes out, in place of what it would derive",
            default: Choice::Policy,
        },
    ],
    directives: &[],
    requirements: Requirements::NONE,
    build: Build::Online,
};

pub(crate) fn online_budget(settings: &Settings, clock: Clock) -> DecisionBudget {
    let counted = DecisionBudget::simulations(settings.count("simulations"));
    settings.seconds("seconds").map_or(counted, |seconds| DecisionBudget::seconds(seconds, clock))
}

pub(crate) struct OnlineActor<'p> {
    planner: &'p OnlinePlanner,
    episode: Option<Episode<'p>>,
    last_action: Action,
    /// At how many steps it has lost its belief.
    pub lost: u64,
}

impl<'p> OnlineActor<'p> {
    pub fn new(planner: &'p OnlinePlanner) -> Self {
        Self { planner, episode: None, last_action: 0, lost: 0 }
    }
}

impl Stateful for OnlineActor<'_> {
    fn last_action(&mut self) -> &mut Action {
        &mut self.last_action
    }

    fn decide(
        &mut self,
        last_step: Option<(Action, f64)>,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        if last_step.is_none() {
            self.episode = Some(self.planner.begin(self.planner.budget, stream.bits()));
        }
        let (episode, (action, reward)) = (self.episode.as_mut().expect("an episode has begun"), last_step.unzip());
        let step = Step { reward: reward.unwrap_or(0.0), terminal: false };
        self.lost += u64::from(!episode.update(&Evidence::whole(action, step, observation.features())));
        Ok(observation.allowed().or_substitute(episode.advise().action))
    }

    fn held_belief(&self) -> Option<AgentBelief> {
        if !self.planner.has_code() {
            return Some(AgentBelief::Exact);
        }
        let episode = self.episode.as_ref()?;
        let (slots, states) = episode.drawn();
        Some(AgentBelief::Sampled { marginals: episode.marginals(), slots, states })
    }
}

/// It acts only when frozen, since it is never trained.
pub(crate) struct Online(pub Arc<OnlinePlanner>);

impl Actor for Online {
    fn begin(&mut self, _: &mut Observation<'_>, _: &mut Stream) -> Decision {
        unreachable!("the online planner is never trained")
    }

    fn step(&mut self, _: f64, _: Ending, _: &mut Observation<'_>, _: &mut Stream) -> Decision {
        unreachable!("the online planner is never trained")
    }
}

/// Its task and its settings are all that there is to keep.
impl Agent for Online {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(OnlineActor::new(&self.0))
    }

    fn store(&self, _: &mut Stored) {}

    fn restore(&mut self, _: &Stored, _: &Interface) -> Restored {
        Ok(())
    }
}
