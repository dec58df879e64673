//! `hidden-state run`.

use std::path::PathBuf;
use std::sync::Arc;

use super::execute::{Jobs, Shard, causes, complaints, every_run, execute, run_some};
use super::folder::Folder;
use super::input::{Input, first_task, reference};
use super::publish::publish;
use super::recipe::Recipe;
use super::scratch::Scratch;
use super::{Status, terminal, verdict};
use crate::compile::Limit;
use crate::diagnostic::{Checked, Diagnostic, counted};
use crate::experiment::{Archive, Outcome, Overrides, Plan, Project};
use crate::export::{report, results};
use crate::syntax::ast::{Experiment, Reference};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    jobs: Jobs,
    /// Keep each run in this folder, to resume from, and write tables, figures and a report there
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Make only the Kth of N shares of the runs, for `merge` to join
    #[arg(long, value_name = "K/N", requires = "out", conflicts_with = "json")]
    shard: Option<Shard>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The flags that decide what is run. Result folders store them.
#[derive(clap::Args, Clone, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub(super) struct Choices {
    /// Run only this experiment
    #[arg(long, value_name = "NAME")]
    pub experiment: Option<String>,
    /// An agent to run, such as 'nsm(k = 4)'; repeat it to compare several
    #[arg(long = "agent", value_name = "AGENT")]
    pub agents: Vec<String>,
    /// Train for this many steps
    #[arg(long, value_name = "N", value_parser = whole_number)]
    pub steps: Option<u64>,
    /// Run the seeds 0 to N - 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub seeds: Option<u64>,
    /// Cut episodes off after this many steps, in place of the task's own limit
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub limit: Option<u64>,
    /// Save every trained agent in the folder, for `evaluate` and `play`
    #[arg(long, requires = "out")]
    pub save_agents: bool,
}

/// As a file would have it: `5000`, `5_000` or `5e3`.
pub(super) fn whole_number(text: &str) -> Result<u64, &'static str> {
    let number = text
        .replace('_', "")
        .parse::<f64>()
        .ok()
        .filter(|number| (0.0..9e15).contains(number) && number.fract() == 0.0);
    number.map(|number| number as u64).ok_or("expected a whole number, such as 5000 or 1e6")
}

pub(super) fn limit(steps: Option<u64>) -> Option<Limit> {
    steps.map(|steps| Limit { steps, overt: false })
}

pub(super) fn run(Arguments { input, choices, jobs, out, shard, json }: &Arguments) -> Status {
    let root = input.read()?;
    let project = input.open_read(root.clone(), limit(choices.limit))?;
    let plans = choices.plans(&project, input.task()?)?;
    let Some(path) = out else {
        let outcomes = execute(&project, &plans, jobs, &(Arc::new(Scratch::default()) as _))?;
        return present(&outcomes, *json, None);
    };
    let recipe = Recipe::new(&root, &project, input, choices);
    let folder = Arc::new(Folder::claim(path, &recipe)?);
    let progress = || {
        let own =
            every_run(&plans).enumerate().filter(|(position, _)| shard.is_none_or(|shard| shard.holds(*position)));
        own.fold((0, 0), |(done, all), (_, (key, _))| (done + usize::from(folder.has(key)), all + 1))
    };
    let (done, all) = progress();
    (done < all).then(|| folder.check_release(&recipe.release)).transpose()?;
    if done > 0 {
        terminal::say(&format!("note: {} already holds {done} of {}", path.display(), counted(all, "run")));
    }
    let Some(shard) = shard else {
        return present(&execute(&project, &plans, jobs, &(folder.clone() as _))?, *json, Some(&folder));
    };
    folder.note_shard_count(shard.count)?;
    let campaigns = run_some(&project, &plans, jobs, &*folder, &|position| shard.holds(position))?;
    terminal::print(&format!(
        "Shard {}/{}: {} of {} finished\n",
        shard.number,
        shard.count,
        progress().0,
        counted(all, "run")
    ))?;
    verdict(campaigns.iter().flat_map(|(_, failures)| causes(failures)).collect())
}

pub(super) fn present(outcomes: &[Outcome], as_json: bool, folder: Option<&Folder>) -> Status {
    match as_json {
        true => terminal::print_with(|output| results::write(outcomes, output))?,
        false => terminal::print(&report::render(outcomes))?,
    }
    let unwritten = folder.and_then(|folder| publish(folder, outcomes).err());
    verdict(complaints(outcomes).into_iter().chain(unwritten).collect())
}

impl Choices {
    pub fn plans<'p>(&self, project: &'p Project, mut task: Option<Reference>) -> Checked<Vec<Plan<'p>>> {
        let agents = self.agents.iter().map(|agent| reference("--agent", agent)).collect::<Checked<_>>()?;
        let experiments = self.experiments(project)?;
        if experiments.iter().all(Option::is_none) && task.is_none() {
            task = Some(first_task(project)?);
        }
        plan_all(project, &experiments, &Overrides { task, agents, steps: self.steps, seeds: self.seeds })
    }

    /// `None` stands for a comparison that no experiment describes.
    fn experiments<'p>(&self, project: &'p Project) -> Result<Vec<Option<&'p Experiment>>, Diagnostic> {
        let Some(name) = &self.experiment else {
            let is_comparison = !self.agents.is_empty() || project.experiments().next().is_none();
            return Ok(if is_comparison { vec![None] } else { project.experiments().map(Some).collect() });
        };
        let found = project.experiments().find(|experiment| *experiment.name.text == **name).ok_or_else(|| {
            let error =
                Diagnostic::error("unknown-name", format!("{} has no experiment `{name}`", project.source().name()));
            error.offer(name, project.experiments().map(|experiment| &experiment.name.text))
        });
        Ok(vec![Some(found?)])
    }
}

/// Every experiment is checked before any runs.
pub(super) fn plan_all<'p>(
    project: &'p Project,
    experiments: &[Option<&'p Experiment>],
    overrides: &Overrides,
) -> Checked<Vec<Plan<'p>>> {
    let mut errors = Vec::new();
    let plans: Vec<_> = experiments
        .iter()
        .filter_map(|experiment| project.plan(*experiment, overrides).map_err(|found| errors.extend(found)).ok())
        .collect();
    if plans.len() == experiments.len() { Ok(plans) } else { Err(errors) }
}
