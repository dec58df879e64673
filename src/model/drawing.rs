//! A state drawn as text, from its task's `picture` and `show`.

use std::collections::{BTreeMap, BTreeSet};

use super::machine::Machine;
use super::world::State;
use crate::compile::Program;
use crate::random::{Purpose, Stream};

pub(super) fn state(program: &Program, values: &[i64]) -> State {
    let place = program.place(values);
    let drawing = (!program.shows.is_empty()).then(|| {
        let mut machine = Machine::new(program);
        machine.state().copy_from_slice(&values[..program.state.len()]);
        // The compiler has refused a `show` that draws at random.
        match machine.shown(&mut Stream::new(0, Purpose::Search)) {
            Ok(shown) => draw(program, place, shown),
            Err(fault) => format!("no picture: {}", program.pool.explain(fault).message),
        }
    });
    State { name: program.state_name(values.iter().copied()), place, drawing }
}

/// A later mark hides an earlier one. Rows and columns with nothing in them are left out.
fn draw(program: &Program, place: Option<[i64; 2]>, shown: Vec<([i64; 2], String)>) -> String {
    let rows = (0..).zip(program.outline.picture.iter().flat_map(|picture| picture.layout.lines()));
    let layout = rows.flat_map(|(y, row)| (0..).zip(row.chars()).map(move |(x, mark)| ([x, y], mark.to_string())));
    let cells: BTreeMap<_, _> = layout.chain(shown).chain(place.map(|place| (place, "@".to_owned()))).collect();
    let mut widths = BTreeMap::<i64, usize>::new();
    for ([x, _], mark) in &cells {
        let width = widths.entry(*x).or_default();
        *width = mark.chars().count().max(*width);
    }
    let row = |y: i64| {
        let cell = |(x, width): (&i64, &usize)| format!("{:width$}", cells.get(&[*x, y]).map_or("", String::as_str));
        widths.iter().map(cell).collect::<String>().trim_end().to_owned()
    };
    let rows: BTreeSet<i64> = cells.keys().map(|[_, y]| *y).collect();
    rows.into_iter().map(row).collect::<Vec<_>>().join("\n")
}
