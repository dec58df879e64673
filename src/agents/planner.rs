//! Plays the planner's policy. It is no learner: it is handed a plan made from the true model, and shows the ceiling.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Actor, Agent, Algorithm, Build, Demands, form};
use crate::interface::{Action, Ending, Observation, Reading};
use crate::plan::{Memory, Policy, VisibleRewards};
use crate::random::Stream;
use crate::rows::RowSet;

pub(super) static ALGORITHM: Algorithm = Algorithm {
    name: "planner",
    summary: "plays the best policy that the planner finds from the true model",
    explanation: "It learns nothing, and needs a finite task. Like a learner, it sees only observations and rewards. \
        Its expected return is the `optimal` that scores are measured against, unless the task's limit cuts its episodes short.",
    knobs: &[],
    obeys: &[],
    demands: Demands::NONE,
    forms: &[form::<Planner>],
    build: Build::FromPlan,
};

/// A policy, and how to number what the sensors show as it does.
#[derive(Serialize, Deserialize)]
pub(crate) struct Briefing {
    pub policy: Policy,
    pub visible: VisibleRewards,
    pub sensors: Vec<usize>,
    pub readings: RowSet<Reading>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Planner {
    briefing: Arc<Briefing>,
    memory: Memory,
    shown: Vec<Reading>,
}

impl Planner {
    pub fn new(briefing: Arc<Briefing>) -> Self {
        Self { memory: briefing.policy.start(0), briefing, shown: Vec::new() }
    }

    /// An observation that the model lacks, as another task may give, gets a number that none has.
    fn number(&mut self, observation: &mut Observation<'_>, reward: f64) -> usize {
        let (briefing, readings) = (&self.briefing, observation.features());
        self.shown.clear();
        self.shown.extend(briefing.sensors.iter().map(|sensor| readings[*sensor]));
        let seen = briefing.readings.find(&self.shown);
        seen.and_then(|seen| briefing.visible.observation(seen as usize, reward)).unwrap_or(usize::MAX)
    }
}

impl Actor for Planner {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        let seen = self.number(observation, 0.0);
        self.memory = self.briefing.policy.start(seen);
        self.briefing.policy.action(self.memory, stream)
    }

    fn step(&mut self, reward: f64, ending: Ending, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        if ending == Ending::Continues {
            let seen = self.number(observation, reward);
            self.memory = self.briefing.policy.next(self.memory, seen);
        }
        self.briefing.policy.action(self.memory, stream)
    }
}

impl Agent for Planner {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Self::new(self.briefing.clone()))
    }
}
