//! Which of a project's experiments to run, and with what changes.

use indexmap::IndexSet;

use super::load::{Loaded, agent_reference};
use super::ranges::check_count;
use super::reply::Remarks;
use super::{RunOptions, ScoringOptions};
use crate::agents::External;
use crate::diagnostic::{Checked, Diagnostic, abridged};
use crate::experiment::{Design, Overrides, Project, ScheduleOverrides};
use crate::syntax::ast::{ClauseKind, Experiment};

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
    let (project, taken) = (loaded.project(), Vec::from_iter(loaded.project().taken_names()));
    if !taken.is_empty() {
        return Err(taken);
    }
    let agents = options.agents.iter().filter(|_| !only_supplies(project, options));
    let agents = agents.map(|agent| agent_reference(agent)).collect::<Checked<_>>()?;
    let experiments = experiments(project, options)?;
    let task = if experiments.iter().all(Option::is_none) { Some(loaded.pick(task, remarks)?) } else { named };
    let designs = design_all(project, &experiments, &Overrides { task, agents, schedule, seeds })?;
    let cases = || designs.iter().flat_map(|design| &design.cases);
    let mut curves = project.externals.iter().filter_map(|own| own.external()).filter(|own| !own.is_python());
    if let Some(unused) = curves.find(|own| cases().all(|case| case.algorithm.name != own.name)) {
        let tasks = IndexSet::<_>::from_iter(cases().map(|case| format!("`{}`", case.model.name)));
        let error = Diagnostic::error("curves", format!("no curve of `{}` is about what is run", unused.name));
        return Err(error.help(format!("its `task` should be one of {}", abridged(tasks, 12))).into());
    }
    Ok(designs)
}

/// Whether the agents that are given only supply those of the file's experiments, and so replace nothing.
fn only_supplies(project: &Project, options: &RunOptions) -> bool {
    let is_wanted =
        |experiment: &&Experiment| options.experiment.as_ref().is_none_or(|name| **name == *experiment.name.text);
    let clauses = project.experiments().filter(is_wanted).flat_map(|experiment| &experiment.clauses);
    let listed =
        clauses.flat_map(|clause| if let ClauseKind::Agents(agents) = &clause.kind { &agents[..] } else { &[] });
    let defined = project.agents().flat_map(|agent| [&agent.name.text, &agent.algorithm.name.text]);
    let is_python = |agent: &String| {
        project.externals.iter().any(|own| own.name == *agent && own.external().is_some_and(External::is_python))
    };
    let names = Vec::from_iter(listed.clone().map(|agent| &agent.name.text).chain(defined));
    let is_named = |agent: &String| match is_python(agent) {
        true => names.iter().any(|name| ***name == **agent),
        false => listed.clone().any(|own| own.span.one_line() == *agent),
    };
    project.experiments().next().is_some()
        && options.agents.iter().any(is_python)
        && options.agents.iter().all(is_named)
}

/// `None` stands for a comparison that no experiment describes.
pub(super) fn experiments<'p>(
    project: &'p Project,
    options: &RunOptions,
) -> Result<Vec<Option<&'p Experiment>>, Diagnostic> {
    let Some(name) = &options.experiment else {
        let is_comparison =
            !options.agents.is_empty() && !only_supplies(project, options) || project.experiments().next().is_none();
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
