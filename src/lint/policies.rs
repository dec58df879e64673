//! Checks the preset policies of the agents that no experiment runs.

use crate::diagnostic::Diagnostic;
use crate::experiment::{Design, Project};
use crate::syntax::ast::{Item, Reference};

/// Such a policy is not tied to a task, so it is wrong only if it fits none. The errors are those for the first.
pub(super) fn errors(project: &Project, plans: &[Design<'_>]) -> Vec<Diagnostic> {
    let is_run = |agent: &Reference| {
        plans.iter().flat_map(|plan| &plan.cases).any(|case| case.agent.name.text == agent.name.text)
    };
    let errors_of = |agent: Reference| {
        let tasks = project.library.visible(0).filter(|item| matches!(item, Item::Task(_)));
        let models =
            project.models().into_iter().chain(tasks.filter_map(|task| project.model(&task.name().into()).ok()));
        let mut verdicts = models.map(|model| project.preset(&agent, &model).map(drop));
        verdicts.next()?.err().filter(|_| verdicts.all(|verdict| verdict.is_err()))
    };
    let agents = project.agents().map(|agent| Reference::from(&agent.name));
    agents.filter(|agent| project.has_policy(agent) && !is_run(agent)).filter_map(errors_of).flatten().collect()
}
