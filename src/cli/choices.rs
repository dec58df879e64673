//! Which of a file's experiments to run, and with what changes.

use super::flags::whole_number;
use super::input::{first_task, reference};
use crate::diagnostic::{Checked, Diagnostic};
use crate::experiment::{Design, Overrides, Project};
use crate::syntax::ast::{Experiment, Reference};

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

impl Choices {
    pub fn plans<'p>(&self, project: &'p Project, mut task: Option<Reference>) -> Checked<Vec<Design<'p>>> {
        let agents = self.agents.iter().map(|agent| reference("--agent", agent)).collect::<Checked<_>>()?;
        let experiments = self.experiments(project)?;
        if experiments.iter().all(Option::is_none) && task.is_none() {
            task = Some(first_task(project)?);
        }
        plan_all(
            project,
            &experiments,
            &Overrides { task, agents, steps: self.steps, seeds: self.seeds, hosted: Vec::new() },
        )
    }

    /// `None` stands for a comparison that no experiment describes.
    pub fn experiments<'p>(&self, project: &'p Project) -> Result<Vec<Option<&'p Experiment>>, Diagnostic> {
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
) -> Checked<Vec<Design<'p>>> {
    let mut errors = Vec::new();
    let plans: Vec<_> = experiments
        .iter()
        .filter_map(|experiment| project.design(*experiment, overrides).map_err(|found| errors.extend(found)).ok())
        .collect();
    if plans.len() == experiments.len() { Ok(plans) } else { Err(errors) }
}
