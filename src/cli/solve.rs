//! `hidden-state solve`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Instant;

use serde::Serialize;

use super::flags::not_negative;
use super::input::Input;
use super::{Status, files, terminal};
use crate::diagnostic::{Diagnostic, counted, rounded};
use crate::export::{alpha, json, most_alpha_vectors, policy_graph};
use crate::model::Pomdp;
use crate::plan::{Controller, Ending, Progress, Settings, Solution, solve, visible_rewards};

const DEFAULT_PRECISION: f64 = 1e-6;
const DEFAULT_SECONDS: f64 = 10.0;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Stop once the bounds are this close [default: 1e-6]
    #[arg(long, value_name = "P", value_parser = not_negative)]
    precision: Option<f64>,
    /// Stop after this long, not counting loading [default: 10, or none with --precision]
    #[arg(long, value_name = "SECONDS", value_parser = not_negative)]
    timeout: Option<f64>,
    /// Count only this many steps
    #[arg(long, value_name = "H")]
    horizon: Option<u32>,
    /// Let the agent see its rewards, as a learner does
    #[arg(long)]
    observe_reward: bool,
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

#[derive(Serialize)]
struct Bounds<'a> {
    task: &'a str,
    lower: f64,
    upper: f64,
    seconds: f64,
    load_seconds: f64,
    stopped: &'static str,
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let opened = Instant::now();
    let (name, pomdp, _) = arguments.input.pomdp()?;
    let pomdp = if arguments.observe_reward { visible_rewards(&pomdp).pomdp } else { pomdp };
    let load_seconds = opened.elapsed().as_secs_f64();

    let interrupted = terminal::interruption();
    let timeout =
        arguments.timeout.unwrap_or(if arguments.precision.is_some() { f64::INFINITY } else { DEFAULT_SECONDS });
    let settings = Settings {
        precision: arguments.precision.unwrap_or(DEFAULT_PRECISION),
        horizon: arguments.horizon,
        work: None,
    };
    let (status, begun) = (terminal::status_line(), Instant::now());
    let solution = solve(&pomdp, &settings, &mut |Progress { lower, upper, .. }| {
        if !status.is_hidden() {
            status.set_message(format!("between {} and {}; Ctrl-C stops here", rounded(*lower, 7), rounded(*upper, 7)));
        }
        interrupted.load(Ordering::Relaxed) || begun.elapsed().as_secs_f64() >= timeout
    });
    let seconds = begun.elapsed().as_secs_f64();
    drop(status);
    let solution = solution.map_err(Diagnostic::from)?;

    let (stopped, reason) = match solution.ending {
        Ending::Converged => ("precision", "the bounds met"),
        Ending::Stopped if interrupted.load(Ordering::Relaxed) => ("interrupt", "it was interrupted"),
        Ending::Stopped | Ending::OutOfWork => ("timeout", "the time ran out; `--timeout` gives it more"),
        Ending::Stalled => ("stalled", "the bounds stopped moving"),
    };
    let bounds = Bounds { task: &name, lower: solution.lower, upper: solution.upper, seconds, load_seconds, stopped };
    terminal::print(&if arguments.json { json::document(bounds) } else { worded(&bounds, reason, arguments.horizon) })?;
    arguments.out.iter().try_for_each(|prefix| write_policy(prefix, &solution, &pomdp, arguments.horizon))
}

fn worded(&Bounds { task, lower, upper, seconds, .. }: &Bounds<'_>, reason: &str, horizon: Option<u32>) -> String {
    let over = horizon.map_or(String::new(), |steps| format!(" over {}", counted(steps, "step")));
    let gap = rounded(upper - lower, 3);
    format!(
        "The optimal value of {task}{over}\n  at least  {lower:.7}\n  at most   {upper:.7}\n  gap       {gap}\nAfter {seconds:.2} s, {reason}.\n"
    )
}

fn write_policy(prefix: &Path, solution: &Solution, pomdp: &Pomdp, horizon: Option<u32>) -> Status {
    let missing =
        || Diagnostic::error("unplannable", "no controller with a bounded value was found, so no policy is written");
    let controller =
        solution.controller(pomdp, most_alpha_vectors(pomdp), Controller::AMPLE_WORK).ok_or_else(missing)?;
    let texts =
        [("alpha", alpha(&controller, pomdp, horizon).ok_or_else(missing)?), ("pg", policy_graph(&controller, pomdp))];
    for (extension, text) in texts {
        files::write(&prefix.with_added_extension(extension), &text)?;
    }
    let (nodes, value) = (counted(controller.nodes.len(), "node"), rounded(controller.value, 7));
    terminal::say(&format!(
        "note: wrote {0}.alpha and {0}.pg: a controller of {nodes} that earns {value}",
        prefix.display()
    ));
    Ok(())
}
