//! A user's file, checked, with each task that is asked for built once.

use std::cell::RefCell;
use std::sync::Arc;

use indexmap::IndexMap;

use super::plan::{Overrides, Plan, check_agent};
use crate::compile::{Evaluator, Library, Loader, TaskCall, check_definitions, compile};
use crate::diagnostic::{Checked, Diagnostic, Source, Span};
use crate::model::Model;
use crate::syntax::ast::{self, Item, Reference};

pub(crate) struct Project {
    pub library: Library,
    /// By the place of the task's name, and its arguments.
    models: RefCell<IndexMap<(Span, String), Checked<Arc<Model>>>>,
}

impl Project {
    /// Gives every error that shows without running a task. Only where there is none may anything run.
    pub fn open(source: Arc<Source>, loader: &mut Loader<'_>) -> (Self, Vec<Diagnostic>) {
        let (library, mut errors) = Library::load(source, loader);
        errors.extend(check_definitions(&library));
        let project = Self { library, models: RefCell::default() };
        let mut evaluator = Evaluator::new(&project.library, None);
        for agent in project.agents() {
            check_agent(&project.library, &agent.algorithm, Some(&agent.name), &[], &mut evaluator);
        }
        errors.extend(evaluator.into_errors());
        (project, errors)
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.library.root().source
    }

    pub fn agents(&self) -> impl Iterator<Item = &ast::Agent> {
        self.library
            .root()
            .file
            .items
            .iter()
            .filter_map(|item| if let Item::Agent(agent) = item { Some(agent) } else { None })
    }

    pub fn experiments(&self) -> impl Iterator<Item = &ast::Experiment> {
        let items = self.library.root().file.items.iter();
        items.filter_map(|item| if let Item::Experiment(experiment) = item { Some(experiment) } else { None })
    }

    /// The file's tasks that can run as they stand: those that are not merely a base for others.
    pub fn runnable_tasks(&self) -> impl Iterator<Item = Reference> {
        let is_base = |task: &ast::Task| {
            self.library.tasks().flat_map(|other| &other.base).any(|base| base.name.text == task.name.text)
        };
        let runnable = self.library.tasks().filter(move |task| {
            let reference = Reference::from(&task.name);
            let errors = self.call(&reference).and_then(|call| compile(&self.library, &call)).err().unwrap_or_default();
            let needs_arguments =
                errors.iter().any(|error| error.code == "missing-argument" && error.span() == Some(&task.name.span));
            !(needs_arguments || is_base(task) && errors.iter().any(|error| error.code == "incomplete-task"))
        });
        runnable.map(|task| Reference::from(&task.name))
    }

    /// What a command takes when no task is named.
    pub fn first_task(&self) -> Result<Reference, Diagnostic> {
        let first = self
            .runnable_tasks()
            .next()
            .or_else(|| self.library.tasks().next().map(|task| Reference::from(&task.name)));
        let of_experiment = || {
            let mut clauses = self.experiments().flat_map(|experiment| &experiment.clauses);
            clauses.find_map(|clause| {
                if let ast::ClauseKind::Tasks(tasks) = &clause.kind { tasks.first().cloned() } else { None }
            })
        };
        first.or_else(of_experiment).ok_or_else(|| {
            Diagnostic::error("no-task", format!("{} defines no task", self.source().name()))
                .help("add one, or name one that it uses with `--task`")
        })
    }

    fn call(&self, reference: &Reference) -> Checked<TaskCall<'_>> {
        let mut evaluator = Evaluator::new(&self.library, None);
        let call = evaluator.task(reference);
        let errors = evaluator.into_errors();
        call.filter(|_| errors.is_empty()).ok_or(errors)
    }

    pub fn model(&self, reference: &Reference) -> Checked<Arc<Model>> {
        self.build(&self.call(reference)?)
    }

    pub(super) fn build(&self, call: &TaskCall<'_>) -> Checked<Arc<Model>> {
        let written = |shorten: bool| {
            let arguments = call.arguments.iter().map(|given| {
                let value = Some(given.value.to_string())
                    .filter(|value| !shorten || value.len() <= 40)
                    .unwrap_or_else(|| given.span.one_line());
                let value = if shorten && value.len() > 40 { "…".to_owned() } else { value };
                given.name.as_ref().map_or(value.clone(), |name| format!("{} = {value}", name.text))
            });
            let (name, arguments) = (&call.name().text, arguments.collect::<Vec<_>>().join(", "));
            if arguments.is_empty() { name.to_string() } else { format!("{name}({arguments})") }
        };
        let build = || Model::build(written(true), compile(&self.library, call)?).map(Arc::new);
        self.models.borrow_mut().entry((call.name().span.clone(), written(false))).or_insert_with(build).clone()
    }

    /// Builds every task and plans every experiment that can be, and adds the errors that this brings out.
    pub fn check_all(&self, errors: &mut Vec<Diagnostic>) -> Vec<Plan<'_>> {
        // With lines left out, a task is not the one that was written.
        if errors.iter().any(|error| matches!(error.code, "syntax" | "import")) {
            return Vec::new();
        }
        let built: Vec<_> = self.runnable_tasks().map(|task| self.model(&task).map(drop)).collect();
        errors.extend(built.into_iter().filter_map(Result::err).flatten());
        let plans = self.experiments().map(|experiment| self.plan(Some(experiment), &Overrides::default()));
        plans.filter_map(|plan| plan.map_err(|found| errors.extend(found)).ok()).collect()
    }

    /// Whether a model's task is defined in the user's own file.
    pub fn owns(&self, model: &Model) -> bool {
        Arc::ptr_eq(model.outline.name.span.source(), self.source())
    }

    /// Every model built so far.
    pub fn models(&self) -> Vec<Arc<Model>> {
        self.models.borrow().values().flatten().cloned().collect()
    }

    /// With no experiment, a short comparison of the file's agents, or of the usual ones.
    pub fn plan<'a>(&'a self, experiment: Option<&'a ast::Experiment>, overrides: &Overrides) -> Checked<Plan<'a>> {
        Plan::new(self, experiment, overrides)
    }
}
