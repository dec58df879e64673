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
    let (best, arrivals) = (sole_best_actions(finite, actions.len()), arrivals(finite));
    let useless: Vec<Action> =
        (0..actions.len()).filter(|action| is_useless(finite, *action, &best, &arrivals)).collect();
    let is_ever_allowed = |action| !model.interface.has_guards || finite.live().any(|node| finite.allows(node, action));
    let kind = |action: &Action| (&actions[*action].family, is_ever_allowed(*action));
    let families = useless.chunk_by(|a, b| kind(a) == kind(b)).map(|family| {
        let names = quoted(family.iter().map(|action| &actions[*action].name));
        let verb = match (is_ever_allowed(family[0]), family.len()) {
            (true, 1) => "does nothing",
            (true, _) => "do nothing",
            (false, 1) => "is not allowed",
            (false, _) => "are not allowed",
        };
        subject.finding(format!("{names} {verb} in any state of `{}`", model.name), &model.outline.actions[family[0]])
    });
    Ok(families.collect())
}

/// For each state, the action that pays more than every other, if there is such an action and another.
fn sole_best_actions(finite: &Finite, actions: usize) -> Vec<Option<Action>> {
    let best = |node| {
        let pay = |action| finite.outcomes(node, action).map(|to| to.probability * to.reward).sum::<f64>();
        let allowed = (0..actions).filter(|action| finite.allows(node, *action));
        let most = allowed.clone().map(pay).fold(f64::NEG_INFINITY, f64::max);
        let mut best = allowed.filter(|action| pay(*action) == most);
        best.next().filter(|_| actions > 1 && best.next().is_none())
    };
    (0..finite.nodes()).map(best).collect()
}

/// For each state, the emission that every arrival there has, if they all have the same.
fn arrivals(finite: &Finite) -> Vec<Option<u32>> {
    let edges = finite.graph.raw_edges().iter().map(|edge| (edge.target().index(), edge.weight.emission));
    let mut shown = vec![None; finite.nodes()];
    for (node, emission) in edges.chain(finite.start.iter().map(|first| (first.next as usize, first.emission))) {
        shown[node].get_or_insert(Some(emission)).take_if(|earlier| *earlier != emission);
    }
    shown.into_iter().map(Option::flatten).collect()
}

fn is_useless(finite: &Finite, action: Action, best: &[Option<Action>], arrivals: &[Option<u32>]) -> bool {
    let idles = |node: usize| {
        finite.outcomes(node, action).all(|outcome| outcome.next as usize == node && outcome.reward <= 0.0)
    };
    if finite.live().next().is_none() || !finite.live().all(|node| idles(node) && best[node] != Some(action)) {
        return false;
    }
    // Looking again can tell more, unless the sensors are sure and show what they showed on arrival.
    let emission = |node| finite.outcomes(node, action).next().map(|outcome| outcome.emission);
    let first = finite.live().find_map(emission);
    let shows_as_before = |node| {
        emission(node)
            .is_none_or(|again| arrivals[node] == Some(again) && finite.sensing.is_sure_of_world(again as usize))
    };
    finite.live().filter_map(emission).all(|again| Some(again) == first) || finite.live().all(shows_as_before)
}
