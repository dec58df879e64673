//! A planned policy as a diagram: each node is an action, and each edge an observation.

use indexmap::IndexMap;

use super::dot::{Place, digraph};
use crate::diagnostic::abridged;
use crate::model::Pomdp;
use crate::plan::Controller;

const MOST_LISTED: usize = 4;

pub(crate) fn diagram(controller: &Controller, pomdp: &Pomdp, name: &str) -> String {
    let place = |action: u32| Place { label: pomdp.actions[action as usize].to_string(), ..Place::default() };
    let mut places: Vec<Place> = controller.nodes.iter().map(|node| place(node.action)).collect();
    let mut rows: Vec<&[(u32, u32)]> = controller.nodes.iter().map(|node| &node.edges[..]).collect();
    match controller.start.split_first() {
        Some(((_, first), rest)) if rest.iter().any(|(_, node)| node != first) => {
            // The first observation picks the first action.
            places.push(Place { label: "start".to_owned(), start: 1.0, ..Place::default() });
            rows.push(&controller.start);
        }
        first => places[first.map_or(0, |((_, node), _)| *node as usize)].start = 1.0,
    }
    let mut edges: IndexMap<(usize, usize), Vec<&str>> = IndexMap::new();
    for (from, (seen, to)) in rows.iter().enumerate().flat_map(|(from, row)| row.iter().map(move |edge| (from, *edge)))
    {
        edges.entry((from, to as usize)).or_default().push(&pomdp.observations[seen as usize]);
    }
    let label = |from: usize, seen: &[&str]| match seen.len() {
        count if count > 1 && count == rows[from].len() => "anything".to_owned(),
        ..=MOST_LISTED => seen.join("\n"),
        _ => abridged(seen, MOST_LISTED).replace(", ", "\n"),
    };
    digraph(name, "LR", places, edges.iter().map(|(ends, seen)| (*ends, label(ends.0, seen))))
}
