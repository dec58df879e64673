//! Readies a task to be played a step at a time, by a person or by an agent.

use std::path::PathBuf;
use std::sync::Arc;

use super::execute::with_trained;
use super::host::Host;
use super::load::Input;
use super::policies;
use super::reply::{Remarks, Reply, reply};
use crate::agents::{Actor, Agent};
use crate::diagnostic::Checked;
use crate::experiment::{Session, TrainedAgent, check_horizon, checks_rule, undeclared_rule};
use crate::interface::{Observer, Rewards};
use crate::model::{Filter, Model};

pub enum Player {
    /// It is trained first, with seed 0.
    Agent { agent: String, steps: u64 },
    /// A path, or the name of a written policy with any arguments.
    Policy(PathBuf),
}

pub(crate) struct Play {
    pub(super) model: Arc<Model>,
    /// Whether the player's belief draws on rewards.
    sees_rewards: bool,
    agent: Option<Box<dyn Agent>>,
    observer: Observer,
}

/// With no player, the caller chooses each action.
/// A caller that `shows_belief` is warned if the task does not say whether that may draw on rewards.
pub(crate) fn play(host: &Host<'_>, input: &Input, player: Option<&Player>, shows_belief: bool) -> Reply<Play> {
    reply(|remarks| {
        let play = prepare(host, input, player, remarks)?;
        let Model { name, interface, outline, .. } = &*play.model;
        if shows_belief
            && play.sees_rewards
            && interface.rewards.is_none()
            && play.model.finite().is_ok_and(|finite| checks_rule(finite.graph.edge_count()))
            && let Ok(flat) = play.model.flat()
        {
            let warning = undeclared_rule(name, &flat.pomdp, interface.horizon.map(u64::from), Rewards::Visible, None);
            remarks.warn(warning.map(|warning| warning.at(&outline.name.span)));
        }
        Ok(play)
    })
}

pub(super) fn prepare(host: &Host<'_>, input: &Input, player: Option<&Player>, remarks: &mut Remarks) -> Checked<Play> {
    let ready = |model: Arc<Model>, rule: Option<Rewards>, agent, observer| Play {
        sees_rewards: rule.or(model.interface.rewards) != Some(Rewards::Hidden),
        model,
        agent,
        observer,
    };
    match player {
        None => {
            let (_, model) = input.model(host, remarks)?;
            check_horizon(&model)?;
            Ok(ready(model.clone(), None, None, Observer::new(&model.interface)))
        }
        Some(Player::Agent { agent, steps }) => with_trained(host, input, (agent, *steps, 0), remarks, |trained| {
            let TrainedAgent { agent, observer } = trained.trained_agent;
            Ok(ready(trained.case.model.clone(), None, Some(agent), observer))
        }),
        Some(Player::Policy(policy)) => {
            let (_, model, policy) = policies::open(host, input, policy, remarks)?;
            policy.check_episodes_end(&model)?;
            let TrainedAgent { agent, observer } = policy.agent(&model.interface);
            Ok(ready(model, policy.rewards.filter(|_| policy.saved.is_none()), Some(agent), observer))
        }
    }
}

impl Play {
    pub fn has_agent(&self) -> bool {
        self.agent.is_some()
    }

    /// The task, its episodes from this seed, and the agent if there is one. Only a listed task can keep a belief.
    pub fn start(&mut self, seed: u64, keeps_belief: bool) -> (&Model, Session<'_>, Option<Box<dyn Actor + '_>>) {
        let actor = self.agent.as_ref().map(|agent| agent.frozen());
        let mut session = Session::new(&self.model, &mut self.observer, seed);
        session.filter =
            self.model.finite().ok().filter(|_| keeps_belief).map(|finite| Filter::new(finite, self.sees_rewards));
        (&self.model, session, actor)
    }
}
