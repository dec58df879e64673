use super::{Check, Rule, finding};
use crate::diagnostic::{Diagnostic, Severity, listed};
use crate::model::{Model, TooLarge};

pub(super) static RULE: Rule = Rule {
    name: "unchecked",
    severity: Severity::Note,
    summary: "says which rules a task is too large for",
    explanation: "Most rules need every state of a task. A huge or continuous one is only tried with random actions, which \
        finds some of its faults. If it has a size, lint a small instance too.",
    example: "task T {
  var x: real = 0
  action go { x = x + normal(0, 1) }
}",
    check: Check::Skipped(check),
};

fn check(model: &Model, skipped: &[&str], cause: TooLarge) -> Diagnostic {
    let note = finding(format!("`{}` was not checked in full, as {cause}", model.name), &model.outline.name.span);
    let note = note.help(format!("not checked: {}", listed(skipped, "and")));
    if model.finite().is_ok() {
        note
    } else {
        note.help("faults such as a value out of range were sought only by random actions")
    }
}
