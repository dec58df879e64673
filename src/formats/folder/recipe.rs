//! All that decides a command's results: its files and its flags. A result folder stores this as `recipe.json`.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::command::{Argument, Command, flags};
use super::{LoadOptions, RunOptions};
use crate::agents::External;
use crate::compile::{Library, Loader};
use crate::diagnostic::Source;
use crate::formats::{RELEASE, json};
use crate::interface::Rewards;

/// Of result folders: the newest that this release reads. It adds `numbers`, and a folder without those is written as 1.
const FORMAT: u32 = 2;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recipe {
    format: u32,
    pub release: String,
    pub task: Option<String>,
    reading: LoadOptions,
    choices: Choices,
    /// The user's own comes first. The standard library is left out.
    files: Vec<File>,
    /// The number in the names of each result's files, where that is not its position.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    numbers: Vec<usize>,
    /// Whether runs were added to those that the folder was made for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_extended: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Choices {
    #[serde(flatten)]
    run: RunOptions,
    limit: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
struct File {
    name: String,
    text: String,
    /// The name of the file that each `use "path"` found.
    uses: IndexMap<String, String>,
}

impl Recipe {
    /// An error says why the text cannot be used.
    pub fn read(text: &str) -> Result<Self, String> {
        json::read(text, FORMAT)
    }

    pub fn write(&self) -> String {
        json::pretty(self)
    }

    pub fn new(root: &Source, library: &Library, task: Option<&str>, load: &LoadOptions, run: &RunOptions) -> Self {
        let uses = |module| {
            library
                .paths_used(module)
                .map(|(path, used)| (path.to_string(), library.modules[used].source.name().to_owned()))
        };
        let used: Vec<_> = (0..library.modules.len()).flat_map(uses).map(|(_, name)| name).collect();
        let files = library.modules.iter().enumerate().filter_map(|(position, module)| {
            let source = if position == 0 { root } else { &module.source };
            let (name, text) = (source.name().to_owned(), source.text().to_owned());
            (position == 0 || used.contains(&name)).then(|| File { name, text, uses: uses(position).collect() })
        });
        Self {
            format: 1,
            release: RELEASE.to_owned(),
            task: task.map(str::to_owned),
            reading: load.clone(),
            choices: Choices { run: run.clone(), limit: load.limit },
            files: files.collect(),
            numbers: Vec::new(),
            is_extended: false,
        }
    }

    pub fn numbered(&self, mut numbers: Vec<usize>, is_extended: bool) -> Self {
        if numbers.iter().copied().eq(0..numbers.len()) {
            numbers.clear();
        }
        Self { format: if numbers.is_empty() { 1 } else { FORMAT }, numbers, is_extended, ..self.clone() }
    }

    pub fn number(&self, result: usize) -> usize {
        self.numbers.get(result).copied().unwrap_or(result)
    }

    /// Whether the two would read the same tasks from the same files, and keep the same of each run.
    pub fn reads_as(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|recipe| {
            let reading = LoadOptions { externals: Vec::new(), ..recipe.reading.clone() };
            (json::pretty(&reading), recipe.choices.limit, recipe.choices.run.save_agents)
        });
        ours == theirs
    }

    /// What sets this one apart from another. The names of files do not, since they depend on where a command is run.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let changed = self.files.iter().zip(&other.files).find(|(ours, theirs)| ours.text != theirs.text);
        if let Some((ours, theirs)) = changed {
            let line = 1 + ours.text.lines().zip(theirs.text.lines()).take_while(|(one, other)| one == other).count();
            return Some(format!("a source that differs from {} at line {line}", ours.name));
        }
        match other.flags() {
            flags if self.flags() != flags && flags.is_empty() => Some("no flags".to_owned()),
            flags if self.flags() != flags => Some(format!("the flags `{flags}`")),
            _ if self.reading.environment != other.reading.environment => Some("another environment".to_owned()),
            _ => (self.reading.externals != other.reading.externals)
                .then(|| "other code or curves for its agents".to_owned()),
        }
    }

    /// The one that gives these results, in a folder named for the file.
    pub fn command(&self) -> Command {
        let stem = Path::new(self.file()).file_stem().unwrap_or_default().to_string_lossy();
        let out = ("out", Argument::Text(format!("{}-results", stem.trim_start_matches(['-', '.']))));
        let arguments = Vec::from_iter(self.arguments().into_iter().chain([out]));
        match self.reading.environment.is_some() || self.reading.externals.iter().any(External::is_python) {
            true => Command::in_python(self.file(), &self.reading, &arguments),
            false => Command::in_shell("run", self.file(), &arguments),
        }
    }

    /// Another command, on the same task. Its `own` arguments follow those that say how to read the file.
    pub fn command_for(&self, verb: &str, own: impl IntoIterator<Item = (&'static str, Argument)>) -> Command {
        Command::in_shell(verb, self.file(), &Vec::from_iter(self.arguments().into_iter().chain(own)))
    }

    /// The name and the text of each file.
    pub fn sources(&self) -> Vec<(&str, &str)> {
        self.files.iter().map(|file| (&*file.name, &*file.text)).collect()
    }

    pub fn file(&self) -> &str {
        self.files.first().map_or("", |file| &file.name)
    }

    /// The user's file, and what finds those that it uses among the stored ones.
    pub fn stored_files(&self) -> (Arc<Source>, Box<Loader<'_>>) {
        let sources: IndexMap<&str, (&File, Arc<Source>)> =
            self.files.iter().map(|file| (&*file.name, (file, Source::new(&file.name, &*file.text)))).collect();
        let root = sources.first().map_or_else(|| Source::new("", ""), |(_, (_, source))| source.clone());
        let loader = move |importer: &Source, path: &str| {
            let found = || Some(sources.get(&**sources.get(importer.name())?.0.uses.get(path)?)?.1.clone());
            found().ok_or(format!("the recipe lacks {path}"))
        };
        (root, Box::new(loader))
    }

    pub fn load_options(&self) -> LoadOptions {
        LoadOptions { limit: self.choices.limit, ..self.reading.clone() }
    }

    pub fn run_options(&self) -> &RunOptions {
        &self.choices.run
    }

    fn flags(&self) -> String {
        flags(&self.arguments())
    }

    fn arguments(&self) -> Vec<(&'static str, Argument)> {
        let LoadOptions { discount, horizon, rewards, first_observation, constants, capacity, limit, .. } =
            &self.load_options();
        let RunOptions { experiment, agents, steps, seeds, save_agents, curves, scoring } = self.run_options();
        let arguments = [
            ("task", Argument::text(self.task.as_ref())),
            ("discount", Argument::number(*discount)),
            ("horizon", Argument::number(*horizon)),
            ("rewards", Argument::text(rewards.map(Rewards::word))),
            ("set", Argument::Each(constants.clone())),
            ("experiment", Argument::text(experiment.as_ref())),
            ("agent", Argument::Each(agents.clone())),
            ("curves", Argument::Each(curves.iter().map(|path| path.display().to_string()).collect())),
            ("steps", Argument::number(*steps)),
            ("seeds", Argument::number(*seeds)),
            ("limit", Argument::number(*limit)),
            ("planning-effort", Argument::number(scoring.planning_effort)),
            ("evaluation-exploration", Argument::number(scoring.evaluation_exploration)),
        ];
        let limits = capacity.changes().map(|(quota, most)| (quota.info().flag, Argument::number(Some(most))));
        let switches = [
            ("first-observation", Argument::Switch(*first_observation)),
            ("control-variates", Argument::Switch(scoring.control_variates)),
            ("save-agents", Argument::Switch(*save_agents)),
        ];
        arguments.into_iter().chain(limits).chain(switches).collect()
    }
}
