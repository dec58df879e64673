//! One agent on one task, at one point of an experiment's sweeps.

use std::sync::Arc;

use super::label::Label;
use super::policy::Policy;
use super::training_schedule::TrainingSchedule;
use crate::agents::{Algorithm, Build, CurveRow, ExternalSource, Settings};
use crate::compile::{PolicyProgram, Value};
use crate::interface::Word;
use crate::model::Model;

#[derive(Clone)]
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
    /// The experiment's, unless its runs were made elsewhere.
    pub seeds: Arc<[u64]>,
    /// Those runs, in order of seed and steps.
    pub(super) curves: Vec<CurveRow>,
    /// If `tune` changes its agent. The settings above are then the first candidate's.
    pub tuning: Option<Arc<Tuning>>,
}

pub(crate) struct Tuning {
    /// Those that change this agent.
    pub names: Vec<Word>,
    pub seeds: Arc<[u64]>,
    /// There are at least two. Each has a value for each name.
    pub candidates: Vec<(Vec<Value>, Case)>,
}

impl Case {
    pub(super) fn is_python(&self) -> bool {
        self.algorithm.external().is_some_and(|external| external.is_python())
    }

    /// A text that differs if the agent does, given the same definitions.
    pub(super) fn agent_identity(&self) -> String {
        let own = match (&self.algorithm.build, self.algorithm.external().map(|external| &external.source)) {
            (Build::Written(call), _) => format!(
                "{:?}",
                Vec::from_iter(
                    call.arguments.iter().map(|given| { (given.name.as_ref().map(|name| &name.text), &given.value) })
                )
            ),
            (_, Some(ExternalSource::Python(digest))) => digest.clone(),
            _ => format!("{:?}", self.curves),
        };
        // Any sweep may be used in a preset policy.
        let preset = self.settings.policy.as_ref().map(|policy| (policy.expr.span.one_line(), &self.point));
        format!("{} {} {own} {preset:?}", self.algorithm.name, self.settings.identity())
    }

    pub(super) fn is_trained_as(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|case| Vec::from_iter(case.tests.iter().chain([&case.model]).map(Arc::as_ptr)));
        ours == theirs && self.schedule.identity() == other.schedule.identity()
    }

    /// On the same first task, and under the same rule for rewards.
    pub fn is_tested_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tests[0], &other.tests[0]) && self.model.interface.rewards == other.model.interface.rewards
    }
}
