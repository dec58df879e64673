use super::{Check, Rule, Subject};
use crate::compile::Mark;
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::TooLarge;

pub(super) static RULE: Rule = Rule {
    name: "no-rewards",
    severity: Severity::Warning,
    summary: "a task has no rewards at all",
    explanation: "Every policy earns 0, so there is nothing to learn and no score. Reaching a `terminal` state pays nothing by \
        itself. If the task is only there to be predicted or explored, allow the rule.",
    example: "task T {
  var x: 0..3 = 0
  action go { x += 1 }
  terminal when x == 3
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let model = subject.model;
    // A reward that is written but never paid is for `unreachable-reward`. A model read from a file has only its graph.
    let has_rewards = model.outline.marks.iter().any(|(mark, _)| *mark == Mark::Reward)
        || model.finite().is_ok_and(|finite| finite.graph.edge_weights().any(|edge| edge.reward != 0.0));
    let finding = subject.about_task(format!("`{}` has no rewards, so every policy earns 0", model.name));
    Ok(Vec::from_iter((!has_rewards).then(|| finding.help("pay for the goal, as in `reward 1 when x == 3`"))))
}
