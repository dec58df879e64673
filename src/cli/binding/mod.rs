//! What the Python package is built on. It is no part of the supported API, and changes with that package.
//!
//! A request is a list of command-line words, so that Python's options mean just what the flags do.

mod copies;
mod matrices;
mod shards;
mod sight;
mod task;

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Parser;

pub use copies::{Copies, Move, Stopped};
pub use matrices::Matrices;
pub use sight::{Part, Sight};
pub use task::{Signature, Task};

use super::choices::Choices;
use super::flags::limit;
use super::input::Input;
use super::recipe::{FORMAT, Recipe};
use super::{Command, capture, dispatch, terminal};
use crate::diagnostic::{Checked, Diagnostic, Renderer};
use crate::experiment::Project;
use crate::export::json;

/// One call from another program.
#[derive(Clone, Default)]
pub struct Call {
    /// Once this is set, training and planning stop early.
    pub cancelled: Arc<AtomicBool>,
}

/// What a call gave, and all that it had to say. It may give a value in spite of errors, such as failed claims.
pub struct Reply<T> {
    pub value: Option<T>,
    pub notices: Vec<Notice>,
}

/// A diagnostic, as a terminal would show it and as `lint --json` would.
pub struct Notice {
    pub rendered: String,
    pub json: String,
}

/// The words of `run` that decide its results.
#[derive(Parser)]
struct Request {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    choices: Choices,
    /// `--save-agents` needs it.
    #[arg(long)]
    out: Option<OsString>,
}

/// As [`run_command`](super::run_command), with the status as a number.
pub fn main(arguments: Vec<OsString>) -> u8 {
    super::exit_status(arguments)
}

impl Call {
    /// Gives what a command prints.
    pub fn command(&self, words: Vec<OsString>) -> Reply<String> {
        self.printed(|| dispatch(parse::<Command>(words)?))
    }

    fn answer<T>(&self, work: impl FnOnce() -> Checked<T>) -> Reply<T> {
        self.transcribe(work).0
    }

    fn printed(&self, work: impl FnOnce() -> Checked<()>) -> Reply<String> {
        let (Reply { notices, .. }, output) = self.transcribe(work);
        Reply { value: String::from_utf8(output).ok().filter(|output| !output.is_empty()), notices }
    }

    fn transcribe<T>(&self, work: impl FnOnce() -> Checked<T>) -> (Reply<T>, Vec<u8>) {
        let (value, transcript) = capture::captured(self.cancelled.clone(), || work().map_err(terminal::report).ok());
        (Reply { value, notices: transcript.diagnostics.iter().map(Notice::of).collect() }, transcript.output)
    }
}

impl<T> Reply<T> {
    /// For a step whose warnings a later one gives again.
    fn without_warnings(mut self) -> Self {
        self.notices.retain(|_| self.value.is_none());
        self
    }
}

impl Notice {
    fn of(diagnostic: &Diagnostic) -> Self {
        let rendered = Renderer { colour: false }.render(diagnostic).trim_end().to_owned();
        Self { rendered, json: json::pretty(&json::diagnostic("", diagnostic)) }
    }
}

impl Request {
    fn open(&self) -> Checked<(Project, Recipe)> {
        let root = self.input.read()?;
        let project = self.input.open_read(root.clone(), limit(self.choices.limit))?;
        let recipe = Recipe::new(&root, &project, &self.input, &self.choices);
        Ok((project, recipe))
    }
}

fn parse<T: Parser>(words: Vec<OsString>) -> Result<T, Diagnostic> {
    T::try_parse_from(std::iter::once(OsString::new()).chain(words)).map_err(|usage| {
        let text = usage.render().to_string();
        Diagnostic::error("usage", text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default())
    })
}

fn read_recipe(text: &str) -> Result<Recipe, Diagnostic> {
    json::read(text, FORMAT).map_err(|cause| Diagnostic::error("results", format!("cannot use the recipe: {cause}")))
}
