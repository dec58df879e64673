use super::{Check, Rule, unreachable_terminal::never_happens};
use crate::compile::Mark;
use crate::diagnostic::Severity;

pub(super) static RULE: Rule = Rule {
    name: "unreachable-reward",
    severity: Severity::Warning,
    summary: "a reward is never paid",
    explanation: "No actions lead to it, or it always comes to 0. A reward that the task's parameters switch off is not reported.",
    example: "task T {
  var x: 0..9 = 0
  action go { x = min(x + 2, 8) }
  reward 1 when x == 9
}",
    check: Check::Task(|subject| never_happens(subject, Mark::Reward, "never pays this reward")),
};
