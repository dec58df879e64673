//! The file and the task that a command works on.

use std::path::PathBuf;
use std::sync::Arc;

use super::{files, terminal};
use crate::diagnostic::{Checked, Diagnostic, Source};
use crate::experiment::Project;
use crate::model::Model;
use crate::syntax::{ast::Reference, parse_reference};

#[derive(clap::Args)]
pub(super) struct Input {
    /// A .task file
    pub file: PathBuf,
    /// The task, with any arguments: 'TMaze(length = 9)' [default: the file's first]
    #[arg(long)]
    task: Option<String>,
}

impl Input {
    pub fn open(&self) -> Checked<Project> {
        checked(files::open(&self.file)?)
    }

    pub fn task(&self) -> Checked<Option<Reference>> {
        self.task.as_deref().map(|task| reference("--task", task)).transpose()
    }

    pub fn model(&self) -> Checked<Arc<Model>> {
        let project = self.open()?;
        project.model(&self.task()?.map_or_else(|| first_task(&project), Ok)?)
    }
}

/// A file with an error does not run. Its tasks and experiments are still built, to show their errors too.
pub(super) fn checked((project, mut diagnostics): (Project, Vec<Diagnostic>)) -> Checked<Project> {
    if diagnostics.iter().any(Diagnostic::is_error) {
        project.check_all(&mut diagnostics);
        return Err(diagnostics);
    }
    terminal::report(diagnostics);
    Ok(project)
}

pub(super) fn first_task(project: &Project) -> Result<Reference, Diagnostic> {
    let first = project.first_task()?;
    let others = if project.library.tasks().count() > 1 { "; `--task` picks another" } else { "" };
    terminal::say(&format!("note: using the file's first task, `{}`{others}", first.name.text));
    Ok(first)
}

pub(super) fn reference(flag: &str, text: &str) -> Checked<Reference> {
    parse_reference(&Source::new(flag, text))
}
