use rustc_hash::FxHashSet;

use super::{Check, Rule, Subject, quoted};
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::TooLarge;

pub(super) static RULE: Rule = Rule {
    name: "unaliased-state",
    severity: Severity::Note,
    summary: "lists the states that the sensors identify",
    explanation: "These states look like no other, so an agent there needs no memory to know where it is. Most tasks have some.\n\
        If every state should be hidden, make this a warning with `--warn unaliased-state`.",
    example: "task T {
  states a, b, c
  start a
  action go { a -> b -> c -> a }
  alias a, b
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let (aliased, finite): (FxHashSet<u32>, _) =
        (subject.look_alikes()?.iter().flatten().copied().collect(), subject.model.finite()?);
    let identified = finite.live().filter(|node| !aliased.contains(&(*node as u32)));
    let (count, all, names) = (identified.clone().count(), finite.live().count(), &subject.model.flat()?.pomdp.states);
    let listed = quoted(identified.map(|node| &names[node]));
    let message = format!("the sensors of `{}` identify {count} of its {all} states: {listed}", subject.model.name);
    Ok(Vec::from_iter((count > 0).then(|| subject.about_task(message))))
}
