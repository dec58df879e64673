//! What is hidden at one moment of an episode, for a terminal or as a picture.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::template::fill;
use crate::diagnostic::{counted, rounded};
use crate::model::{Cell, Cells, Filter, Model, PLACE_MARK, State};

const MOST_STATES: usize = 10;
/// Along one side of a picture that has a layout.
const MOST_PIXELS: usize = 1024;
/// The width and the height of one that has none, and so may change its extent from step to step.
const FRAME: [usize; 2] = [640, 480];
const LARGEST_SQUARE: f64 = 48.0;

/// For each colour of `show`, a shade that can carry black text.
pub(super) fn shades() -> Json {
    json!({
        "red": "#F2938C", "orange": "#F5B971", "yellow": "#F7E97A", "green": "#8FD6A5",
        "blue": "#9AC8F2", "purple": "#C9AEE8", "grey": "#CCCCCC", "white": "#FFFFFF",
    })
}

pub(crate) fn state(state: &State, model: &Model) -> String {
    let picture = picture(state, model).map(|picture| textwrap::indent(&picture, "  ") + "\n");
    format!("state {}\n{}", state.name, picture.unwrap_or_default())
}

/// As text, if the task has one.
pub(crate) fn picture(state: &State, model: &Model) -> Option<String> {
    let Grid { cells, widths, rows } = match model.cells(state)? {
        Ok(cells) => Grid::new(model.layout(), cells),
        Err(cause) => return Some(format!("no picture: {cause}")),
    };
    let row = |y: i64| {
        let cell = |(x, width): (&i64, &usize)| format!("{:width$}", cells.get(&[*x, y]).map_or("", |cell| &cell.mark));
        widths.iter().map(cell).collect::<String>().trim_end().to_owned()
    };
    Some(rows.into_iter().map(row).collect::<Vec<_>>().join("\n"))
}

/// As SVG, whose size is the same in every state. An error says why there is none.
pub(crate) fn svg(state: &State, model: &Model) -> Result<String, String> {
    let layout = model.layout();
    let Grid { cells, widths, rows } = Grid::new(layout, model.cells(state).ok_or("the task has no picture")??);
    let mut across = 0.0;
    let columns = widths.into_iter().map(|(x, letters)| {
        let width = (0.45 * letters as f64 + 0.3).max(1.0);
        across += width;
        (x, [across - width, width])
    });
    let (columns, rows) = (BTreeMap::from_iter(columns), BTreeMap::from_iter(rows.into_iter().zip(0..)));
    let extent = [across, rows.len() as f64];
    let (pixels, view) = match [layout.lines().map(|row| row.chars().count()).max(), Some(layout.lines().count())] {
        [Some(wide @ 1..), Some(high)] => {
            ([wide, high].map(|side| side * (MOST_PIXELS / wide.max(high)).clamp(2, 32)), extent)
        }
        _ => (FRAME, [0, 1].map(|axis| (extent[axis] + 1.0).max(FRAME[axis] as f64 / LARGEST_SQUARE))),
    };
    let cells = cells.iter().map(|([x, y], Cell { mark, colour, .. })| {
        json!([
            columns[x][0],
            rows[y],
            columns[x][1],
            mark.replace(char::is_control, " "),
            colour.as_deref().unwrap_or("")
        ])
    });
    let context = json!({
        "pixels": pixels, "view": view, "extent": extent, "cells": Json::from_iter(cells), "shades": shades(), "place": PLACE_MARK,
    });
    Ok(fill("picture.xml", include_str!("templates/picture.svg"), &context))
}

/// Rows and columns with nothing in them are left out.
struct Grid {
    cells: Cells,
    /// Of each column, in letters.
    widths: BTreeMap<i64, usize>,
    rows: BTreeSet<i64>,
}

impl Grid {
    fn new(layout: &str, drawn: Cells) -> Self {
        let plain = |mark: char| Cell { mark: mark.to_string(), colour: None, percent: None };
        let rows = (0..).zip(layout.lines());
        let mut cells = Cells::from_iter(
            rows.flat_map(|(y, row)| (0..).zip(row.chars()).map(move |(x, mark)| ([x, y], plain(mark)))),
        );
        cells.extend(drawn);
        let mut widths = BTreeMap::<i64, usize>::new();
        for ([x, _], cell) in &cells {
            let width = widths.entry(*x).or_default();
            *width = cell.mark.chars().count().max(*width);
        }
        Self { rows: cells.keys().map(|[_, y]| *y).collect(), cells, widths }
    }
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
