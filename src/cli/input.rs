//! The file and the task that a command works on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::fraction;
use super::{files, terminal};
use crate::capacity::Capacity;
use crate::compile::{Limit, Loader};
use crate::diagnostic::{Checked, Diagnostic, Source};
use crate::experiment::{Adjustments, Project};
use crate::model::{Model, Pomdp, import};
use crate::syntax::{ast::Reference, parse_assignment, parse_reference, pomdp::is_pomdp};

#[derive(clap::Args)]
pub(super) struct Input {
    /// A .task or .POMDP file
    pub file: PathBuf,
    /// The task, with any arguments: 'TMaze(length = 9)' [default: the file's first]
    #[arg(long)]
    pub task: Option<String>,
    #[command(flatten)]
    pub reading: Reading,
}

/// How to read a file. Result folders store this.
#[derive(clap::Args, Clone, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub(super) struct Reading {
    /// Supply the discount, or replace the file's
    #[arg(long, value_parser = fraction)]
    pub discount: Option<f64>,
    /// In a .POMDP file, let the agent observe the first state
    #[arg(long)]
    pub first_observation: bool,
    /// Give a constant another value; repeat it for several
    #[arg(long = "set", value_name = "NAME=VALUE")]
    pub constants: Vec<String>,
    #[command(flatten)]
    #[serde(rename = "limits")]
    pub capacity: Capacity,
}

impl Reading {
    /// A file with all that it uses, and what is wrong with it.
    pub fn open(&self, path: &Path, limit: Option<Limit>) -> Checked<(Project, Vec<Diagnostic>)> {
        let root = files::read_within(path, self.capacity)?;
        self.open_source(root.clone(), &mut files::loader(path, &root, self.capacity), limit)
    }

    pub fn open_source(
        &self,
        root: Arc<Source>,
        loader: &mut Loader<'_>,
        limit: Option<Limit>,
    ) -> Checked<(Project, Vec<Diagnostic>)> {
        let path = Path::new(root.name());
        if !is_pomdp(path) {
            let constants = self.constants.iter().map(|text| parse_assignment(&Source::new("--set", &**text)));
            let adjustments = Adjustments {
                discount: self.discount,
                limit,
                constants: constants.collect::<Checked<_>>()?,
                capacity: self.capacity,
                ..Adjustments::default()
            };
            return Ok(Project::open(root, loader, adjustments));
        }
        let imported = self.import(&root)?;
        Ok((Project::of(Model::imported(&files::stem(path), &imported, limit)), imported.warnings))
    }

    fn import(&self, source: &Arc<Source>) -> Checked<import::Imported> {
        if !self.constants.is_empty() {
            return Err(
                Diagnostic::error("unknown-name", "a .POMDP file has no constants for `--set` to change").into()
            );
        }
        let Self { discount, first_observation, capacity, .. } = *self;
        import::read(source, import::Options { discount, first_observation, capacity })
    }
}

/// What `--task` names.
pub(super) fn task(text: Option<&str>, in_pomdp: bool) -> Checked<Option<Reference>> {
    if text.is_some() && in_pomdp {
        return Err(Diagnostic::error(
            "unknown-name",
            "a .POMDP file holds one model, so `--task` has nothing to pick",
        )
        .into());
    }
    text.map(|task| reference("--task", task)).transpose()
}

impl Input {
    pub fn read(&self) -> Result<Arc<Source>, Diagnostic> {
        files::read_within(&self.file, self.reading.capacity)
    }

    pub fn open(&self, limit: Option<Limit>) -> Checked<Project> {
        self.open_read(self.read()?, limit)
    }

    /// `root` is the file's text.
    pub fn open_read(&self, root: Arc<Source>, limit: Option<Limit>) -> Checked<Project> {
        checked(self.reading.open_source(
            root.clone(),
            &mut files::loader(&self.file, &root, self.reading.capacity),
            limit,
        )?)
    }

    pub fn task(&self) -> Checked<Option<Reference>> {
        task(self.task.as_deref(), is_pomdp(&self.file))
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
        if is_pomdp(&self.file) {
            self.task()?;
            let imported = self.reading.import(&self.read()?)?;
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
    diagnostics.extend(crate::lint::on_opening(&project));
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
