//! A result folder: its recipe, a file for each finished run, and any saved agents.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files;
use super::recipe::{FORMAT, Recipe};
use crate::diagnostic::Diagnostic;
use crate::experiment::{Archive, Run, RunKey, Trained};
use crate::export::{csv, json, learned, saved};

const RECIPE: &str = "recipe.json";
pub(super) const RESULTS: &str = "results.json";
pub(super) const REPORT: &str = "report.html";
pub(super) const FIGURES: &str = "figures";
/// How the names of what each result learned begin.
pub(super) const LEARNED: &str = "learned-";
const SHARDS: &str = "shards.txt";
const RUNS: &str = "runs";
const AGENTS: &str = "agents";

const EPISODES_RECORDED: usize = 3;
const STEPS_RECORDED: usize = 150;

pub(super) struct Folder {
    pub path: PathBuf,
    pub recipe: Recipe,
}

/// Whether a run may write to this name. Some file systems ignore the case of letters.
fn is_ours(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_numbered =
        |rest: &str| matches!(rest.split_once('.'), Some((n, "dot" | "task")) if n.parse::<usize>().is_ok());
    let mut fixed =
        [RESULTS, REPORT, FIGURES, SHARDS, RUNS, AGENTS].into_iter().chain(csv::FILES.map(|(name, _)| name));
    fixed.any(|fixed| fixed == name) || name.strip_prefix(LEARNED).is_some_and(is_numbered)
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let place = path.join(RECIPE);
        let recipe = json::read(files::read(&place)?.text(), FORMAT)
            .map_err(|cause| Diagnostic::error("results", format!("cannot use {}: {cause}", place.display())))?;
        Ok(Self { path: path.to_owned(), recipe })
    }

    /// Opens the folder for these results, unless it holds any others.
    pub fn claim(path: &Path, recipe: &Recipe) -> Result<Self, Diagnostic> {
        let refusal = |what: String| {
            Diagnostic::error("results", format!("{} holds {what}", path.display()))
                .help("nothing in it has been changed; choose another folder, or move this one away")
        };
        if !path.join(RECIPE).exists() {
            let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
            let ours = entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| is_ours(name));
            // Another shard may have claimed the folder since the first look.
            if let Some(name) = ours.min().filter(|_| !path.join(RECIPE).exists()) {
                return Err(refusal(format!("`{name}`, but no {RECIPE} to say where it came from")));
            }
            files::create_folder(path)?;
            files::write_new(&path.join(RECIPE), &json::pretty(recipe))?;
        }
        let folder = Self::open(path)?;
        if let Some(difference) = recipe.difference(&folder.recipe) {
            return Err(refusal(format!("results of {difference}")));
        }
        files::create_folder(&path.join(RUNS))?;
        Ok(folder)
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
        files::write(&self.path.join(SHARDS), &format!("{count}\n"))
    }

    pub fn shard_count(&self) -> Option<usize> {
        files::read(&self.path.join(SHARDS)).ok()?.text().trim().parse().ok().filter(|count| *count > 0)
    }

    /// Copies a run from another folder with the same recipe.
    pub fn adopt(&self, other: &Self, key: RunKey, agent: &str) -> Result<(), Diagnostic> {
        let run = other.fetch(key)?;
        if self.recipe.choices.save_agents {
            self.keep_agent(key, agent, files::read(&other.agent_path(key, agent))?.text())?;
        }
        self.keep_run(key, &run)
    }

    /// Removes what a process that was killed had half written.
    pub fn remove_drafts(&self) {
        [".", RUNS, AGENTS, FIGURES].into_iter().for_each(|inner| files::remove_drafts(&self.path.join(inner)));
    }

    fn run_path(&self, RunKey { result, seed }: RunKey) -> PathBuf {
        self.path.join(RUNS).join(format!("{result}-seed{seed}.json"))
    }

    fn agent_path(&self, RunKey { result, seed }: RunKey, agent: &str) -> PathBuf {
        self.path.join(AGENTS).join(format!("{result}-{agent}-seed{seed}.agent"))
    }

    fn keep_run(&self, key: RunKey, run: &Run) -> Result<(), Diagnostic> {
        files::write_with(&self.run_path(key), |output| Ok(serde_json::to_writer(output, run)?))
    }

    fn keep_agent(&self, key: RunKey, agent: &str, text: &str) -> Result<(), Diagnostic> {
        files::create_folder(&self.path.join(AGENTS))?;
        files::write(&self.agent_path(key, agent), text)
    }
}

impl Archive for Folder {
    /// A cut in power can leave a file with its name and nothing in it.
    fn has(&self, key: RunKey) -> bool {
        self.run_path(key).metadata().is_ok_and(|file| file.len() > 0)
    }

    fn fetch(&self, key: RunKey) -> Result<Arc<Run>, Diagnostic> {
        let path = self.run_path(key);
        let run = std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice::<Run>(&bytes)?));
        let run = run.map_err(|error| error.to_string()).and_then(|run| match run.seed == key.seed && run.is_whole() {
            true => Ok(Arc::new(run)),
            false => Err("it is not the run that its name says".to_owned()),
        });
        run.map_err(|cause| {
            Diagnostic::error("results", format!("cannot use {}: {cause}", path.display()))
                .help("delete it, and the command that made it will make it again")
        })
    }

    /// The run's own file comes last, as it marks the run as finished.
    fn keep(&self, key: RunKey, mut run: Run, mut trained: Trained<'_>) -> Result<(), Diagnostic> {
        let case = trained.case;
        if self.recipe.choices.save_agents {
            self.keep_agent(key, &case.agent.name.text, &saved::write(&trained, &run))?;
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
}
