use super::{Check, Rule, Subject};
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::TooLarge;

pub(super) static RULE: Rule = Rule {
    name: "no-hidden-state",
    severity: Severity::Warning,
    summary: "no two states look alike",
    explanation: "The observation gives the state away, so the task is an ordinary Markov one and cannot test memory.\n\
        A task without sensors shows every variable. For a fully observed baseline, allow the rule.",
    example: "task T {
  var x: 0..3 = 0
  action go { x = min(x + 1, 3) }
  sensor position = x
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let finding =
        subject.about_task(format!("`{}` hides nothing: no two of its states look alike", subject.model.name));
    let finding = finding.help("to hide something, declare sensors that leave it out, or `alias` two states");
    Ok(Vec::from_iter(subject.look_alikes()?.is_empty().then_some(finding)))
}
