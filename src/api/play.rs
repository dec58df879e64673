//! Readies a task to be played a step at a time, by a person or by an agent.

use std::path::PathBuf;
use std::sync::Arc;

use super::evaluate::load_agent;
use super::execute::with_trained;
use super::host::Host;
use super::load::Input;
use super::reply::{Reply, reply};
use crate::agents::{Actor, Agent};
use crate::experiment::{Session, TrainedAgent};
use crate::interface::Observer;
use crate::model::Model;

pub(crate) enum Player {
    /// The caller chooses each action.
    Caller,
    /// It is trained first, with seed 0.
    Agent {
        agent: String,
        steps: u64,
    },
    Saved(PathBuf),
}

pub(crate) struct Play {
    model: Arc<Model>,
    agent: Option<Box<dyn Agent>>,
    observer: Observer,
}

pub(crate) fn play(host: &Host<'_>, input: &Input, player: &Player) -> Reply<Play> {
    let watching = |model, TrainedAgent { agent, observer }| Play { model, agent: Some(agent), observer };
    reply(|remarks| match player {
        Player::Caller => {
            let (_, model) = input.model(host, remarks)?;
            Ok(Play { observer: Observer::new(&model.interface), model, agent: None })
        }
        Player::Agent { agent, steps } => with_trained(host, input, agent, *steps, remarks, |trained| {
            Ok(watching(trained.case.model.clone(), trained.trained_agent))
        }),
        Player::Saved(path) => {
            let (_, model) = input.model(host, remarks)?;
            let (agent, _) = load_agent(host, path, &model)?;
            Ok(watching(model, agent))
        }
    })
}

impl Play {
    /// The task, its episodes from this seed, and the agent if there is one.
    pub fn start(&mut self, seed: u64) -> (&Model, Session<'_>, Option<Box<dyn Actor + '_>>) {
        let actor = self.agent.as_ref().map(|agent| agent.frozen());
        (&self.model, Session::new(&self.model, &mut self.observer, seed), actor)
    }
}
