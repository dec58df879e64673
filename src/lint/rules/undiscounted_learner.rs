use super::{Check, Rule, finding};
use crate::agents::DISCOUNT_UNDER_HORIZON;
use crate::diagnostic::{Diagnostic, Severity};
use crate::experiment::Design;

pub(super) static RULE: Rule = Rule {
    name: "undiscounted-learner",
    severity: Severity::Warning,
    summary: "an agent learns with a discount of 1, because that is its task's",
    explanation: "Without a discount, a value depends mostly on the time left, which the agent cannot see, and a loop looks as \
        good as progress. Many agents then learn nothing. An agent's own `discount` changes only how it learns: returns are \
        still measured with the task's. To keep a discount of 1, give the agent `discount = 1`.",
    example: "task T {
  discount 1
  limit 50 steps
  var card: 0..1 = uniform(0..1)
  action say(guess in 0..1) { reward 1 when guess == card; card = uniform(0..1) }
}
experiment E { agents q_learning }",
    check: Check::Experiment(check),
};

fn check(design: &Design<'_>) -> Vec<Diagnostic> {
    let cases = design.cases.iter();
    let mut cases = Vec::from_iter(
        cases.filter(|case| case.algorithm.defaults_to_no_discount(&case.settings, &case.model.interface)),
    );
    cases.dedup_by_key(|case| &case.task.name.span);
    let findings = cases.into_iter().map(|case| {
        let (task, agent) = (&case.task.name, &case.agent.name.text);
        let message = format!("`{agent}` takes its discount of 1 from `{}`, and may learn nothing with it", task.text);
        finding(message, &task.span)
            .help(format!("try a lower one, as in `{agent}(discount = {DISCOUNT_UNDER_HORIZON})`"))
            .help("or, if episodes have a fixed length, give the task a `horizon`, which makes that the default")
    });
    findings.collect()
}
