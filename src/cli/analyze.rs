//! `hidden-state analyze`.

use super::flags::{fraction, positive};
use super::input::PlanningFlags;
use super::{Status, host, terminal};
use crate::api::{self, AnalyzeOptions};
use crate::formats::analyzed::Analyzed;
use crate::formats::json;
use crate::present::{analysis, estimates};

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
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Arguments { input, policy, exploration, planning_effort, json }: Arguments) -> Status {
    let options = AnalyzeOptions { policy, exploration, planning_effort };
    host::call(
        |host| api::analyze(host, &input.input(), &options),
        |found| {
            terminal::print(&match found {
                _ if json => json::document(found),
                Analyzed::Listed { task, analysis } => analysis::write(&analysis, &task),
                Analyzed::Estimated(estimated) => estimates::write(&estimated),
            })
        },
    )
}
