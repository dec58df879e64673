//! One agent on one task, at one point of an experiment's sweeps.

use std::sync::Arc;

use super::label::Label;
use super::policy::Policy;
use super::training_schedule::TrainingSchedule;
use crate::agents::{Algorithm, Settings};
use crate::compile::{PolicyProgram, Value};
use crate::model::Model;

pub(crate) struct Case {
    pub task: Label,
    pub agent: Label,
    /// The value of each sweep.
    pub point: Vec<Value>,
    pub model: Arc<Model>,
    /// What evaluation runs on, equally: the same task, unless the experiment names others.
    pub tests: Vec<Arc<Model>>,
    pub algorithm: Algorithm,
    pub settings: Settings,
    pub schedule: TrainingSchedule,
    /// If the agent is a written policy.
    pub policy: Option<Policy>,
    /// The written policy that the online planner is given.
    pub rollout: Option<Arc<PolicyProgram>>,
}

impl Case {
    /// On the same first task, and under the same rule for rewards.
    pub(super) fn is_tested_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tests[0], &other.tests[0]) && self.model.interface.rewards == other.model.interface.rewards
    }
}
