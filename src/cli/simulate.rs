//! `hidden-state simulate`.

use std::io;
use std::path::PathBuf;

use super::flags::whole_number;
use super::input::{EpisodeFlags, PlayerFlags};
use super::{Status, host, terminal};
use crate::api::{self, SimulateOptions};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("player").required(true))]
pub(super) struct Arguments {
    #[command(flatten)]
    input: EpisodeFlags,
    #[command(flatten)]
    player: PlayerFlags,
    /// How many episodes to play
    #[arg(long, value_name = "N", default_value = "100", value_parser = whole_number)]
    episodes: u64,
    /// The seed of the episodes
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Add the column `true_state`
    #[arg(long)]
    state: bool,
    /// The CSV file to write, or `-` for standard output
    #[arg(short, long, value_name = "CSV")]
    out: PathBuf,
}

pub(super) fn run(Arguments { input, player, episodes, seed, state, out }: Arguments) -> Status {
    let player = player.player().expect("the group of its flags is required");
    let (input, options) = (input.input(), SimulateOptions { player, episodes, seed, state });
    if out.as_os_str() == "-" {
        return host::call(|host| api::simulate_to(host, &input, &options, &mut io::stdout()), terminal::printed);
    }
    host::call(|host| api::simulate(host, &input, &options, &out), Ok)
}
