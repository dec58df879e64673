use super::{Check, Rule, Subject, quoted};
use crate::diagnostic::{Diagnostic, Severity};
use crate::interface::Action;
use crate::model::{Finite, TooLarge};

pub(super) static RULE: Rule = Rule {
    name: "useless-action",
    severity: Severity::Warning,
    summary: "an action changes nothing, shows nothing and gains nothing",
    explanation: "In every state it leaves the world as it is, the sensors show what they would anyway, and it pays no more \
        than some other action, and nothing positive. If it is there to make the task harder, allow the rule.",
    example: "task T {
  var x: 0..3 = 0
  action go { x = min(x + 1, 3) }
  action back { if x > 3 { x = 0 } }
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let (model, finite) = (subject.model, subject.model.finite()?);
    let actions = &model.interface.actions;
    let useless: Vec<Action> = (0..actions.len()).filter(|action| is_useless(finite, *action, actions.len())).collect();
    let families = useless.chunk_by(|a, b| actions[*a].family == actions[*b].family).map(|family| {
        let names = quoted(family.iter().map(|action| &actions[*action].name));
        let verb = if family.len() == 1 { "does" } else { "do" };
        subject.finding(
            format!("{names} {verb} nothing in any state of `{}`", model.name),
            &model.outline.actions[family[0]],
        )
    });
    Ok(families.collect())
}

fn is_useless(finite: &Finite, action: Action, actions: usize) -> bool {
    let pay =
        |node, action| finite.outcomes(node, action).map(|outcome| outcome.probability * outcome.reward).sum::<f64>();
    let is_outpaid =
        |node| actions == 1 || (0..actions).any(|other| other != action && pay(node, other) >= pay(node, action));
    let idles = |node: usize| {
        finite.outcomes(node, action).all(|outcome| outcome.next as usize == node && outcome.reward <= 0.0)
    };
    if finite.live().next().is_none() || !finite.live().all(|node| idles(node) && is_outpaid(node)) {
        return false;
    }
    // Looking again can tell more, unless the sensors are sure and show what they showed on arrival.
    let emission = |node| finite.outcomes(node, action).next().map(|outcome| outcome.emission);
    let first = finite.live().next().and_then(emission);
    let shows_as_before = || {
        let edges = finite.graph.raw_edges().iter().map(|edge| (edge.target().index(), edge.weight.emission));
        let mut arrivals = edges.chain(finite.start.iter().map(|outcome| (outcome.next as usize, outcome.emission)));
        arrivals.all(|(node, shown)| {
            emission(node).is_none_or(|again| again == shown && finite.sensing.is_sure_of_world(again as usize))
        })
    };
    finite.live().all(|node| emission(node) == first) || shows_as_before()
}
