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

pub use policies::{act, belief, belief_after, question, states};
pub use reply::{Notice, Reply};
pub use request::{Request, with_limit};

use crate::api::{self, Execution, Host, ScaleCache};
pub use crate::api::{
    Acting, AdviseOptions, AnalyzeOptions, Columns, Environments, EvaluateOptions, Halt, Knowledge, LoadOptions,
    Observations, Player, Question, RunOptions, ScoringOptions, Signature, SimulateOptions, SolveOptions, Task,
    Transition,
};
use crate::diagnostic::Diagnostic;
pub use crate::formats::matrices::Matrices;
use crate::formats::{json, results};
use crate::lint::Levels;
use crate::system;

/// One call from Python.
#[derive(Clone, Default)]
pub struct Call {
    /// Once this is set, training and planning stop early.
    pub cancelled: Arc<AtomicBool>,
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

    /// The levels are the rules to allow, to warn of and to deny.
    pub fn lint(&self, requests: Vec<Request>, [allow, warn, deny]: [Vec<String>; 3]) -> Reply<String> {
        let origins =
            requests.into_iter().map(|request| Ok(request.input()?.origin)).collect::<Result<Vec<_>, Diagnostic>>();
        let found = origins
            .and_then(|origins| self.hosted(|host| api::lint_files(host, &origins, &Levels { allow, warn, deny })));
        found.map(|found| json::diagnostics(&found)).into()
    }

    /// With `runs_only`, the folder gets no tables, figures or report.
    pub fn run(
        &self,
        request: Request,
        options: &RunOptions,
        jobs: Option<NonZeroUsize>,
        out: Option<PathBuf>,
        runs_only: bool,
    ) -> Reply<String> {
        self.on(request, |host, input| {
            let reply = api::run(host, input, options, &Execution { jobs, out, runs_only });
            reply.and_then(|ran| {
                let mut text = Vec::new();
                results::write(&ran.outcomes, &mut text)
                    .map_err(|error| Diagnostic::error("io", format!("cannot give the results: {error}")))?;
                Ok(String::from_utf8(text).expect("JSON is UTF-8"))
            })
        })
    }

    /// Claims the folder, and gives the recipe and the positions of the runs that the folder lacks.
    pub fn unfinished(&self, request: Request, options: &RunOptions, folder: &Path) -> Reply<(String, Vec<usize>)> {
        self.on(request, |host, input| api::unfinished(host, input, options, folder)).without_warnings()
    }

    pub fn run_positions(
        &self,
        request: Request,
        options: &RunOptions,
        jobs: Option<NonZeroUsize>,
        folder: &Path,
        positions: &[usize],
    ) -> Reply<()> {
        self.on(request, |host, input| api::run_positions(host, input, options, jobs, folder, positions))
            .without_warnings()
    }

    fn on<T>(&self, request: Request, operation: impl FnOnce(&Host<'_>, &api::Input) -> api::Reply<T>) -> Reply<T> {
        match request.input() {
            Ok(input) => self.hosted(|host| operation(host, &input)).into(),
            Err(error) => Err(error).into(),
        }
    }

    fn hosted<T>(&self, operation: impl FnOnce(&Host<'_>) -> T) -> T {
        operation(&Host { is_cancelled: &|| self.cancelled.load(Ordering::Relaxed), ..system::host() })
    }
}

/// The bundled files, as JSON.
pub fn catalogue() -> String {
    json::document(api::catalogue())
}

/// All that an agent is told of a task, as JSON.
pub fn interface(task: &Task) -> String {
    json::interface(&task.model.name, &task.model.interface)
}
