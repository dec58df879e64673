//! The command line: each command parses its flags, calls `api`, and prints the reply.

mod advise;
mod analyze;
mod completions;
mod convert;
mod digest;
mod dot;
mod evaluate;
mod explain;
mod export;
mod fit;
mod flags;
mod fmt;
mod help;
mod host;
mod input;
mod limits;
mod lint;
mod log_flags;
mod lsp;
mod merge;
mod play;
mod run;
mod simulate;
mod solve;
mod tasks;
mod terminal;
mod test;

use std::{ffi::OsString, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::diagnostic::Checked;

/// Write, solve and learn reinforcement-learning tasks in which the agent cannot see the whole state.
#[derive(Parser)]
#[command(name = "hidden-state", version)]
enum Command {
    /// Run a file's experiments, or the agents given
    Run(run::Arguments),
    /// Find mistakes in files
    Lint(lint::Arguments),
    /// Lay files out in the one style
    Fmt(fmt::Arguments),
    /// Draw a task, its best policy, or what an agent learned
    Dot(dot::Arguments),
    /// Check claims and snapshots
    Test(test::Arguments),
    /// Say what a task hides, and how much that costs
    Analyze(analyze::Arguments),
    /// Bound the optimal value, and explain or save the best policy
    Solve(solve::Arguments),
    /// Say what to do after a history, or at a belief
    Advise(advise::Arguments),
    /// Convert between .task, .POMDP and .pomdpx
    Convert(convert::Arguments),
    /// Act in a task, replay some actions, or watch an agent
    Play(play::Arguments),
    /// Evaluate a policy or a saved agent
    Evaluate(evaluate::Arguments),
    /// Write a log of a policy's episodes
    Simulate(simulate::Arguments),
    /// Learn a model from a log, or estimate the parameters of a written one
    Fit(fit::Arguments),
    /// Join the result folders of shards
    Merge(merge::Arguments),
    /// Write a result folder's figures as PDF or PNG, and its tables as LaTeX or Markdown
    Export(export::Arguments),
    /// Write the pinned results of many files as one Markdown page
    Digest(digest::Arguments),
    /// List the bundled tasks, or print one
    Tasks(tasks::Arguments),
    /// Describe a lint rule or an algorithm, or list them all
    Explain(explain::Arguments),
    /// Serve an editor, by the Language Server Protocol
    Lsp(lsp::Arguments),
    /// Print a script with which a shell completes this command
    Completions(completions::Arguments),
}

/// A command's verdict. `Err` holds what is still to be shown, which may be nothing.
type Status = Checked<()>;

/// Runs the `hidden-state` command. The first argument is the program's name.
///
/// The status is 0 for success, 1 for bad input or a failed claim, and 2 for a wrong call.
pub fn run_command(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let mut program = help::by_job(Command::command());
    let parsed = program.try_get_matches_from_mut(arguments).and_then(|matches| Command::from_arg_matches(&matches));
    ExitCode::from(match parsed.map_err(|error| help::with_owners(error, &program)) {
        Ok(command) => dispatch(command).map_err(terminal::report).map_or(1, |()| 0),
        Err(usage) => {
            _ = usage.print();
            usage.exit_code() as u8
        }
    })
}

fn dispatch(command: Command) -> Status {
    match command {
        Command::Run(arguments) => run::run(arguments),
        Command::Lint(arguments) => lint::run(arguments),
        Command::Fmt(arguments) => fmt::run(arguments),
        Command::Dot(arguments) => dot::run(arguments),
        Command::Test(arguments) => test::run(arguments),
        Command::Analyze(arguments) => analyze::run(arguments),
        Command::Solve(arguments) => solve::run(arguments),
        Command::Advise(arguments) => advise::run(arguments),
        Command::Convert(arguments) => convert::run(arguments),
        Command::Play(arguments) => play::run(arguments),
        Command::Evaluate(arguments) => evaluate::run(arguments),
        Command::Simulate(arguments) => simulate::run(arguments),
        Command::Fit(arguments) => fit::run(arguments),
        Command::Merge(arguments) => merge::run(arguments),
        Command::Export(arguments) => export::run(arguments),
        Command::Digest(arguments) => digest::run(arguments),
        Command::Tasks(arguments) => tasks::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Lsp(arguments) => lsp::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    }
}
