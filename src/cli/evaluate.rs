//! `hidden-state evaluate`.

use std::path::PathBuf;

use super::flags::at_least_one;
use super::input::{EpisodeFlags, ScoringFlags};
use super::{Status, host, terminal};
use crate::api::{self, EvaluateOptions};
use crate::formats::json;
use crate::present::evaluation;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file that `solve --save`, `run --save-agents` or another solver wrote, a written policy such as 'Count(k = 2)', or `online_planner`
    policy: PathBuf,
    #[command(flatten)]
    input: EpisodeFlags,
    /// How many episodes to play
    #[arg(long, value_name = "N", default_value = "1000", value_parser = at_least_one)]
    episodes: u64,
    /// The seed of the episodes [default: 0, or a saved agent's own, which repeats its last evaluation]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    scoring: ScoringFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Arguments { policy, input, episodes, seed, scoring, json }: Arguments) -> Status {
    host::call(
        |host| {
            api::evaluate(host, &input.input(), &EvaluateOptions { policy, episodes, seed, scoring: scoring.options() })
        },
        |found| terminal::print(&if json { json::document(found) } else { evaluation::write(&found) }),
    )
}
