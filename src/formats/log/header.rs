//! Finds the header of a table, under any title, and what divides its cells.

use std::cmp::Reverse;

use csv::StringRecord;

use super::rows::{LONGEST_ROW, RowReader};

/// In order of preference. Decimal commas can make a file look as if commas divided it, so they come last.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// The header is sought among so many rows.
const MOST_ROWS: usize = 100;

pub(super) struct Header {
    pub separator: u8,
    pub cells: StringRecord,
    /// Whether it has a heading that was expected.
    pub is_recognised: bool,
}

pub(super) fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// The first row with the most expected headings. If none has any, the first that is about as full as any.
pub(super) fn find(text: &str, is_expected: &dyn Fn(&str) -> bool) -> Option<Header> {
    let tops = SEPARATORS.map(|separator| (separator, top_rows(text, separator)));
    let rows =
        tops.iter().flat_map(|(separator, rows)| rows.iter().enumerate().map(move |(at, row)| (*separator, at, row)));
    let expected = |row: &StringRecord| row.iter().filter(|cell| is_expected(cell.trim())).count();
    let best = rows
        .min_by_key(|(separator, at, row)| (Reverse(expected(row)), *at, Reverse((row.len(), *separator == b','))))?;
    // A value such as `reward` or `ended` may stand in a cell, far down a table whose headings are all the user's own.
    let (separator, rows) = tops.iter().min_by_key(|(separator, rows)| match regular_rows(rows) {
        0 => (Reverse(0), *separator != b','),
        count => (Reverse(count), false),
    })?;
    let fullest = rows.iter().map(filled).max()?;
    let is_full = |row: &&StringRecord| filled(row) + usize::from(row[0].trim().is_empty()) >= fullest;
    let (at, first_full) = rows.iter().enumerate().find(|(_, row)| is_full(row))?;
    let is_recognised = expected(best.2) > 1 || expected(best.2) == 1 && (best.1 <= at || fullest == 1);
    let (separator, cells) = if is_recognised { (best.0, best.2) } else { (*separator, first_full) };
    Some(Header { separator, cells: cells.clone(), is_recognised })
}

/// Those that are not empty. There are fewer if they are very long.
fn top_rows(text: &str, separator: u8) -> Vec<StringRecord> {
    let (mut reader, mut row, mut rows) = (RowReader::new(text, separator), StringRecord::new(), Vec::new());
    while rows.len() < MOST_ROWS && reader.offset() as u64 <= LONGEST_ROW && reader.read(&mut row) == Ok(true) {
        rows.extend((filled(&row) > 0).then(|| std::mem::take(&mut row)));
    }
    rows
}

/// How many rows have the commonest number of cells, if that is more than one cell and most rows have it.
fn regular_rows(rows: &[StringRecord]) -> usize {
    let alike = |row: &StringRecord| rows.iter().filter(|other| other.len() == row.len()).count();
    let Some(usual) = rows.iter().max_by_key(|row| alike(row)).filter(|row| row.len() > 1) else { return 0 };
    // A lone column of decimal commas has two cells in every row, and no heading for the second.
    let has_headings = |row: &&StringRecord| row.iter().any(|cell| cell.contains(char::is_alphabetic));
    if rows.iter().filter(has_headings).any(|row| row.len() == usual.len()) { alike(usual) } else { 0 }
}
