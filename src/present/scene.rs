//! What is hidden at one moment of an episode, for a terminal.

use crate::diagnostic::{counted, rounded};
use crate::model::{Filter, Model};

const MOST_STATES: usize = 10;

/// In the task's picture, `@` marks the place.
pub(crate) fn state(name: &str, place: Option<[i64; 2]>, model: &Model) -> String {
    let layout = model.outline.picture.iter().flat_map(|picture| picture.layout.lines());
    let rows = (0..).zip(layout).map(|(y, row)| {
        let cells = (0..).zip(row.chars()).map(|(x, mark)| if place == Some([x, y]) { '@' } else { mark });
        format!("  {}\n", cells.collect::<String>())
    });
    format!("state {name}\n{}", rows.collect::<String>())
}

pub(crate) fn belief(filter: &Filter<'_>) -> String {
    let mut states = filter.states();
    let lines =
        states.by_ref().take(MOST_STATES).map(|(state, chance)| format!("belief {:<8} {state}\n", rounded(chance, 4)));
    let lines: String = lines.collect();
    match states.count() {
        0 => lines,
        more => format!("{lines}and {}\n", counted(more, "other state")),
    }
}
