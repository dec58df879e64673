use super::{Check, Rule, Subject};
use crate::diagnostic::{Diagnostic, Severity, rounded};
use crate::model::TooLarge;

pub(super) static RULE: Rule = Rule {
    name: "needs-no-memory",
    severity: Severity::Warning,
    summary: "a task says that it `needs memory`, but a policy without any is optimal",
    explanation: "Hiding state is not enough: the agent may not need it, or may store it in where it stands. Such a task cannot \
        tell a learner with memory from one without. The rule speaks only when the planner's upper bound proves it.",
    example: "task T {
  needs memory
  states a, b, c, goal
  start a
  action go { a -> b -> c -> goal pays 1 }
  terminal when state == goal
  alias a, c
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let model = subject.model;
    let Some(span) = &model.outline.needs_memory else { return Ok(Vec::new()) };
    subject.judged_groups()?;
    let scale = subject.scale().ok().flatten();
    let finding =
        scale.and_then(|scale| scale.memoryless.lower.filter(|value| scale.is_optimal(*value))).map(|value| {
            let message = format!(
                "`{}` needs no memory: a memoryless policy earns the optimum, {}",
                model.name,
                rounded(value, 6)
            );
            subject.finding(message, span).help("`hidden-state analyze` shows what is hidden, and how much that costs")
        });
    Ok(Vec::from_iter(finding))
}
