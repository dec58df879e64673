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
    /// The most threads to use; the search can use two
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Save the whole policy, which earns at least the lower bound
    #[arg(long, value_name = "PATH")]
    save: Option<PathBuf>,
    /// Write a controller in pomdp-solve's formats, as PREFIX.alpha and PREFIX.pg, with its model as PREFIX.model.POMDP
    #[arg(short, long, value_name = "PREFIX")]
    out: Option<PathBuf>,
    /// Draw the value function as SVG, if only two states look alike
    #[arg(long, value_name = "PATH")]
    plot: Option<PathBuf>,
    /// Also write it all as a page, with diagrams
    #[arg(long, value_name = "HTML")]
    report: Option<PathBuf>,
    /// Print a controller as rules, even if they are many or lose value
    #[arg(long)]
    rules: bool,
    /// Print only that controller, as a `policy` to add to the file
    #[arg(long, conflicts_with = "json")]
    source: bool,
    /// For --rules and --source: the most nodes that the controller may have
    #[arg(long, value_name = "N", default_value = "64", value_parser = clap::value_parser!(u16).range(1..=2000))]
    nodes: u16,
    /// Show where the best first action changes with a parameter: 'cost in [1, 2, 5]'. --timeout is then for each value
    #[arg(long, value_name = "NAME in VALUES", conflicts_with_all = ["precision", "save", "out", "plot", "rules", "source"])]
    sweep: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(arguments: Arguments) -> Status {
    let Arguments { input, precision, timeout, jobs, save, out, plot, report, rules, source, nodes, sweep, json } =
        arguments;
    if let Some(sweep) = sweep {
        return host::call(
            |host| api::sweep(host, &input.input(), &sweep, timeout, report.as_deref()),
            |swept| terminal::print(&if json { json::document(&swept) } else { solution::sweep(&swept).to_string() }),
        );
    }
    let rules = (rules || source).then_some(nodes.into());
    let options = SolveOptions { precision, timeout, jobs, out, save, plot, report, rules, offers_rules: !json };
    host::call(
        |host| api::solve(host, &input.input(), &options),
        |solved| {
            terminal::print(&match (&solved.controller, source) {
                (_, false) if json => json::document(&solved),
                (_, false) => solution::write(&solved).to_string(),
                (None, true) => String::new(),
                (Some(controller), true) => solution::source(controller)?,
            })?;
            solved.written.iter().for_each(|policy| terminal::note(&solution::written(policy)));
            Ok(())
        },
    )
}
