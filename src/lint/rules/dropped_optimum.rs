use super::{Check, Rule, Subject};
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::TooLarge;

pub(super) static RULE: Rule = Rule {
    name: "dropped-optimum",
    severity: Severity::Note,
    summary: "a declared optimum does not carry over to a changed task",
    explanation: "An `optimum` is the value of one task. `extends` makes another, and so does a flag that changes the discount, \
        the limit, the horizon or the rule for rewards. Declare the new optimum, or write `drop optimum`. `run` says so too.",
    example: "task T {
  horizon 3 steps
  discount 1
  action work { reward 1 }
  optimum 3
}
task Longer extends T { horizon 5 steps }",
    check: Check::Tested(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let findings = subject.model.outline.dropped_optimum.iter().map(|(span, cause)| {
        let message = format!("`{}` has no declared optimum, as {cause} changes the task", subject.model.name);
        subject.about_task(message).label(span, "this is dropped")
    });
    Ok(findings.collect())
}
