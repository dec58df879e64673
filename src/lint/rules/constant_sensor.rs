use super::{Check, Rule, Subject};
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::TooLarge;

pub(super) static RULE: Rule = Rule {
    name: "constant-sensor",
    severity: Severity::Warning,
    summary: "a sensor always shows the same",
    explanation: "It tells the agent nothing, so its condition is probably wrong. An indexed sensor is reported only if every \
        member is constant, and pure noise is taken to be meant.",
    example: "task T {
  var x: 0..3 = 0
  action go { x = min(x + 1, 3) }
  sensor at_end = x > 3
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let (model, sensing) = (subject.model, &subject.model.finite()?.sensing);
    let sure = |sensor: usize| match sensing.distribution(0, sensor) {
        [(reading, _)] if !sensing.informs(sensor) => Some(model.interface.sensors[sensor].values.value(*reading)),
        _ => None,
    };
    let findings =
        model.outline.sensors.iter().filter(|family| family.declared).filter_map(|family| {
            let values: Vec<_> = family.members.iter().map(|(sensor, _)| sure(*sensor)).collect::<Option<_>>()?;
            let shown = match &values[..] {
                [] => return None,
                [value] => format!("`{value}`"),
                _ => "the same".to_owned(),
            };
            Some(subject.finding(
                format!("in `{}`, `{}` always shows {shown}", model.name, family.name.text),
                &family.name.span,
            ))
        });
    Ok(findings.collect())
}
