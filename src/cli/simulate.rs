//! `hidden-state simulate`.

use std::io;
use std::path::PathBuf;

use super::flags::whole_number;
use super::input::EpisodeFlags;
use super::{Status, host, terminal};
use crate::api::{self, Player, SimulateOptions};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("player").args(["agent", "load"]).required(true))]
pub(super) struct Arguments {
    #[command(flatten)]
    input: EpisodeFlags,
    /// Train this agent, and log it
    #[arg(long)]
    agent: Option<String>,
    /// How many steps to train it for, with seed 0
    #[arg(long, value_name = "N", default_value = "10000", value_parser = whole_number, requires = "agent")]
    steps: u64,
    /// Log a policy: a saved one, a saved agent, or a written one by its name
    #[arg(long, value_name = "POLICY")]
    load: Option<PathBuf>,
    #[arg(long, value_name = "N", default_value = "100", value_parser = whole_number)]
    episodes: u64,
    /// Of the episodes
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Add the column `true_state`
    #[arg(long)]
    state: bool,
    /// The CSV file to write, or `-` for standard output
    #[arg(short, long, value_name = "LOG")]
    out: PathBuf,
}

pub(super) fn run(Arguments { input, agent, steps, load, episodes, seed, state, out }: Arguments) -> Status {
    let player = load.map_or_else(|| Player::Agent { agent: agent.unwrap_or_default(), steps }, Player::Policy);
    let (input, options) = (input.input(), SimulateOptions { player, episodes, seed, state });
    if out.as_os_str() == "-" {
        return host::call(|host| api::simulate_to(host, &input, &options, &mut io::stdout()), terminal::printed);
    }
    host::call(|host| api::simulate(host, &input, &options, &out), Ok)
}
