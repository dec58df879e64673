//! `hidden-state analyze`.

use std::path::PathBuf;

use super::flags::{fraction, positive};
use super::input::PlanningFlags;
use super::{Status, host, terminal};
use crate::api::{self, AnalyzeOptions};
use crate::formats::json;
use crate::present::analysis;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: PlanningFlags,
    /// The policy that Q-learning is held to: an action, or an expression over the sensors [default: the best memoryless]
    #[arg(long, value_name = "EXPR")]
    policy: Option<String>,
    /// Q-learning's chance of a random action; 0 gives the limit
    #[arg(long, value_name = "P", default_value = "0", value_parser = fraction)]
    exploration: f64,
    /// Spend this many times the usual work on each search
    #[arg(long, value_name = "X", value_parser = positive)]
    planning_effort: Option<f64>,
    /// Also write it all as a page, with diagrams
    #[arg(long, value_name = "HTML")]
    report: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Arguments { input, policy, exploration, planning_effort, report, json }: Arguments) -> Status {
    let options = AnalyzeOptions { policy, exploration, planning_effort, report };
    host::call(
        |host| api::analyze(host, &input.input(), &options),
        |found| terminal::print(&if json { json::document(found) } else { analysis::of(&found).to_string() }),
    )
}
