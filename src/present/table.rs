//! Tables for a terminal.

use comfy_table::{CellAlignment, Table};

/// Columns of numbers are set to the right.
pub(crate) fn table(headings: &[impl AsRef<str>], rows: &[Vec<String>]) -> String {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    table.add_rows(rows);
    if !headings.is_empty() {
        table.set_header(headings.iter().map(AsRef::as_ref));
    }
    let is_number = |cell: &String| {
        cell.is_empty() || cell.starts_with(|first: char| first.is_ascii_digit() || "-–±≤≥".contains(first))
    };
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if rows.iter().filter_map(|row| row.get(position)).all(is_number) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| line.trim_end().to_owned() + "\n").collect()
}
