//! Evaluates a saved agent.

use std::path::{Path, PathBuf};

use super::ScoringOptions;
use super::execute::note_plain_means;
use super::host::Host;
use super::load::Input;
use super::ranges::check_count;
use super::reply::{Reply, reply};
use crate::diagnostic::Diagnostic;
use crate::experiment::{Basis, EvaluationMethod, TrainedAgent, beaten, check_episodes_end};
use crate::formats::results::{Evaluated, Measures};
use crate::formats::saved::{self, Saved};
use crate::formats::scale::ScaleKeys;
use crate::interface::Rewards;
use crate::lint::before_scoring;
use crate::model::Model;

pub(crate) struct EvaluateOptions {
    pub agent: PathBuf,
    pub episodes: u64,
    /// By default the agent's own, which repeats its last evaluation.
    pub seed: Option<u64>,
    pub scoring: ScoringOptions,
}

pub(crate) fn evaluate(host: &Host<'_>, input: &Input, options: &EvaluateOptions) -> Reply<Evaluated> {
    reply(|remarks| {
        let &EvaluateOptions { episodes, seed, scoring, .. } = options;
        check_count("episodes", Some(episodes))?;
        scoring.check()?;
        let (loaded, model) = input.model(host, remarks)?;
        let (mut agent, saved) = load_agent(host, &options.agent, &model)?;
        // It is scored under the rule that it was made for.
        let (seed, rewards) = (seed.unwrap_or(saved.seed), saved.interface.rewards);
        let rule = rewards.unwrap_or(Rewards::Visible);
        if model.interface.rewards.is_some_and(|own| own != rule) {
            remarks
                .note(format!("the agent was trained with rewards {}, so it acts and is scored that way", rule.word()));
        }
        let basis = Basis { rewards, effort: scoring.planning_effort.unwrap_or(1.0) };
        let yardsticks = loaded.project().yardsticks(&model, basis, host.is_cancelled)?;
        remarks.warn(before_scoring(loaded.project(), &model));
        remarks.warn(Vec::from_iter(yardsticks.warning.clone().filter(|_| model.interface.rewards.is_none())));
        scoring.control_variates.then(|| note_plain_means(&model, remarks));

        let (scale, exploration) = (yardsticks.scale.clone().ok(), scoring.evaluation_exploration.unwrap_or(0.0));
        let control_variates = scoring.control_variates.then_some((yardsticks, rewards));
        let method = EvaluationMethod { episodes, exploration, control_variates };
        let evaluation = agent.evaluate(&model, &method, seed, saved.steps).map_err(|fault| *fault)?;
        remarks.warn(Vec::from_iter(scale.and_then(|scale| beaten(&model, &scale, &saved.agent, &evaluation))));
        Ok(Evaluated {
            agent: saved.agent,
            trained_on: saved.task,
            task: model.name.clone(),
            seed,
            episodes,
            measures: Measures::of(evaluation, scale),
            scale: ScaleKeys(scale),
            defines_success: model.outline.defines_success,
        })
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
