use super::{Check, Rule, Subject, quoted, shortened};
use crate::analysis::{Verdict, Witness};
use crate::diagnostic::{Diagnostic, Severity, counted, listed};
use crate::model::TooLarge;

/// `analyze` lists them all.
const MOST_SHOWN: usize = 3;

pub(super) static RULE: Rule = Rule {
    name: "conflicting-alias",
    severity: Severity::Note,
    summary: "states that look alike call for different actions",
    explanation: "An agent needs memory, or a closer look, to do as well there as one that sees the state. In a task that is \
        meant to test memory, this is the aliasing that does the work.",
    example: "task T {
  states here, there, goal
  start uniform({here, there})
  action left { here -> goal }
  action right { there -> goal }
  reward 1 when state == goal
  terminal when state == goal
  alias here, there
}",
    check: Check::Task(|subject| {
        groups_judged(subject, Verdict::Conflicting, "call for different actions", |witness| {
            format!("{} is best", listed(witness.best_actions.iter().map(|action| format!("`{action}`")), "or"))
        })
    }),
};

/// One finding for all the groups with a verdict. `contrast` says how a witness differs from its partner.
pub(super) fn groups_judged(
    subject: &Subject<'_>,
    verdict: Verdict,
    complaint: &str,
    contrast: fn(&Witness) -> String,
) -> Result<Vec<Diagnostic>, TooLarge> {
    let groups: Vec<_> = subject.judged_groups()?.iter().filter(|group| group.verdict == Some(verdict)).collect();
    let which = match &groups[..] {
        [] => return Ok(Vec::new()),
        [group] => format!("{} look alike, but", quoted(&group.states)),
        _ => format!("{} of states that look alike", counted(groups.len(), "group")),
    };
    let finding = subject.about_task(format!("in `{}`, {which} {complaint}", subject.model.name));
    let finding = match subject.model.interface.horizon {
        Some(_) => finding.help("states are judged with the whole horizon still to come"),
        None => finding,
    };
    let witnesses = groups.iter().take(MOST_SHOWN).map(|group| {
        let states = shortened(&group.witness.each_ref().map(|witness| witness.state.to_string()));
        [0, 1].map(|side| format!("in `{}`, {}", states[side], contrast(&group.witness[side]))).join("; ")
    });
    Ok(vec![witnesses.fold(finding, Diagnostic::help).help("`hidden-state analyze` says more")])
}
