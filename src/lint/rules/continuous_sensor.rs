use super::{Check, Rule, finding};
use crate::diagnostic::{Diagnostic, Severity};
use crate::experiment::Design;
use crate::interface::Values;

pub(super) static RULE: Rule = Rule {
    name: "continuous-sensor",
    severity: Severity::Warning,
    summary: "an agent that needs observations to repeat is given a continuous sensor",
    explanation: "It takes two observations as the same only if they are equal, so nearly each one is new to it and it learns \
        next to nothing. Cut the sensor into bins, as in `sensor bin: -5..5 = clamp(round(x), -5, 5)`.",
    example: "task T {
  var x: real = 0
  action go { x = x + normal(0, 1) }
}
experiment E { agents q_learning }",
    check: Check::Experiment(check),
};

fn check(plan: &Design<'_>) -> Vec<Diagnostic> {
    let cases = plan.cases.iter().filter(|case| case.algorithm.requirements.repeats && case.model.finite().is_err());
    let findings = cases.filter_map(|case| {
        let sensor = case.model.interface.sensors.iter().find(|sensor| sensor.values == Values::Reals)?;
        let message =
            format!("`{}` cannot generalise over the continuous sensor `{}`", case.algorithm.name, sensor.name);
        Some(finding(message, &case.task.name.span).help("cut the sensor into bins"))
    });
    findings.collect()
}
