use petgraph::visit::{Dfs, Reversed, VisitMap};

use super::{Check, Rule, Subject, quoted};
use crate::diagnostic::{Diagnostic, Severity, counted};
use crate::model::TooLarge;

pub(super) static RULE: Rule = Rule {
    name: "trap-state",
    severity: Severity::Warning,
    summary: "from some state the episode can never end",
    explanation: "An agent that falls in learns nothing more until the limit. Give the state a way out, or make it `terminal`.\n\
        In a task that never ends, a trap is a state from which no positive reward can be reached. Under a horizon, it is one \
        from which neither a positive reward nor an ending can.",
    example: "task T {
  states a, pit, goal
  start a
  action walk { a -> goal }
  action jump { a -> pit }
  terminal when state == goal
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let (model, finite) = (subject.model, subject.model.finite()?);
    let graph = &finite.graph;
    let mut search = Dfs::empty(graph);
    search.stack.extend(graph.node_indices().filter(|node| graph[*node].terminal));
    let (is_endless, has_horizon) = (search.stack.is_empty(), model.interface.horizon.is_some());
    let lost = match (is_endless, has_horizon) {
        (true, _) => "no reward can be reached",
        (false, true) => "no reward and no ending but the horizon can be reached",
        (false, false) => "the episode can never end",
    };
    if is_endless || has_horizon {
        search.stack.extend(graph.raw_edges().iter().filter(|edge| edge.weight.reward > 0.0).map(|edge| edge.source()));
    }
    if search.stack.is_empty() {
        return Ok(Vec::new());
    }
    while search.next(Reversed(graph)).is_some() {}
    let traps: Vec<usize> =
        graph.node_indices().filter(|node| !search.discovered.is_visited(node)).map(|node| node.index()).collect();
    let Some(first) = traps.first().map(|trap| finite.name(*trap)) else { return Ok(Vec::new()) };
    let span = model
        .outline
        .states
        .iter()
        .find(|state| *state.text == first)
        .map_or(&model.outline.name.span, |state| &state.span);
    let names = quoted(traps.iter().map(|trap| std::fmt::from_fn(|f| f.write_str(&finite.name(*trap)))));
    Ok(vec![
        subject.finding(format!("{lost} from {} of `{}`: {names}", counted(traps.len(), "state"), model.name), span),
    ])
}
