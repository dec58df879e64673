use super::{Check, Rule, finding};
use crate::diagnostic::{Diagnostic, Severity, listed};
use crate::experiment::Design;

pub(super) static RULE: Rule = Rule {
    name: "broken-assumption",
    severity: Severity::Warning,
    summary: "an agent that detects aliasing by overestimation is given chance or negative rewards",
    explanation: "Lion and CS-QL start every value at 0, and take one that is too high as proof of aliasing. That holds only if \
        steps are deterministic and no reward is negative. Otherwise they suppress or split good states without end.",
    example: "task T {
  var x: 0..3 = 0
  action go { if bernoulli(0.8) { x = min(x + 1, 3) } }
  reward 1 when x == 3
}
experiment E { agents cs_ql }",
    check: Check::Experiment(check),
};

fn check(plan: &Design<'_>) -> Vec<Diagnostic> {
    let cases = plan.cases.iter().filter(|case| (case.algorithm.requirements.rising_values)(&case.settings));
    let findings = cases.filter_map(|case| {
        let traits = [(case.model.has_chance(), "chance"), (case.model.has_negative_rewards(), "negative rewards")];
        let broken: Vec<&str> = traits.into_iter().filter(|(has, _)| *has).map(|(_, name)| name).collect();
        let message = format!(
            "`{}` has {}, which `{}` mistakes for aliasing",
            case.model.name,
            listed(&broken, "and"),
            case.algorithm.name
        );
        (!broken.is_empty()).then(|| finding(message, &case.agent.name.span).help("set `monitor = statistical`"))
    });
    findings.collect()
}
