use super::{Check, Rule, Subject};
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::{Finite, Model, TooLarge, readings_in};
use crate::syntax::ast::Name;

/// How many settings of the other variables are tried for each state.
const MOST_TRIED: usize = 200;

pub(super) static RULE: Rule = Rule {
    name: "broken-alias",
    severity: Severity::Warning,
    summary: "a sensor tells apart states that are declared to look the same",
    explanation: "In a task with sensors, `alias` hides nothing: it asserts that the sensors cannot tell the states apart. \
        Here one can, with the other variables and the last action the same.",
    example: "task T {
  states a, b, c
  start a
  action go { a -> b -> c -> a }
  sensor lamp = state == b
  alias a, b
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let (model, mut findings) = (subject.model, Vec::new());
    for (states, span) in
        model.outline.aliases.iter().filter(|_| model.outline.sensors.iter().any(|family| family.declared))
    {
        let finite = model.finite()?;
        let mut pairs = states.iter().zip(states.iter().cycle().skip(1));
        let Some((sensor, one, other)) =
            pairs.find_map(|(one, other)| Some((telling_sensor(model, finite, one, other)?, one, other)))
        else {
            continue;
        };
        let message = format!("`{}` tells `{}` from `{}`", model.interface.sensors[sensor].name, one.text, other.text);
        let families =
            model.outline.sensors.iter().filter(|family| family.members.iter().any(|(member, _)| *member == sensor));
        findings.push(
            families.fold(subject.finding(message, span), |finding, family| {
                finding.label(&family.name.span, "this sensor")
            }),
        );
    }
    Ok(findings)
}

fn telling_sensor(model: &Model, finite: &Finite, one: &Name, other: &Name) -> Option<usize> {
    let nodes =
        (0..finite.nodes()).filter(|node| finite.named_state(*node).as_ref() == Some(&one.text)).take(MOST_TRIED);
    let last_actions = || [None].into_iter().chain((0..model.interface.actions.len()).map(Some));
    nodes.flat_map(|node| last_actions().map(move |action| (node, action))).find_map(|(node, action)| {
        let [ours, theirs] = [one, other].map(|state| readings_in(finite, node, &state.text, action));
        ours.iter()
            .zip(&theirs)
            .position(|(ours, theirs)| !theirs.is_empty() && !ours.iter().any(|reading| theirs.contains(reading)))
    })
}
