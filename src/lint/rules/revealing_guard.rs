use super::{Check, Rule, Subject, quoted, shortened};
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::{TooLarge, revealing_guards};

pub(super) static RULE: Rule = Rule {
    name: "revealing-guard",
    severity: Severity::Warning,
    summary: "a guard gives away hidden state",
    explanation: "The agent is shown which actions are allowed, so a guard works as one more sensor. This one tells it something \
        that neither its present observation nor its own actions do, which may make the task far easier than was meant.\n\
        To keep the state hidden, let the action fail with an `if` in its body. If the agent is meant to know, add a sensor.",
    example: "task T {
  var locked: bool = bernoulli(0.5)
  action wait { locked = bernoulli(0.5) }
  action enter when not locked { reward 1 }
  sensor creak = locked == bernoulli(0.8)
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let (model, witnesses) = (subject.model, Vec::from_iter(revealing_guards(subject.model)));
    let actions = &model.interface.actions;
    let findings = witnesses.chunk_by(|a, b| actions[a.0].family == actions[b.0].family).filter_map(|family| {
        let (names, (first, states)) = (quoted(family.iter().map(|(action, _)| &actions[*action].name)), &family[0]);
        let message = format!("in `{}`, the guard of {names} gives away hidden state", model.name);
        let states = shortened(states);
        Some(subject.finding(message, model.outline.guards[*first].as_ref()?).help(format!(
            "`{}` and `{}` can look the same after the same actions, but only the first allows `{}`",
            states[0], states[1], actions[*first].name
        )))
    });
    Ok(findings.collect())
}
