//! `hidden-state solve`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::flags::not_negative;
use super::input::PlanningFlags;
use super::{Status, host, terminal};
use crate::api::{self, SolveOptions};
use crate::formats::json;
use crate::present::solution;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: PlanningFlags,
    /// Stop once the bounds are this close [default: 1e-6]
    #[arg(long, value_name = "P", value_parser = not_negative)]
    precision: Option<f64>,
    /// Stop after this long, not counting loading [default: 10, or none with --precision]
    #[arg(long, value_name = "SECONDS", value_parser = not_negative)]
    timeout: Option<f64>,
    /// The most threads to use; the search needs only one
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write the policy in pomdp-solve's formats, as PREFIX.alpha and PREFIX.pg
    #[arg(short, long, value_name = "PREFIX")]
    out: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Arguments { input, precision, timeout, out, json, .. }: Arguments) -> Status {
    let options = SolveOptions { precision, timeout, out };
    host::call(
        |host| api::solve(host, &input.input(), &options),
        |solved| {
            terminal::print(&if json { json::document(&solved) } else { solution::write(&solved) })?;
            solved.written.iter().for_each(|policy| terminal::note(&solution::written(policy)));
            Ok(())
        },
    )
}
