//! Evaluates a saved agent.

use std::path::{Path, PathBuf};

use super::host::Host;
use super::load::Input;
use super::ranges::check_count;
use super::reply::{Reply, reply};
use crate::diagnostic::Diagnostic;
use crate::experiment::{TrainedAgent, Yardsticks, check_episodes_end};
use crate::formats::results::{Evaluated, Measures};
use crate::formats::saved::{self, Saved};
use crate::model::Model;

pub(crate) struct EvaluateOptions {
    pub agent: PathBuf,
    pub episodes: u64,
    /// By default the agent's own, which repeats its last evaluation.
    pub seed: Option<u64>,
}

pub(crate) fn evaluate(host: &Host<'_>, input: &Input, options: &EvaluateOptions) -> Reply<Evaluated> {
    reply(|remarks| {
        let &EvaluateOptions { episodes, seed, .. } = options;
        check_count("episodes", Some(episodes))?;
        let (_, model) = input.model(host, remarks)?;
        let (mut agent, saved) = load_agent(host, &options.agent, &model)?;
        let seed = seed.unwrap_or(saved.seed);
        let evaluation = agent.evaluate(&model, episodes, seed, saved.steps).map_err(|fault| *fault)?;
        let measures = Measures::of(evaluation, Yardsticks::of(&model).ok().and_then(|found| found.scale));
        Ok(Evaluated { agent: saved.agent, trained_on: saved.task, task: model.name.clone(), seed, episodes, measures })
    })
}

/// A saved agent that can play this task's episodes to their end.
pub(super) fn load_agent(host: &Host<'_>, path: &Path, model: &Model) -> Result<(TrainedAgent, Saved), Diagnostic> {
    check_episodes_end(model, &model.outline.name.span)?;
    let unusable = |cause| Diagnostic::error("saved-agent", format!("cannot use {}: {cause}", path.display()));
    let saved = saved::read(host.files.read(path)?.text()).map_err(unusable)?;
    let Some(cause) = saved.interface.mismatch(&model.interface) else {
        return Ok((saved.trained_agent(&model.interface).map_err(unusable)?, saved));
    };
    let message = format!("an agent trained on `{}` cannot act in `{}`: {cause}", saved.task, model.name);
    Err(Diagnostic::error("saved-agent", message).at(&model.outline.name.span))
}
