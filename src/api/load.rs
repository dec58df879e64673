//! Loads a project, which is a file with all that it uses, and picks one of its tasks.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::bundled::imported_path;
use super::caller::{self, FromCaller};
use super::host::Host;
use super::misplaced::{Kind, redirect};
use super::ranges::{FRACTION, check_count};
use super::reply::{Remarks, Reply, reply};
use super::{LoadOptions, RunOptions};
use crate::compile::{Limit, Loader, TaskOverrides};
use crate::diagnostic::{Checked, Diagnostic, Source};
use crate::experiment::{Adjustments, Project, Supplier};
use crate::formats::folder::Recipe;
use crate::formats::{ModelFormat, Original, ReadOptions, Reader, Translation, curves};
use crate::interface::Rewards;
use crate::model::{Imported, Model, Pomdp};
use crate::syntax::{ast::Reference, parse_assignment, parse_reference};

/// What an operation works on.
#[derive(Clone)]
pub(crate) struct Input {
    pub origin: Origin,
    /// Such as `TMaze(length = 9)`. Without it, an operation that needs a task takes the first.
    pub task: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Origin {
    Path(PathBuf, LoadOptions),
    /// Its name stands for its path: that gives its format, and where the files that it uses are.
    Text(Arc<Source>, LoadOptions),
    /// The files that a recipe stores, so that the originals need not be at hand.
    Recipe(Arc<Recipe>),
    Loaded(Arc<Loaded>),
}

/// A project, which threads may share.
pub(crate) struct Loaded {
    root: Arc<Source>,
    options: LoadOptions,
    contents: Contents,
    supplier: Option<Arc<dyn Supplier>>,
    /// Of a factored model that was put into the language: whether its file calls each variable fully observed.
    pub(super) observed: Option<Vec<bool>>,
}

enum Contents {
    Language(Box<Project>),
    /// Planning needs only the tables, so their graph is built on demand.
    Tables {
        name: String,
        imported: Box<Imported>,
        project: OnceLock<Box<Project>>,
    },
}

/// A task as numbered tables.
pub(super) struct Tables {
    pub loaded: Arc<Loaded>,
    /// `None` for a file of tables, which keeps all its states and their order, as other solvers' tools expect.
    pub model: Option<Arc<Model>>,
}

pub(crate) fn load(host: &Host<'_>, origin: &Origin) -> Reply<Arc<Loaded>> {
    reply(|remarks| origin.load(host, remarks))
}

impl Origin {
    pub(super) fn format(&self) -> &'static ModelFormat {
        ModelFormat::for_reading(self.name())
    }

    pub(super) fn name(&self) -> &Path {
        match self {
            Self::Path(path, _) => path,
            Self::Text(root, _) => Path::new(root.name()),
            Self::Recipe(recipe) => Path::new(recipe.file()),
            Self::Loaded(loaded) => Path::new(loaded.root.name()),
        }
    }

    /// A file with an error does not run. Its tasks and experiments are still built, to show their errors too.
    pub(super) fn load(&self, host: &Host<'_>, remarks: &mut Remarks) -> Checked<Arc<Loaded>> {
        let (loaded, mut diagnostics) = self.open(host)?;
        if diagnostics.iter().any(Diagnostic::is_error) {
            loaded.project().check_all(&mut diagnostics);
            return Err(diagnostics);
        }
        if let Contents::Language(project) = &loaded.contents {
            diagnostics.extend(crate::lint::on_opening(project));
        }
        remarks.warn(diagnostics);
        Ok(loaded)
    }

    /// As much of the project as can be read, and what is wrong with it.
    pub(super) fn open(&self, host: &Host<'_>) -> Checked<(Arc<Loaded>, Vec<Diagnostic>)> {
        let mut opened = self.read(host);
        if let (Self::Path(path, _), Ok((_, errors)) | Err(errors)) = (self, &mut opened)
            && !errors.is_empty()
        {
            redirect(host, path, Kind::Model, errors);
        }
        opened
    }

    fn read(&self, host: &Host<'_>) -> Checked<(Arc<Loaded>, Vec<Diagnostic>)> {
        let (root, mut loader, options) = match self {
            Self::Loaded(loaded) => return Ok((loaded.clone(), Vec::new())),
            Self::Path(path, options) => {
                let root = host.files.read_within(path, options.capacity)?;
                (root.clone(), loader(host, path, root, options), options.clone())
            }
            Self::Text(root, options) => {
                (root.clone(), loader(host, Path::new(root.name()), root.clone(), options), options.clone())
            }
            Self::Recipe(recipe) => {
                let (root, loader) = recipe.stored_files();
                (root, loader, recipe.load_options())
            }
        };
        options.check()?;
        let (source, observed, mut diagnostics) = match ModelFormat::for_reading(root.name()).reader {
            Reader::Translated(translate) if options.environment.is_none() => {
                let Translation { text, observed, warnings } = translate(&root, options.for_reading())?;
                (Source::new(format!("{} (as a task)", root.name()), text), Some(observed), warnings)
            }
            _ => (root.clone(), None, Vec::new()),
        };
        let (contents, found) = Contents::read(host, &source, &mut *loader, &options)?;
        diagnostics.extend(found);
        let supplier = supplier(host);
        Ok((Arc::new(Loaded { root, options, contents, observed, supplier }), diagnostics))
    }

    /// The same files, with the agents of some files of curves. A recipe has those already.
    pub(super) fn with_curves(&self, host: &Host<'_>, paths: &[PathBuf]) -> Result<Self, Diagnostic> {
        let mut origin = self.clone();
        if let Self::Path(_, options) | Self::Text(_, options) = &mut origin {
            for path in paths {
                options
                    .externals
                    .extend(curves::read(&host.files.read_within(path, options.capacity)?, options.capacity)?);
            }
        }
        Ok(origin)
    }

    /// The same files, read under this rule for rewards.
    pub(super) fn with_rewards(&self, rule: Rewards) -> Self {
        let mut origin = self.clone();
        if let Self::Path(_, options) | Self::Text(_, options) = &mut origin {
            options.rewards = Some(rule);
        }
        origin
    }
}

/// Finds the files that `root` uses, each beside the one that names it.
fn loader<'a>(host: &'a Host<'_>, path: &Path, root: Arc<Source>, options: &LoadOptions) -> Box<Loader<'a>> {
    let (mut opened, capacity) = (vec![(path.to_owned(), root)], options.capacity);
    Box::new(move |importer, wanted| {
        let importer = opened.iter().find(|(_, source)| std::ptr::eq(&**source, importer));
        let path = imported_path(importer.map_or(Path::new(""), |(path, _)| path), wanted);
        if let Some((_, source)) = opened.iter().find(|(known, _)| host.files.is_same(known, &path)) {
            return Ok(source.clone());
        }
        let source = (host.unsaved)(&path).map_or_else(|| host.files.read_within(&path, capacity), Ok);
        let source = source.map_err(|error| match error.code {
            "too-large" => format!("{error}; {}", error.help),
            _ => error.message,
        })?;
        opened.push((path, source.clone()));
        Ok(source)
    })
}

fn supplier(host: &Host<'_>) -> Option<Arc<dyn Supplier>> {
    host.caller.clone().map(|caller| Arc::new(FromCaller(caller)) as _)
}

impl Contents {
    fn read(
        host: &Host<'_>,
        root: &Arc<Source>,
        loader: &mut Loader<'_>,
        options: &LoadOptions,
    ) -> Checked<(Self, Vec<Diagnostic>)> {
        if let Some(environment) = &options.environment {
            let project = Project::of(
                caller::model(environment, options, host.caller.clone())?,
                options.adjustments(supplier(host)),
            );
            return Ok((Self::Language(Box::new(project)), Vec::new()));
        }
        let Reader::Tables(read) = ModelFormat::for_reading(root.name()).reader else {
            let constants = options.constants.iter().map(|text| parse_assignment(&Source::new("--set", &**text)));
            let adjustments =
                Adjustments { constants: constants.collect::<Checked<_>>()?, ..options.adjustments(supplier(host)) };
            let (project, errors) = Project::open(root.clone(), loader, adjustments);
            return Ok((Self::Language(Box::new(project)), errors));
        };
        if !options.constants.is_empty() {
            let message = "a .POMDP file has no constants for `--set` to change";
            return Err(Diagnostic::error("unknown-name", message).into());
        }
        let mut imported = Box::new(read(root, options.for_reading())?);
        let name = Path::new(root.name()).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let warnings = std::mem::take(&mut imported.warnings);
        Ok((Self::Tables { name, imported, project: OnceLock::new() }, warnings))
    }
}

impl LoadOptions {
    pub(super) fn check(&self) -> Result<(), Diagnostic> {
        FRACTION.check("discount", self.discount)?;
        check_count("limit", self.limit)
    }

    /// Without the constants, which have to be parsed.
    fn adjustments(&self, supplier: Option<Arc<dyn Supplier>>) -> Adjustments {
        let &Self { discount, horizon, rewards, capacity, .. } = self;
        let (limit, externals) = (self.cut_off(), self.externals.clone());
        Adjustments { discount, limit, horizon, rewards, constants: Vec::new(), capacity, externals, supplier }
    }

    fn for_reading(&self) -> ReadOptions {
        ReadOptions { discount: self.discount, first_observation: self.first_observation, capacity: self.capacity }
    }

    fn overrides(&self, imported: &Imported) -> TaskOverrides {
        TaskOverrides { horizon: self.horizon.or(imported.horizon), rewards: self.rewards }
    }

    fn cut_off(&self) -> Option<Limit> {
        self.limit.map(|steps| Limit { steps, overt: false })
    }
}

impl Loaded {
    pub(super) fn project(&self) -> &Project {
        match &self.contents {
            Contents::Language(project) => project,
            Contents::Tables { name, imported, project } => project.get_or_init(|| {
                let model = Model::imported(name, imported, self.options.cut_off(), self.options.overrides(imported));
                Box::new(Project::of(model, self.options.adjustments(self.supplier.clone())))
            }),
        }
    }

    pub(super) fn is_language(&self) -> bool {
        matches!(self.contents, Contents::Language(_))
    }

    /// Whether a path leads to the file that was loaded, or to one that it uses.
    pub(super) fn has_read(&self, host: &Host<'_>, path: &Path) -> bool {
        let used = if let Contents::Language(project) = &self.contents { &project.library.modules[..] } else { &[] };
        let mut sources = used.iter().map(|module| &module.source).chain([&self.root]);
        sources.any(|source| host.files.is_same(Path::new(source.name()), path))
    }

    /// For a file that an operation is about to write.
    pub(super) fn check_output(&self, host: &Host<'_>, path: &Path) -> Result<(), Diagnostic> {
        let refusal = || Diagnostic::error("io", format!("this would overwrite its own input, {}", path.display()));
        if self.has_read(host, path) { Err(refusal()) } else { Ok(()) }
    }

    pub(super) fn recipe(&self, task: Option<&str>, run: &RunOptions) -> Recipe {
        Recipe::new(&self.root, &self.project().library, task, &self.options, run)
    }

    pub(super) fn reference(&self, task: Option<&str>) -> Checked<Option<Reference>> {
        if task.is_some() && !self.is_language() {
            let message = "a .POMDP file holds one model, so `--task` has nothing to pick";
            return Err(Diagnostic::error("unknown-name", message).into());
        }
        task.map(|task| reference("--task", task)).transpose()
    }

    /// The task that is named, or else the first.
    pub(super) fn pick(&self, task: Option<&str>, remarks: &mut Remarks) -> Checked<Reference> {
        if let Some(named) = self.reference(task)? {
            return Ok(named);
        }
        let first = self.project().first_task()?;
        match (self.project().library.tasks().count(), &first.name.text) {
            (0, _) => {}
            (1, name) => remarks.note(format!("using the file's task, `{name}`")),
            (_, name) => remarks.note(format!("using the file's first task, `{name}`; `--task` picks another")),
        }
        Ok(first)
    }

    pub(super) fn model(&self, task: Option<&str>, remarks: &mut Remarks) -> Checked<Arc<Model>> {
        self.project().model(&self.pick(task, remarks)?)
    }
}

impl Input {
    pub fn from_recipe(recipe: Recipe) -> Self {
        Self { task: recipe.task.clone(), origin: Origin::Recipe(Arc::new(recipe)) }
    }

    pub(super) fn model(&self, host: &Host<'_>, remarks: &mut Remarks) -> Checked<(Arc<Loaded>, Arc<Model>)> {
        let loaded = self.origin.load(host, remarks)?;
        loaded.model(self.task.as_deref(), remarks).map(|model| (loaded, model))
    }

    pub(super) fn tables(&self, host: &Host<'_>, remarks: &mut Remarks) -> Checked<Tables> {
        let (loaded, task) = (self.origin.load(host, remarks)?, self.task.as_deref());
        loaded.reference(task)?;
        let model = loaded.is_language().then(|| loaded.model(task, remarks)).transpose()?;
        Ok(Tables { loaded, model })
    }
}

impl Tables {
    pub fn of(loaded: Arc<Loaded>, model: Arc<Model>) -> Self {
        Self { loaded, model: Some(model) }
    }

    /// As `of`, but a file of tables keeps its own numbering.
    pub fn as_filed(loaded: &Arc<Loaded>, model: &Arc<Model>) -> Self {
        Self { loaded: loaded.clone(), model: loaded.is_language().then(|| model.clone()) }
    }

    /// The task's own horizon and rule for rewards, or those put in their place.
    pub fn clauses(&self) -> TaskOverrides {
        match (&self.model, &self.loaded.contents) {
            (Some(model), _) => TaskOverrides { horizon: model.interface.horizon, rewards: model.interface.rewards },
            (None, Contents::Tables { imported, .. }) => self.loaded.options.overrides(imported),
            (None, Contents::Language(_)) => unreachable!("a task in the language has a model"),
        }
    }

    /// As `get`, for writing.
    pub fn original(&self) -> Result<Original<'_>, Diagnostic> {
        let (title, pomdp) = self.get()?;
        Ok(Original { title, pomdp, model: self.model.as_deref(), horizon: self.clauses().horizon })
    }

    /// The task as something to act in, which a file of tables becomes only on demand.
    pub fn playable(&self) -> Checked<Arc<Model>> {
        self.model.clone().map_or_else(|| self.loaded.model(None, &mut Remarks::default()), Ok)
    }

    /// The task's name and its tables.
    pub fn get(&self) -> Result<(&str, &Pomdp), Diagnostic> {
        match (&self.model, &self.loaded.contents) {
            (Some(model), _) => Ok((&model.name, &model.exact()?.pomdp)),
            (None, Contents::Tables { name, imported, .. }) => Ok((name, &imported.pomdp)),
            (None, Contents::Language(_)) => unreachable!("a task in the language has a model"),
        }
    }
}

/// `option` is what messages give as the place of the text.
pub(super) fn reference(option: &str, text: &str) -> Checked<Reference> {
    parse_reference(&Source::new(option, text))
}

/// One that `--agent` gives.
pub(super) fn agent_reference(text: &str) -> Checked<Reference> {
    let is_path = text.contains(['.', '/']) && !text.contains('(');
    let advice = "this looks like a file: `evaluate POLICY FILE` measures one, and `play` and `simulate` take `--load`";
    reference("--agent", text)
        .map_err(|errors| errors.into_iter().map(|error| if is_path { error.help(advice) } else { error }).collect())
}
