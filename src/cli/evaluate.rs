//! `hidden-state evaluate`.

use std::path::{Path, PathBuf};

use super::flags::limit;
use super::input::Input;
use super::{Status, files, terminal};
use crate::diagnostic::Diagnostic;
use crate::experiment::{TrainedAgent, Yardsticks, check_episodes_end};
use crate::export::results::Measures;
use crate::export::saved::{self, Saved};
use crate::model::Model;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// An agent that `run --save-agents` wrote
    agent: PathBuf,
    #[command(flatten)]
    input: Input,
    #[arg(long, value_name = "N", default_value = "1000", value_parser = clap::value_parser!(u64).range(1..))]
    episodes: u64,
    /// [default: the agent's own, which repeats its last evaluation]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Cut episodes off after this many steps, in place of the task's own limit
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A saved agent that can act in this task.
pub(super) fn load(path: &Path, model: &Model) -> Result<(TrainedAgent, Saved), Diagnostic> {
    let unusable = |cause| Diagnostic::error("saved-agent", format!("cannot use {}: {cause}", path.display()));
    let saved = saved::read(files::read(path)?.text()).map_err(unusable)?;
    let Some(cause) = saved.interface.mismatch(&model.interface) else {
        return Ok((saved.trained_agent(&model.interface).map_err(unusable)?, saved));
    };
    let message = format!("an agent trained on `{}` cannot act in `{}`: {cause}", saved.task, model.name);
    Err(Diagnostic::error("saved-agent", message).at(&model.outline.name.span))
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let model = arguments.input.model_in(&arguments.input.open(limit(arguments.limit))?)?;
    check_episodes_end(&model, &model.outline.name.span)?;
    let (mut trained_agent, card) = load(&arguments.agent, &model)?;
    let seed = arguments.seed.unwrap_or(card.seed);
    let evaluation = trained_agent.evaluate(&model, arguments.episodes, seed, card.steps).map_err(|fault| *fault)?;
    let measures = Measures::of(evaluation, Yardsticks::of(&model).ok().and_then(|yardsticks| yardsticks.scale));
    let verdict = saved::Verdict {
        agent: &card.agent,
        trained_on: &card.task,
        task: &model.name,
        seed,
        episodes: arguments.episodes,
        measures,
    };
    terminal::print(&if arguments.json { crate::export::json::document(verdict) } else { verdict.text() })
}
