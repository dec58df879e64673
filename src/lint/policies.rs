//! Seeks the faults of written policies, and checks the preset policies of the agents that no experiment runs.

use crate::diagnostic::Diagnostic;
use crate::experiment::{Design, Policy, Project, Session};
use crate::interface::{Ending, Observer};
use crate::model::Model;
use crate::syntax::ast::{Item, Reference};

/// The search for a fault lists a policy's memories with this much work, and failing that plays some episodes.
const LISTING_WORK: u64 = 50_000_000;
const EPISODES: usize = 100;
const STEPS: u64 = 200;

/// Of each written policy: in its own task with its default arguments, and wherever an experiment runs it.
pub(super) fn faults(project: &Project, plans: &[Design<'_>]) -> Vec<Diagnostic> {
    let as_written = project.library.policies().filter_map(|policy| {
        let model = project.model(&Reference::from(&policy.task)).ok()?;
        let call = project.policy_call(&Reference::from(&policy.own.name)).ok()??;
        Some((project.written_policy(&call, &model).ok()?, model))
    });
    let cases = plans.iter().flat_map(|plan| &plan.cases);
    let as_run = cases.filter_map(|case| Some((case.policy.clone()?, case.model.clone())));
    as_written.chain(as_run).filter_map(|(policy, model)| seek_fault(&policy, &model).err()).collect()
}

fn seek_fault(policy: &Policy, model: &Model) -> Result<(), Diagnostic> {
    if policy.exact_return(model, LISTING_WORK, &|| false)?.is_some() {
        return Ok(());
    }
    let (mut agent, mut observer) = (policy.agent(), Observer::new(&model.interface));
    let mut session = Session::new(model, &mut observer, 0);
    let mut episode = || {
        session.begin()?;
        while session.ending == Ending::Continues && session.steps < STEPS {
            let action = session.consult(&mut *agent)?;
            session.act(action)?;
        }
        Ok(())
    };
    (0..EPISODES).try_for_each(|_| episode()).map_err(|fault: Box<Diagnostic>| *fault)
}

/// A preset policy is not tied to a task, so it is wrong only if it fits none. The errors are those for the first.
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
