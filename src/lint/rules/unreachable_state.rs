use super::{Check, Rule, Subject, quoted};
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::TooLarge;

pub(super) static RULE: Rule = Rule {
    name: "unreachable-state",
    severity: Severity::Warning,
    summary: "a named state, or a symbol of a variable, never occurs",
    explanation: "No actions lead there from the start. An arrow is probably missing, or points the wrong way.",
    example: "task T {
  states a, b, attic
  start a
  action go { a -> b -> a }
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let (task, states) = (&subject.model.name, &subject.model.outline.states);
    let mut findings = Vec::new();
    for (variable, mut symbols) in subject.model.finite()?.symbols_never_held() {
        symbols.sort();
        if &*variable.text == "state" && !states.is_empty() {
            let lost = states.iter().filter(|state| symbols.binary_search(&state.text).is_ok());
            findings.extend(
                lost.map(|state| subject.finding(format!("`{task}` never reaches `{}`", state.text), &state.span)),
            );
        } else if !symbols.is_empty() {
            findings.push(
                subject.finding(
                    format!("in `{task}`, `{}` never takes {}", variable.text, quoted(symbols)),
                    &variable.span,
                ),
            );
        }
    }
    Ok(findings)
}
