//! Bounds the optimal value, and keeps or explains the policy that was found.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::host::{Host, Progress};
use super::load::{Input, Tables};
use super::pages::{self, Page};
use super::problem::PlanningTask;
use super::ranges::NOT_NEGATIVE;
use super::reply::{Remarks, Reply, reply};
use super::{explain_policy, write_policy};
use crate::diagnostic::Diagnostic;
use crate::formats::folder::Argument;
use crate::formats::solution::{Solved, Stopped};
use crate::plan::{self, Bounds, Solution, SolverSettings, StopReason, Threads};
use crate::present::html::{Part, TaskSection};
use crate::present::solution;

pub(super) const DEFAULT_PRECISION: f64 = 1e-6;
const DEFAULT_SECONDS: f64 = 10.0;

#[derive(Clone, Debug, Default)]
pub struct SolveOptions {
    /// The gap between the bounds at which to stop.
    pub precision: Option<f64>,
    /// In seconds, not counting loading. Given a precision, there is by default none.
    pub timeout: Option<f64>,
    /// The most threads to use. The default is one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Where to write a controller and its model, as `PREFIX.alpha`, `PREFIX.pg` and `PREFIX.model.POMDP`.
    pub out: Option<PathBuf>,
    /// Where to save the whole policy.
    pub save: Option<PathBuf>,
    /// Where to draw the value function.
    pub plot: Option<PathBuf>,
    /// Where to write it all as a page.
    pub report: Option<PathBuf>,
    /// Gives the best controller of at most so many nodes as rules, whatever it is worth.
    pub rules: Option<usize>,
    /// Without `rules`, gives a few rules if they are as good as the policy.
    pub offers_rules: bool,
}

/// The seconds that planning may take.
pub(super) fn checked_timeout(precision: Option<f64>, timeout: Option<f64>) -> Result<f64, Diagnostic> {
    NOT_NEGATIVE.check("precision", precision)?;
    NOT_NEGATIVE.check("timeout", timeout)?;
    Ok(timeout.unwrap_or(if precision.is_some() { f64::INFINITY } else { DEFAULT_SECONDS }))
}

/// If the host cancels, the bounds and the policy so far are the result.
pub(crate) fn solve(host: &Host<'_>, input: &Input, options: &SolveOptions) -> Reply<Solved> {
    reply(|remarks| {
        checked_timeout(options.precision, options.timeout)?;
        let opened = (host.clock.wall)();
        let tables = input.tables(host, remarks)?;
        let problem = PlanningTask::new(&tables)?;
        let load_seconds = (host.clock.wall)() - opened;
        let paired = options
            .out
            .iter()
            .flat_map(|prefix| ["alpha", "pg"].map(|extension| prefix.with_added_extension(extension)));
        for path in paired.chain(options.save.clone()).chain(options.plot.clone()).chain(options.report.clone()) {
            tables.loaded.check_output(host, &path)?;
        }

        let (solution, seconds) = search(host, &problem, options, remarks)?;
        let stopped = match solution.ending {
            StopReason::Converged => Stopped::Precision,
            StopReason::Stopped if (host.is_cancelled)() => Stopped::Interrupt,
            StopReason::Stopped | StopReason::OutOfWork => Stopped::Timeout,
            StopReason::Stalled => Stopped::Stalled,
        };
        if let Some(path) = &options.save {
            let saved = write_policy::save(host, path, input.task.as_deref(), &solution, &problem, remarks);
            remarks.fail(saved.err().into_iter().flatten());
        }
        let written =
            options.out.as_ref().map(|prefix| write_policy::export(host, prefix, &solution, &problem, remarks));
        let written = written.and_then(|written| written.map_err(|error| remarks.fail([error])).ok());
        let thresholds = explain_policy::thresholds(&solution, &problem);
        remarks
            .fail(options.plot.as_ref().and_then(|path| explain_policy::plot(host, path, &thresholds, &problem).err()));
        let may_offer = options.offers_rules || options.report.is_some();
        let controller = explain_policy::rules(&solution, &problem, options.rules, may_offer, remarks);
        let (task, horizon, Solution { lower, upper, .. }) = (problem.name.to_owned(), problem.horizon, solution);
        let solved =
            Solved { task, lower, upper, seconds, load_seconds, stopped, thresholds, controller, horizon, written };
        options
            .report
            .iter()
            .for_each(|path| page(path, &solved, options, &tables).write(host, input, &tables.loaded, remarks));
        Ok(solved)
    })
}

fn page<'a>(path: &'a Path, solved: &Solved, options: &SolveOptions, tables: &Tables) -> Page<'a> {
    let mut parts = vec![Part::Prose(solution::write(solved))];
    if solved.controller.is_none() {
        parts.push(Part::Note(
            "No short list of rules was found that earns as much. `--rules` gives the best that can be found."
                .to_owned(),
        ));
    }
    parts.extend(pages::policy_pictures(&solved.task, &solved.thresholds, solved.controller.as_ref()));
    parts.extend(tables.playable().iter().flat_map(|model| pages::world(model)));
    let arguments = vec![
        ("precision", Argument::number(options.precision)),
        ("timeout", Argument::number(options.timeout)),
        ("rules", Argument::Switch(options.rules.is_some())),
        ("nodes", Argument::number(options.rules)),
    ];
    Page { path, verb: "solve", arguments, section: TaskSection { name: solved.task.clone(), parts } }
}

/// Gives the seconds that it took, too.
pub(super) fn search(
    host: &Host<'_>,
    problem: &PlanningTask<'_>,
    &SolveOptions { precision, timeout, jobs, .. }: &SolveOptions,
    remarks: &mut Remarks,
) -> Result<(Solution, f64), Diagnostic> {
    let (timeout, now) = (checked_timeout(precision, timeout)?, host.clock.wall);
    let settings =
        SolverSettings { precision: precision.unwrap_or(DEFAULT_PRECISION), horizon: problem.horizon, work: None };
    (host.progress)(Progress::Started { title: "planning", ticks: None, notices: &remarks.notices });
    let jobs = jobs.or_else(|| std::thread::available_parallelism().ok());
    let (threads, begun) = (if jobs.is_some_and(|jobs| jobs.get() > 1) { Threads::Two } else { Threads::One }, now());
    let solution =
        plan::solve_on(Some(threads), problem.pomdp(), &settings, &mut |&plan::Progress { lower, upper, .. }| {
            (host.progress)(Progress::Bounds { lower, upper });
            (host.is_cancelled)() || now() - begun >= timeout
        });
    let seconds = now() - begun;
    (host.progress)(Progress::Finished);
    let solution = solution?;
    problem.review(Bounds::between(solution.lower, solution.upper), remarks);
    Ok((solution, seconds))
}
