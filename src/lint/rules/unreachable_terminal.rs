use super::{Check, Rule, Subject};
use crate::compile::Mark;
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::TooLarge;

pub(super) static RULE: Rule = Rule {
    name: "unreachable-terminal",
    severity: Severity::Warning,
    summary: "a `terminal` condition never holds",
    explanation: "No actions lead to this ending, so no agent can find it. A learner would just look slow.",
    example: "task T {
  var x: 0..9 = 0
  action go { x = min(x + 2, 8) }
  terminal when x == 9
}",
    check: Check::Task(|subject| never_happens(subject, Mark::Ending, "never ends this way")),
};

pub(super) fn never_happens(subject: &Subject<'_>, wanted: Mark, complaint: &str) -> Result<Vec<Diagnostic>, TooLarge> {
    let marks = subject.model.outline.marks.iter().zip(&subject.model.finite()?.marks);
    let missed = marks.filter(|((mark, _), happens)| *mark == wanted && !**happens);
    Ok(missed.map(|((_, span), _)| subject.finding(format!("`{}` {complaint}", subject.model.name), span)).collect())
}
