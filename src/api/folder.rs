//! Keeps finished runs in a result folder, among the host's files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{Files, Writing};
use super::host::Host;
use super::misplaced::{Kind, redirected};
use crate::diagnostic::Diagnostic;
use crate::experiment::{Archive, Case, Run, RunKey, Trained};
use crate::formats::folder::{
    AGENTS, RECIPE, Recipe, SHARDS, agent_path, failure_path, read_failure, read_run, run_path, write_failure,
    write_run,
};
use crate::formats::saved;
use crate::present::learned;

const EPISODES_RECORDED: usize = 3;
const STEPS_RECORDED: usize = 150;

pub(super) struct Folder {
    pub path: PathBuf,
    pub recipe: Arc<Recipe>,
    /// Whether a run that has failed is left at that. Otherwise it is tried again.
    pub keeps_failures: bool,
    files: Arc<dyn Files>,
}

impl Folder {
    pub fn open(host: &Host<'_>, path: &Path) -> Result<Self, Diagnostic> {
        let place = path.join(RECIPE);
        let stored = host.files.read(&place).map_err(|error| redirected(host, path, Kind::Results, error))?;
        let recipe = Recipe::read(stored.text())
            .map_err(|cause| Diagnostic::error("results", format!("cannot use {}: {cause}", place.display())))?;
        Ok(Self { path: path.to_owned(), recipe: Arc::new(recipe), keeps_failures: false, files: host.files.clone() })
    }

    /// Another release may learn differently, so its runs are read but not added to.
    pub fn check_release(&self, release: &str) -> Result<(), Diagnostic> {
        let message = format!(
            "{} was begun by release {}, and runs from {release} cannot join it",
            self.path.display(),
            self.recipe.release
        );
        if self.recipe.release == release { Ok(()) } else { Err(Diagnostic::error("results", message)) }
    }

    /// So that `merge` can say which shard a missing run belongs to.
    pub fn note_shard_count(&self, count: usize) -> Result<(), Diagnostic> {
        self.files.write(&self.path.join(SHARDS), &format!("{count}\n"))
    }

    pub fn shard_count(&self) -> Option<usize> {
        self.files.read(&self.path.join(SHARDS)).ok()?.text().trim().parse().ok().filter(|count| *count > 0)
    }

    /// Whether it holds the run, but its saved agent is missing or damaged.
    pub fn lacks_agent(&self, key: RunKey, case: &Case) -> bool {
        let agent = || self.files.read(&self.place(key, |key| agent_path(key, &case.agent.name.text)));
        self.saves_agent_of(case) && self.has(key) && !agent().is_ok_and(|agent| saved::read(agent.text()).is_ok())
    }

    /// Has a run made again.
    pub fn forget(&self, key: RunKey) {
        self.files.remove(&self.place(key, run_path));
    }

    /// Whether it holds the run, or the reason why that failed.
    pub fn has_tried(&self, key: RunKey) -> bool {
        self.has(key) || self.cause(key).is_some()
    }

    /// Copies one that another folder with the same recipe has tried.
    pub fn adopt(&self, other: &Self, key: RunKey, case: &Case) -> Result<(), Diagnostic> {
        if let Some(cause) = other.cause(key).filter(|_| !other.has(key)) {
            return if self.has(key) { Ok(()) } else { self.keep_failure(key, &cause) };
        }
        let (run, agent) = (other.fetch(key)?, &case.agent.name.text);
        if self.saves_agent_of(case) {
            self.keep_agent(key, agent, self.files.read(&other.place(key, |key| agent_path(key, agent)))?.text())?;
        }
        self.keep_run(key, &run)
    }

    fn place(&self, key: RunKey, name: impl Fn(RunKey) -> PathBuf) -> PathBuf {
        self.path.join(name(RunKey { result: self.recipe.number(key.result), ..key }))
    }

    fn cause(&self, key: RunKey) -> Option<Diagnostic> {
        read_failure(self.files.read(&self.place(key, failure_path)).ok()?.text())
    }

    fn saves_agent_of(&self, case: &Case) -> bool {
        self.recipe.run_options().save_agents && case.algorithm.can_be_saved()
    }

    fn keep_run(&self, key: RunKey, run: &Run) -> Result<(), Diagnostic> {
        self.files.remove(&self.place(key, failure_path));
        self.files.write_with(&self.place(key, run_path), Writing::Replace, &|output| write_run(run, output))
    }

    fn keep_agent(&self, key: RunKey, agent: &str, text: &str) -> Result<(), Diagnostic> {
        self.files.create_folder(&self.path.join(AGENTS))?;
        self.files.write(&self.place(key, |key| agent_path(key, agent)), text)
    }
}

impl Archive for Folder {
    /// A cut in power can leave a file with its name and nothing in it.
    fn has(&self, key: RunKey) -> bool {
        self.files.size(&self.place(key, run_path)).is_some_and(|size| size > 0)
    }

    fn fetch(&self, key: RunKey) -> Result<Arc<Run>, Diagnostic> {
        let path = self.place(key, run_path);
        let run = self.files.bytes(&path).map_err(|error| error.to_string());
        let run = run.and_then(|bytes| read_run(&bytes, key)).map(Arc::new);
        run.map_err(|cause| {
            Diagnostic::error("results", format!("cannot use {}: {cause}", path.display()))
                .help("delete it, and the command that made it will make it again")
        })
    }

    /// The run's own file comes last, as it marks the run as finished.
    fn keep(&self, key: RunKey, mut run: Run, trained: Option<Trained<'_>>) -> Result<(), Diagnostic> {
        let Some(mut trained) = trained else { return self.keep_run(key, &run) };
        let case = trained.case;
        if self.saves_agent_of(case) {
            self.keep_agent(key, &case.agent.name.text, &saved::write(&trained, key.seed, run.last().trained.steps))?;
        }
        if trained.is_first_seed {
            run.details.diagram = learned::diagram(&trained).and_then(Result::ok);
            run.details.task = learned::task(&trained);
            // A fault that only a recording meets is no reason to lose the run.
            let episodes = trained.trained_agent.record(&case.tests[0], key.seed, EPISODES_RECORDED, STEPS_RECORDED);
            run.details.episodes = episodes.unwrap_or_default();
        }
        self.keep_run(key, &run)
    }

    fn keep_failure(&self, key: RunKey, cause: &Diagnostic) -> Result<(), Diagnostic> {
        self.files.write(&self.place(key, failure_path), &write_failure(cause))
    }

    fn failure(&self, key: RunKey) -> Option<Diagnostic> {
        self.keeps_failures.then(|| self.cause(key))?
    }
}
