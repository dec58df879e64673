//! What is hidden at one moment of an episode, for a terminal.

use crate::diagnostic::{counted, rounded};
use crate::model::{Filter, Model};

const MOST_STATES: usize = 10;

pub(crate) fn state(name: &str, place: Option<[i64; 2]>, drawing: Option<&str>, model: &Model) -> String {
    let picture = picture(place, drawing, model).map(|picture| textwrap::indent(&picture, "  ") + "\n");
    format!("state {name}\n{}", picture.unwrap_or_default())
}

/// In the task's layout, `@` marks the place.
pub(super) fn picture(place: Option<[i64; 2]>, drawing: Option<&str>, model: &Model) -> Option<String> {
    let row = |(y, row): (i64, &str)| -> String {
        (0..).zip(row.chars()).map(|(x, mark)| if place == Some([x, y]) { '@' } else { mark }).collect()
    };
    let marked =
        || Some((0..).zip(model.outline.picture.as_ref()?.layout.lines()).map(row).collect::<Vec<_>>().join("\n"));
    drawing.map(str::to_owned).or_else(marked)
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
