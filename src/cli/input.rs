//! The file and the task that a command works on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{files, terminal};
use crate::compile::Limit;
use crate::diagnostic::{Checked, Diagnostic, Source};
use crate::experiment::{Adjustments, Project};
use crate::model::{Model, Pomdp, import};
use crate::syntax::{ast::Reference, parse_reference};

#[derive(clap::Args)]
pub(super) struct Input {
    /// A .task or .POMDP file
    pub file: PathBuf,
    /// The task, with any arguments: 'TMaze(length = 9)' [default: the file's first]
    #[arg(long)]
    task: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

/// How to read a file.
#[derive(clap::Args, Default)]
pub(super) struct Reading {
    /// Supply the discount, or replace the file's
    #[arg(long, value_parser = fraction)]
    discount: Option<f64>,
    /// In a .POMDP file, let the agent observe the first state
    #[arg(long)]
    first_observation: bool,
}

pub(super) fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("expected a number from 0 to 1")
}

impl Reading {
    /// A file with all that it uses, and what is wrong with it.
    pub fn open(&self, path: &Path, limit: Option<Limit>) -> Checked<(Project, Vec<Diagnostic>)> {
        if !files::has_extension(path, "pomdp") {
            return Ok(files::open_task(path, Adjustments { discount: self.discount, limit })?);
        }
        let imported = self.import(path)?;
        Ok((Project::of(Model::imported(&files::stem(path), &imported, limit)), imported.warnings))
    }

    fn import(&self, path: &Path) -> Checked<import::Imported> {
        import::read(
            &files::read(path)?,
            import::Options { discount: self.discount, first_observation: self.first_observation },
        )
    }
}

impl Input {
    pub fn open(&self, limit: Option<Limit>) -> Checked<Project> {
        checked(self.reading.open(&self.file, limit)?)
    }

    pub fn task(&self) -> Checked<Option<Reference>> {
        if self.task.is_some() && files::has_extension(&self.file, "pomdp") {
            return Err(Diagnostic::error(
                "unknown-name",
                "a .POMDP file holds one model, so `--task` has nothing to pick",
            )
            .into());
        }
        self.task.as_deref().map(|task| reference("--task", task)).transpose()
    }

    pub fn model_in(&self, project: &Project) -> Checked<Arc<Model>> {
        project.model(&self.task()?.map_or_else(|| first_task(project), Ok)?)
    }

    pub fn model(&self) -> Checked<Arc<Model>> {
        self.model_in(&self.open(None)?)
    }

    /// The task's name and its numbered model, and the task itself unless the file is a .POMDP.
    /// Such a file keeps all its states and its own order, which other solvers' tools rely on.
    pub fn pomdp(&self) -> Checked<(String, Pomdp, Option<Arc<Model>>)> {
        if files::has_extension(&self.file, "pomdp") {
            self.task()?;
            let imported = self.reading.import(&self.file)?;
            terminal::report(imported.warnings);
            return Ok((files::stem(&self.file), imported.pomdp, None));
        }
        let model = self.model()?;
        Ok((model.name.clone(), model.exact()?.pomdp.clone(), Some(model)))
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
    match project.library.tasks().count() {
        0 => {}
        1 => terminal::say(&format!("note: using the file's task, `{}`", first.name.text)),
        _ => {
            terminal::say(&format!("note: using the file's first task, `{}`; `--task` picks another", first.name.text))
        }
    }
    Ok(first)
}

pub(super) fn reference(flag: &str, text: &str) -> Checked<Reference> {
    parse_reference(&Source::new(flag, text))
}
