//! Bounds the optimal value.

use std::path::{Path, PathBuf};

use super::host::{Host, Progress};
use super::load::Input;
use super::problem::Problem;
use super::ranges::NOT_NEGATIVE;
use super::reply::{Reply, reply};
use crate::diagnostic::Diagnostic;
use crate::formats::pomdp_solve::{alpha, most_alpha_vectors, policy_graph};
use crate::formats::solution::{Solved, Stopped, WrittenPolicy};
use crate::model::Pomdp;
use crate::plan::{self, Bounds, Controller, Ending, Settings, Solution};

const DEFAULT_PRECISION: f64 = 1e-6;
const DEFAULT_SECONDS: f64 = 10.0;

#[derive(Clone, Debug, Default)]
pub struct SolveOptions {
    /// The gap between the bounds at which to stop.
    pub precision: Option<f64>,
    /// In seconds, not counting loading. Given a precision, there is by default none.
    pub timeout: Option<f64>,
    /// Where to write the policy, as `PREFIX.alpha` and `PREFIX.pg`.
    pub out: Option<PathBuf>,
}

/// If the host cancels, the bounds so far are the result.
pub(crate) fn solve(host: &Host<'_>, input: &Input, options: &SolveOptions) -> Reply<Solved> {
    reply(|remarks| {
        let (&SolveOptions { precision, timeout, .. }, now) = (options, host.clock.wall);
        NOT_NEGATIVE.check("precision", precision)?;
        NOT_NEGATIVE.check("timeout", timeout)?;
        let opened = now();
        let tables = input.tables(host, remarks)?;
        let problem = Problem::new(&tables)?;
        let (pomdp, horizon) = (problem.pomdp(), problem.horizon);
        let load_seconds = now() - opened;

        let timeout = timeout.unwrap_or(if precision.is_some() { f64::INFINITY } else { DEFAULT_SECONDS });
        let settings = Settings { precision: precision.unwrap_or(DEFAULT_PRECISION), horizon, work: None };
        (host.progress)(Progress::Started { title: "planning", ticks: None, notices: &remarks.notices });
        let begun = now();
        let solution = plan::solve(pomdp, &settings, &mut |&plan::Progress { lower, upper, .. }| {
            (host.progress)(Progress::Bounds { lower, upper });
            (host.is_cancelled)() || now() - begun >= timeout
        });
        let seconds = now() - begun;
        (host.progress)(Progress::Finished);
        let solution = solution.map_err(Diagnostic::from)?;

        let stopped = match solution.ending {
            Ending::Converged => Stopped::Precision,
            Ending::Stopped if (host.is_cancelled)() => Stopped::Interrupt,
            Ending::Stopped | Ending::OutOfWork => Stopped::Timeout,
            Ending::Stalled => Stopped::Stalled,
        };
        let written = options.out.as_ref().map(|prefix| write_policy(host, prefix, &solution, pomdp, horizon));
        let written = written.and_then(|written| written.map_err(|error| remarks.fail([error])).ok());
        let (task, Solution { lower, upper, .. }) = (problem.name.to_owned(), solution);
        problem.review(Bounds::between(lower, upper), remarks);
        Ok(Solved { task, lower, upper, seconds, load_seconds, stopped, horizon, written })
    })
}

fn write_policy(
    host: &Host<'_>,
    prefix: &Path,
    solution: &Solution,
    pomdp: &Pomdp,
    horizon: Option<u32>,
) -> Result<WrittenPolicy, Diagnostic> {
    let missing =
        || Diagnostic::error("unplannable", "no controller with a bounded value was found, so no policy is written");
    let controller =
        solution.controller(pomdp, most_alpha_vectors(pomdp), Controller::AMPLE_WORK).ok_or_else(missing)?;
    let texts =
        [("alpha", alpha(&controller, pomdp, horizon).ok_or_else(missing)?), ("pg", policy_graph(&controller, pomdp))];
    for (extension, text) in texts {
        host.files.write(&prefix.with_added_extension(extension), &text)?;
    }
    Ok(WrittenPolicy { prefix: prefix.to_owned(), nodes: controller.nodes.len(), value: controller.value })
}
