//! One of `T`, `O` and `R`, kept as the statements that wrote it.
//!
//! A wildcard is never expanded. A row is worked out when asked for, from the last statement that
//! fills it and the single cells written after that.

use crate::rows::Rows;

/// The index that `*` stands for. It sorts last.
pub(super) const EVERY: u32 = u32::MAX;

/// The work of putting one cell in its place, where looking at a statement is 1.
const SORTING: usize = 7;

/// Names a row. Only a reward's has a `next`; the others leave it at [`EVERY`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub state: u32,
    pub action: u32,
    pub next: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Fill {
    Cell(u32, f64),
    Constant(f64),
    /// A row of [`Table::written`].
    Row(usize),
    /// The first of as many rows of [`Table::written`] as there are states.
    Matrix(usize),
    Identity,
    /// The distribution of the start.
    Reset,
}

#[derive(Clone, Copy)]
pub(super) struct Statement<'a> {
    pub key: Key,
    pub fill: Fill,
    pub address: &'a str,
}

impl Statement<'_> {
    /// Addresses are slices of one text, so a later statement has a greater one.
    fn position(&self) -> usize {
        self.address.as_ptr().addr()
    }
}

#[derive(Default)]
pub(super) struct Table<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The rows that were written out in full, without their zeros, and the text of each.
    pub written: Rows<(u32, f64)>,
    pub written_text: Vec<&'a str>,
    /// Where each state's statements begin, once sorted. Those for every state come last.
    bounds: Vec<usize>,
}

/// What the statements come to for one row.
#[derive(Default)]
pub(super) struct Layers<'a> {
    pub base: Option<Statement<'a>>,
    /// The cells written after the base, in order of column.
    pub cells: Vec<(u32, f64, &'a str)>,
    /// The row of a matrix that applies.
    line: u32,
    /// The work done over all rows.
    pub work: usize,
}

impl<'a> Table<'a> {
    pub fn sort(&mut self, states: usize) {
        self.statements.sort_by_key(|statement| statement.key);
        let mut end = 0;
        for state in 0..=states as u32 {
            end += self.statements[end..].iter().take_while(|statement| statement.key.state < state).count();
            self.bounds.push(end);
        }
    }

    pub fn resolve(&self, key: Key, layers: &mut Layers<'a>) {
        layers.base = None;
        layers.cells.clear();
        layers.line = if key.next == EVERY { key.state } else { key.next };
        let own = &self.statements[self.bounds[key.state as usize]..self.bounds[key.state as usize + 1]];
        let shared = &self.statements[self.bounds[self.bounds.len() - 1]..];
        for of_state in [own, shared] {
            for of_action in matching(of_state, key.action, |key| key.action) {
                for statements in matching(of_action, key.next, |key| key.next) {
                    layers.add(statements);
                }
            }
        }
        let filled_at = layers.base.map_or(0, |base| base.position());
        layers.cells.retain(|(.., address)| address.as_ptr().addr() > filled_at);
        layers.cells.sort_unstable_by_key(|(column, _, address)| (*column, std::cmp::Reverse(address.as_ptr())));
        layers.cells.dedup_by_key(|(column, ..)| *column);
    }

    /// The cells of a resolved row that are not 0, in order.
    pub fn expand(&self, layers: &mut Layers<'_>, width: usize, start: &[(u32, f64)], row: &mut Vec<(u32, f64)>) {
        row.clear();
        match layers.base.map(|base| base.fill) {
            Some(Fill::Constant(value)) if value != 0.0 => row.extend((0..width as u32).map(|column| (column, value))),
            Some(Fill::Identity) => row.push((layers.line, 1.0)),
            Some(Fill::Reset) => row.extend(start),
            _ => row.extend(layers.written_row().map_or(&[][..], |index| &self.written[index])),
        }
        layers.work += row.len();
        if !layers.cells.is_empty() {
            row.retain(|(column, _)| layers.cell(*column).is_none());
            row.extend(layers.cells.iter().filter(|cell| cell.1 != 0.0).map(|&(column, value, _)| (column, value)));
            row.sort_by_key(|(column, _)| *column);
        }
    }

    /// One cell of a resolved row of rewards.
    pub fn value(&self, layers: &Layers<'_>, column: u32) -> f64 {
        layers.cell(column).unwrap_or_else(|| match (layers.base.map(|base| base.fill), layers.written_row()) {
            (Some(Fill::Constant(value)), _) => value,
            (_, Some(index)) => {
                let row = &self.written[index];
                row.binary_search_by_key(&column, |cell| cell.0).map_or(0.0, |found| row[found].1)
            }
            _ => 0.0,
        })
    }
}

/// Among statements sorted by one field, those that name `index` and those that have a wildcard.
#[inline]
fn matching<'s, 'a>(
    statements: &'s [Statement<'a>],
    index: u32,
    field: impl Fn(&Key) -> u32,
) -> impl Iterator<Item = &'s [Statement<'a>]> {
    let (named, wild) = statements.split_at(statements.partition_point(|statement| field(&statement.key) != EVERY));
    let named = &named[named.partition_point(|statement| field(&statement.key) < index)..];
    let named = &named[..named.partition_point(|statement| field(&statement.key) == index)];
    [named, wild].into_iter().filter(|statements| !statements.is_empty())
}

impl<'a> Layers<'a> {
    /// Takes in statements that are in the file's order.
    fn add(&mut self, statements: &[Statement<'a>]) {
        for statement in statements.iter().rev() {
            self.work += 1;
            if let Fill::Cell(column, value) = statement.fill {
                self.cells.push((column, value, statement.address));
                self.work += SORTING;
                continue;
            }
            if self.base.is_none_or(|base| base.position() < statement.position()) {
                self.base = Some(*statement);
            }
            return;
        }
    }

    fn cell(&self, column: u32) -> Option<f64> {
        self.cells.binary_search_by_key(&column, |cell| cell.0).ok().map(|found| self.cells[found].1)
    }

    /// The row of [`Table::written`] that the base supplies.
    pub fn written_row(&self) -> Option<usize> {
        match self.base?.fill {
            Fill::Row(index) => Some(index),
            Fill::Matrix(first) => Some(first + self.line as usize),
            _ => None,
        }
    }
}
