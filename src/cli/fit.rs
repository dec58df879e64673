//! `hidden-state fit`.

use std::path::PathBuf;

use super::flags::share;
use super::input::LoadFlags;
use super::log_flags::LogFlags;
use super::{Status, host, terminal};
use crate::api::{self, Input, LearnOptions, LogSource, Logs, Origin};
use crate::formats::json;
use crate::present::fitted;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("goal").args(["out", "model"]).required(true))]
pub(super) struct Arguments {
    /// A CSV file with a row for each step
    log: PathBuf,
    /// Learn a model, and write it to this .task file
    #[arg(short, long, value_name = "MODEL")]
    out: Option<PathBuf>,
    /// How many states to give it [default: as many as the log supports]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), conflicts_with = "model")]
    states: Option<u32>,
    /// The share of the rows to score it on, and not learn from [default: 0.1]
    #[arg(long, value_name = "SHARE", value_parser = share, conflicts_with_all = ["model", "held_out"])]
    set_aside: Option<f64>,
    /// The seed of the search for it
    #[arg(long, value_name = "N", default_value = "0", conflicts_with = "model")]
    seed: u64,
    /// Score the log under this written task, in place of learning one
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The task in it, with any arguments, which are where estimates start [default: the file's first]
    #[arg(long, conflicts_with = "out")]
    task: Option<String>,
    /// The task's parameters to estimate
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with = "out")]
    free: Vec<String>,
    /// Another log, which is scored and not fitted to
    #[arg(long, value_name = "CSV")]
    held_out: Option<PathBuf>,
    #[command(flatten)]
    reading: LogFlags,
    #[command(flatten)]
    load: LoadFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(arguments: Arguments) -> Status {
    let Arguments { log, out, states, set_aside, seed, model, task, free, held_out, reading, load, json } = arguments;
    let logs = Logs { log: LogSource::Path(log), held_out: held_out.map(LogSource::Path), options: reading.options() };
    let (load, states) = (load.options(), states.map(|states| states as usize));
    host::call(
        |host| match model {
            Some(model) => api::estimate(host, &Input { origin: Origin::Path(model, load), task }, &logs, &free),
            None => {
                api::learn(host, &logs, &LearnOptions { out, states, set_aside, seed, load }).map(|(found, _)| found)
            }
        },
        |found| terminal::print(&if json { json::document(found) } else { fitted::write(&found) }),
    )
}
