//! What the crate in `python/` is built on. It is no part of the supported API, and changes with that package.
//!
//! Each function calls `api` once. A result that Python shows as a dictionary crosses as the JSON of its format.

mod policies;
mod reply;
mod request;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use policies::{act, belief, belief_after, load_agent, question, states};
pub use reply::{Notice, Reply};
pub use request::{Request, with_limit};

pub use crate::agents::{External, LoopProgress};
use crate::api::{self, Execution, Host, ScaleCache};
pub use crate::api::{
    Acting, AdviseOptions, AnalyzeOptions, Caller, CallersAgent, CallersWorld, Columns, Environments, EvaluateOptions,
    Exception, ExportFormat, ExportOptions, Halt, Knowledge, LearnOptions, Lender, LoadOptions, LogOptions, LogSource,
    Logs, Observations, Player, Question, Raised, RunOptions, ScoringOptions, Setup, Signature, SimulateOptions,
    SolveOptions, Style, Task, Transition,
};
use crate::diagnostic::Diagnostic;
use crate::experiment::Limits;
pub use crate::formats::environment::Environment;
pub use crate::formats::matrices::Matrices;
use crate::formats::{json, results};
use crate::lint::Levels;
use crate::present::markup;
use crate::system;

/// One call from Python.
#[derive(Clone, Default)]
pub struct Call {
    /// Once this is set, training and planning stop early.
    pub cancelled: Arc<AtomicBool>,
    pub caller: Option<Arc<dyn Caller>>,
}

impl Call {
    pub fn task(&self, request: Request) -> Reply<Task> {
        self.on(request, api::task)
    }

    /// Takes the options of a run, if that is what the signature is for.
    pub fn signature(&self, request: Request, run: Option<&RunOptions>) -> Reply<Signature> {
        self.on(request, |host, input| api::signature(host, input, run)).without_warnings()
    }

    pub fn analyze(&self, request: Request, options: &AnalyzeOptions) -> Reply<String> {
        self.on(request, |host, input| api::analyze(host, input, options).map(json::document))
    }

    pub fn solve(&self, request: Request, options: &SolveOptions) -> Reply<String> {
        self.on(request, |host, input| api::solve(host, input, options).map(json::document))
    }

    pub fn score(&self, request: Request, mean_return: f64, effort: Option<f64>) -> Reply<String> {
        static SCALES: ScaleCache = ScaleCache::new();
        self.on(request, |host, input| {
            api::score(host, input, mean_return, effort, &SCALES).map(|scored| json::pretty(&scored))
        })
    }

    pub fn matrices(&self, request: Request) -> Reply<Matrices> {
        self.on(request, api::matrices)
    }

    pub fn convert(&self, request: Request, out: &Path) -> Reply<()> {
        self.on(request, |host, input| api::convert(host, input, out))
    }

    pub fn estimate(&self, request: Request, logs: &Logs, free: &[String]) -> Reply<String> {
        self.on(request, |host, input| api::estimate(host, input, logs, free).map(json::document))
    }

    /// Gives the JSON, and the text of the task.
    pub fn learn(&self, logs: &Logs, options: &LearnOptions) -> Reply<(String, String)> {
        self.hosted(|host| api::learn(host, logs, options)).map(|(found, text)| (json::document(found), text)).into()
    }

    /// The levels are the rules to allow, to warn of and to deny.
    pub fn lint(&self, requests: Vec<Request>, [allow, warn, deny]: [Vec<String>; 3]) -> Reply<String> {
        let origins =
            requests.into_iter().map(|request| Ok(request.input()?.origin)).collect::<Result<Vec<_>, Diagnostic>>();
        let found = origins
            .and_then(|origins| self.hosted(|host| api::lint_files(host, &origins, &Levels { allow, warn, deny })));
        found.map(|found| json::diagnostics(&found)).into()
    }

    /// Gives the JSON, and the tables in Markdown, LaTeX and HTML. The two switches are `runs_only` and `keeps_failures`.
    pub fn run(
        &self,
        request: Request,
        options: &RunOptions,
        jobs: Option<NonZeroUsize>,
        out: Option<PathBuf>,
        [runs_only, keeps_failures]: [bool; 2],
    ) -> Reply<[String; 4]> {
        self.on(request, |host, input| {
            let reply = api::run(host, input, options, &Execution { jobs, out, runs_only, keeps_failures });
            reply.and_then(|api::Ran { outcomes, .. }| {
                let mut text = Vec::new();
                results::write(&outcomes, &mut text)
                    .map_err(|error| Diagnostic::error("io", format!("cannot give the results: {error}")))?;
                let json = String::from_utf8(text).expect("JSON is UTF-8");
                Ok([json, markup::markdown(&outcomes), markup::latex(&outcomes), markup::html(&outcomes)])
            })
        })
    }

    /// Gives the agent's file.
    pub fn train(&self, request: Request, agent: &str, steps: u64, seed: u64) -> Reply<String> {
        self.on(request, |host, input| api::train(host, input, agent, steps, seed))
    }

    pub fn export(&self, folder: &Path, options: &ExportOptions) -> Reply<Vec<PathBuf>> {
        self.hosted(|host| api::export(host, folder, options)).into()
    }

    /// Opens the folder, and gives the recipe and the turns of the runs that the folder lacks.
    pub fn unfinished(&self, request: Request, options: &RunOptions, folder: &Path) -> Reply<(String, Vec<usize>)> {
        self.on(request, |host, input| api::unfinished(host, input, options, folder)).without_warnings()
    }

    pub fn run_turns(
        &self,
        request: Request,
        options: &RunOptions,
        jobs: Option<NonZeroUsize>,
        folder: &Path,
        turns: &[usize],
    ) -> Reply<()> {
        self.on(request, |host, input| api::run_turns(host, input, options, jobs, folder, turns)).without_warnings()
    }

    fn on<T>(&self, request: Request, operation: impl FnOnce(&Host<'_>, &api::Input) -> api::Reply<T>) -> Reply<T> {
        match request.input() {
            Ok(input) => self.hosted(|host| operation(host, &input)).into(),
            Err(error) => Err(error).into(),
        }
    }

    fn hosted<T>(&self, operation: impl FnOnce(&Host<'_>) -> T) -> T {
        operation(&Host {
            is_cancelled: &|| self.cancelled.load(Ordering::Relaxed),
            caller: self.caller.clone(),
            ..system::host()
        })
    }
}

/// The bundled files, as JSON.
pub fn catalogue() -> String {
    json::document(api::catalogue())
}

/// All that an agent is told of a task, and the layout of any picture, as JSON.
pub fn interface(Task { model, .. }: &Task) -> String {
    let mut interface = json::interface(&model.name, &model.interface, Limits::of(model).longest());
    interface["picture"] = model.outline.picture.as_ref().map(|picture| &*picture.layout).into();
    interface["has_picture"] = model.drawn().is_some().into();
    interface.to_string()
}
