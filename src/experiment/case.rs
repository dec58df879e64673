//! One agent on one task, at one point of an experiment's sweeps.

use std::sync::Arc;

use super::label::Label;
use super::training_schedule::TrainingSchedule;
use crate::agents::{Algorithm, Settings};
use crate::compile::Value;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Model;

pub(crate) struct Case {
    pub task: Label,
    pub agent: Label,
    /// The value of each sweep.
    pub point: Vec<Value>,
    pub model: Arc<Model>,
    /// What evaluation runs on, equally: the same task, unless the experiment names others.
    pub tests: Vec<Arc<Model>>,
    pub algorithm: &'static Algorithm,
    pub settings: Settings,
    pub schedule: TrainingSchedule,
}

pub(crate) fn check_episodes_end(model: &Model, blamed: &Span) -> Result<(), Diagnostic> {
    if model.interface.discount == 1.0 && model.limit.is_none() {
        let error = Diagnostic::error(
            "experiment",
            format!("`{}` has a discount of 1 and no limit, so an episode might never end", model.name),
        );
        return Err(error.at(blamed).help("give the task one, such as `limit 1000 steps`, or pass `--limit 1000`"));
    }
    Ok(())
}
