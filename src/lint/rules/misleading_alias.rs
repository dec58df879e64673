use super::{Check, Rule, conflicting_alias::groups_judged};
use crate::analysis::Verdict;
use crate::diagnostic::{Severity, rounded};

pub(super) static RULE: Rule = Rule {
    name: "misleading-alias",
    severity: Severity::Note,
    summary: "states that look alike share a best action, but differ in value",
    explanation: "No memory is needed to act well there. But a learner that bootstraps, as Q-learning does, gives them one value, \
        and the error spreads to their neighbours. In Whitehead & Lin's corridor this is enough to lose the optimal policy.",
    example: "task T {
  states a, b, c, goal
  start a
  action go { a -> b -> c -> goal pays 1 }
  terminal when state == goal
  alias a, c
}",
    check: Check::Task(|subject| {
        groups_judged(
            subject,
            Verdict::Misleading,
            "differ in value, which biases learners that bootstrap",
            |witness| format!("the value is {}", rounded(witness.value.unwrap_or_default(), 4)),
        )
    }),
};
