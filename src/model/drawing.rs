//! What a task's `picture` and `show` draw of a state, or of a belief.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::machine::Machine;
use crate::compile::{Program, Show};
use crate::diagnostic::rounded;
use crate::interface::Scalar;
use crate::random::{Purpose, Stream};

/// What `picture` draws at its place.
pub(crate) const PLACE_MARK: &str = "@";
/// A mark that is less likely is not drawn. One within this of 1 is drawn as sure.
const FAINT: f64 = 0.005;

/// By column and row. They lie over the task's layout, if it has one.
pub(crate) type Cells = BTreeMap<[i64; 2], Cell>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub mark: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub colour: Option<String>,
    /// How likely the mark is to be there, unless that is sure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub percent: Option<u8>,
}

/// Draws some states, each with its probability. A cell gets the mark of the last `show` that may reach it, and the
/// likeliest if that has several. Whatever reads a variable that is not `known` is left out.
pub(crate) fn cells(
    program: &Program,
    states: &[(Vec<i64>, f64)],
    known: impl Fn(usize) -> bool,
) -> Result<Cells, String> {
    let shows = Vec::from_iter(program.shows.iter().filter(|show| slots_read(program, show).all(&known)));
    let place =
        program.outline.picture.as_ref().map(|picture| picture.slots).filter(|slots| slots.iter().all(|at| known(*at)));
    // The compiler has refused a `show` that draws at random.
    let (mut machine, stream) = (Machine::new(program), &mut Stream::new(0, Purpose::Search));
    // For each place, mark and colour: the last `show` to draw it, its probability, and the last state that had it.
    let mut found = IndexMap::<_, (usize, f64, Option<usize>)>::new();
    for (number, (values, chance)) in states.iter().enumerate() {
        let mut add = |rank: usize, key: ([i64; 2], String, Option<String>)| {
            let (latest, total, last_state) = found.entry(key).or_default();
            *latest = rank.max(*latest);
            if last_state.replace(number) != Some(number) {
                *total += chance;
            }
        };
        machine.state().copy_from_slice(&values[..program.state.len()]);
        for (rank, show) in shows.iter().enumerate() {
            let shown = machine.shown(show, stream).map_err(|fault| program.pool.explain(fault).message)?;
            let Some((at, mark, colour)) = shown else { continue };
            let colour = colour.map(|word| program.pool.words[word as usize].to_string());
            add(rank, (at, text(program.pool.decode(mark, &show.mark.1)), colour));
        }
        place.iter().for_each(|slots| add(shows.len(), (slots.map(|slot| values[slot]), PLACE_MARK.to_owned(), None)));
    }
    found.sort_by(|_, a, _, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let drawn = found.into_iter().filter_map(|((at, mark, colour), (_, chance, _))| {
        let percent = (chance < 1.0 - FAINT).then(|| (100.0 * chance).round() as u8);
        let is_empty = mark.trim().is_empty() && colour.is_none();
        (percent.is_none() || chance >= FAINT && !is_empty).then_some((at, Cell { mark, colour, percent }))
    });
    let mut cells = Cells::new();
    cells.extend(drawn);
    Ok(cells)
}

fn slots_read(program: &Program, show: &Show) -> impl Iterator<Item = usize> {
    let mut slots = program.slots_read(&show.code, show.place.into_iter().chain([show.mark.0]).chain(show.colour));
    slots.extend(show.condition.iter().flat_map(|(code, holds)| program.slots_read(code, [*holds])));
    slots.into_iter()
}

fn text(mark: Scalar) -> String {
    match mark {
        Scalar::Text(text) => text.to_string(),
        Scalar::Real(number) => rounded(number, 3),
        other => other.to_string(),
    }
}
