//! A controller as a `policy` in the language.

use indexmap::IndexMap;

use super::spelling::wrapped;
use super::task::number;
use crate::agents::SolvedPolicy;
use crate::interface::{Interface, Scalar};
use crate::model::Model;
use crate::plan::Controller;

/// `solved` says what the controller's observations stand for. The policy takes a name that `is_free`.
pub(crate) fn write(
    controller: &Controller,
    solved: &SolvedPolicy,
    model: &Model,
    is_free: &dyn Fn(&str) -> bool,
) -> String {
    let fresh = |stem: &str, is_free: &dyn Fn(&str) -> bool| {
        let mut names = (1..).map(|count| if count == 1 { stem.to_owned() } else { format!("{stem}{count}") });
        names.find(|name| is_free(name)).unwrap_or_default()
    };
    let interface = &model.interface;
    let is_unused = |word: &str| {
        interface
            .sensors
            .iter()
            .all(|sensor| *sensor.name != *word && sensor.values.symbols().all(|symbol| *symbol != *word))
            && interface.actions.iter().all(|action| *action.family != *word)
    };
    let (name, node, conditions) =
        (fresh("Planned", is_free), fresh("node", &is_unused), conditions(solved, interface));

    // Node 0 stands for the start, before any observation.
    let rows = [&controller.start].into_iter().chain(controller.nodes.iter().map(|node| &node.edges));
    let arms: String =
        (0..).zip(rows).map(|(own, edges)| format!("      {own}: {},\n", next(own, edges, &conditions))).collect();
    let mut by_action = IndexMap::<u32, Vec<String>>::new();
    (1..)
        .zip(&controller.nodes)
        .for_each(|(own, node)| by_action.entry(node.action).or_default().push(own.to_string()));
    let acts = by_action.iter().map(|(action, nodes)| {
        format!("{}: {},\n", wrapped("    ", nodes, ",", "    "), interface.actions[*action as usize].name)
    });
    let (mut helper, mut act) = (String::new(), format!("match {node} {{\n{}  }}", acts.collect::<String>()));
    // Once no more reward can come, a controller has no edges to follow, and may be left at any node.
    if interface.has_guards {
        let [function, wanted, other] = ["or_any", "wanted", "other"].map(|stem| fresh(stem, &is_unused));
        let all = Vec::from_iter(interface.actions.iter().map(|action| &*action.name)).join(", ");
        let any = format!("first({other} for {other} in [{all}] if allowed[{other}])");
        helper = format!("  fn {function}({wanted}) = if allowed[{wanted}] then {wanted} else {any}\n");
        act = format!("{function}({act})");
    }
    format!(
        "policy {name} for {} {{\n  var {node}: 0..{} = 0\n  observe {{\n    {node} = match {node} {{\n{arms}    }}\n  }}\n\
         {helper}  act {act}\n}}\n",
        model.outline.name.text,
        controller.nodes.len(),
    )
}

/// The node with the most observations comes last, and needs no condition.
fn next(own: u32, edges: &[(u32, u32)], conditions: &IndexMap<u32, String>) -> String {
    let mut by_node = IndexMap::<u32, Vec<&str>>::new();
    edges.iter().for_each(|(seen, next)| by_node.entry(next + 1).or_default().push(&conditions[seen]));
    by_node.sort_by(|_, ours, _, theirs| ours.len().cmp(&theirs.len()));
    let last = by_node.pop().map_or(own.max(1), |(node, _)| node);
    by_node.iter().map(|(node, seen)| format!("if {} then {node} else ", seen.join(" or "))).collect::<String>()
        + &last.to_string()
}

/// For each observation, what holds when it is made. The reward is part of that only where it tells two apart.
fn conditions(solved: &SolvedPolicy, interface: &Interface) -> IndexMap<u32, String> {
    let mut conditions = IndexMap::new();
    for (readings, pairings) in solved.readings.rows().iter().zip(&solved.pairings.0) {
        let sensors = solved.sensors.iter().zip(readings).map(|(sensor, reading)| {
            let sensor = &interface.sensors[*sensor];
            match sensor.values.value(*reading) {
                Scalar::Bool(holds) => format!("{}{}", if holds { "" } else { "not " }, sensor.name),
                value => format!("{} == {value}", sensor.name),
            }
        });
        for &(reward, seen) in pairings {
            let paid = (pairings.len() > 1).then(|| format!("last_reward == {}", number(reward)));
            conditions.insert(seen, sensors.clone().chain(paid).collect::<Vec<_>>().join(" and "));
        }
    }
    conditions
}
