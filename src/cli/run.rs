//! `hidden-state run`.

use std::path::PathBuf;

use super::flags::{at_least_one, whole_number};
use super::input::{EpisodeFlags, Jobs, ScoringFlags};
use super::{Status, host, terminal};
use crate::api::{self, Execution, Ran, RunOptions, Shard};
use crate::diagnostic::counted;
use crate::formats::results;
use crate::present::report;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: EpisodeFlags,
    /// Run only this experiment
    #[arg(long, value_name = "NAME")]
    experiment: Option<String>,
    /// An agent to run, such as 'nsm(k = 4)'; repeat it to compare several
    #[arg(long = "agent", value_name = "AGENT")]
    agents: Vec<String>,
    /// Add the learning curves in this CSV file, which were made elsewhere
    #[arg(long, value_name = "CSV")]
    curves: Vec<PathBuf>,
    /// Train for this many steps
    #[arg(long, value_name = "N", value_parser = whole_number)]
    steps: Option<u64>,
    /// Run the seeds 0 to N - 1
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    seeds: Option<u64>,
    #[command(flatten)]
    scoring: ScoringFlags,
    /// Save every trained agent in the folder, for `evaluate` and `play`
    #[arg(long, requires = "out")]
    save_agents: bool,
    #[command(flatten)]
    jobs: Jobs,
    /// Keep each run in this folder, to resume from, and write tables, figures and a report there
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Make only the Kth of N shares of the runs, for `merge` to join
    #[arg(long, value_name = "K/N", requires = "out", conflicts_with = "json")]
    shard: Option<Shard>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(arguments: Arguments) -> Status {
    let Arguments {
        input,
        experiment,
        agents,
        curves,
        steps,
        seeds,
        scoring,
        save_agents,
        jobs: Jobs { jobs },
        out,
        shard,
        json,
    } = arguments;
    let (input, options) = (
        input.input(),
        RunOptions { experiment, agents, steps, seeds, save_agents, curves, scoring: scoring.options() },
    );
    match (out, shard) {
        (Some(out), Some(shard @ Shard { number, count })) => host::call(
            |host| api::run_shard(host, &input, &options, jobs, &out, shard),
            |[done, all]| {
                terminal::print(&format!("Shard {number}/{count}: {done} of {} finished\n", counted(all, "run")))
            },
        ),
        (out, _) => host::call(
            |host| api::run(host, &input, &options, &Execution { jobs, out, ..Execution::default() }),
            |ran| present(&ran, json),
        ),
    }
}

pub(super) fn present(Ran { outcomes, report }: &Ran, as_json: bool) -> Status {
    match as_json {
        true => terminal::print_with(|output| results::write(outcomes, output))?,
        false => terminal::print(&report::render(outcomes))?,
    }
    report.iter().for_each(|path| terminal::note(&format!("the report is {}", path.display())));
    Ok(())
}
