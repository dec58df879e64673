//! Which of a project's experiments to run, and with what changes.

use super::load::{Loaded, reference};
use super::ranges::check_count;
use super::reply::Remarks;
use super::{RunOptions, ScoringOptions};
use crate::diagnostic::{Checked, Diagnostic};
use crate::experiment::{Design, Overrides, Project, ScheduleOverrides};
use crate::syntax::ast::Experiment;

pub(super) fn designs<'p>(
    loaded: &'p Loaded,
    task: Option<&str>,
    options: &RunOptions,
    remarks: &mut Remarks,
) -> Checked<Vec<Design<'p>>> {
    let &RunOptions { steps, seeds, scoring, .. } = options;
    scoring.check()?;
    let ScoringOptions { planning_effort, control_variates, evaluation_exploration: exploration } = scoring;
    let schedule = ScheduleOverrides { steps, exploration, control_variates, planning_effort };
    check_count("seeds", seeds)?;
    let named = loaded.reference(task)?;
    let agents = options.agents.iter().map(|agent| reference("--agent", agent)).collect::<Checked<_>>()?;
    let experiments = experiments(loaded.project(), options)?;
    let task = if experiments.iter().all(Option::is_none) { Some(loaded.pick(task, remarks)?) } else { named };
    design_all(loaded.project(), &experiments, &Overrides { task, agents, schedule, seeds, hosted: Vec::new() })
}

/// `None` stands for a comparison that no experiment describes.
pub(super) fn experiments<'p>(
    project: &'p Project,
    options: &RunOptions,
) -> Result<Vec<Option<&'p Experiment>>, Diagnostic> {
    let Some(name) = &options.experiment else {
        let is_comparison = !options.agents.is_empty() || project.experiments().next().is_none();
        return Ok(if is_comparison { vec![None] } else { project.experiments().map(Some).collect() });
    };
    let found = project.experiments().find(|experiment| *experiment.name.text == **name).ok_or_else(|| {
        let error =
            Diagnostic::error("unknown-name", format!("{} has no experiment `{name}`", project.source().name()));
        error.offer(name, project.experiments().map(|experiment| &experiment.name.text))
    });
    Ok(vec![Some(found?)])
}

/// Every experiment is checked before any runs.
pub(super) fn design_all<'p>(
    project: &'p Project,
    experiments: &[Option<&'p Experiment>],
    overrides: &Overrides,
) -> Checked<Vec<Design<'p>>> {
    let mut errors = Vec::new();
    let designs: Vec<_> = experiments
        .iter()
        .filter_map(|experiment| project.design(*experiment, overrides).map_err(|found| errors.extend(found)).ok())
        .collect();
    if designs.len() == experiments.len() { Ok(designs) } else { Err(errors) }
}
