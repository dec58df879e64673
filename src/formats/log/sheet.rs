//! The cells of a table. Each column keeps its different texts once, so a long log takes a few bytes a cell.

use std::sync::Arc;

use csv::StringRecord;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::header::{self, Header, filled};
use super::rows::{RowReader, check_row_count};
use crate::capacity::Capacity;
use crate::diagnostic::{Diagnostic, Source, Span, counted};
use crate::formats::words::number;

/// How people and programs write a cell that is empty.
const BLANKS: [&str; 8] = ["", "?", "NA", "N/A", "#N/A", "<NA>", "NaN", "null"];

pub(super) struct Sheet {
    source: Arc<Source>,
    pub header: Span,
    pub columns: Vec<Column>,
    /// Where each row begins in the text.
    starts: Vec<usize>,
    /// The first empty line between two rows.
    pub gap: Option<Span>,
}

#[derive(Default)]
pub(super) struct Column {
    pub heading: String,
    pub texts: Vec<Box<str>>,
    /// For each row, a position in `texts`.
    pub cells: Vec<u32>,
}

pub(super) fn is_blank(text: &str) -> bool {
    BLANKS.iter().any(|blank| text.eq_ignore_ascii_case(blank))
}

pub(super) fn mistake(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("log", message).at(span)
}

/// The line that a row of CSV is on, or else the first.
pub(in crate::formats) fn line_at(source: &Arc<Source>, position: Option<&csv::Position>) -> Span {
    line_from(source, position.map_or(0, |position| position.byte() as usize))
}

pub(in crate::formats) fn line_from(source: &Arc<Source>, offset: usize) -> Span {
    let rest = source.text()[offset..].trim_start_matches('\n');
    let start = source.text().len() - rest.len();
    source.span(start..start + rest.find('\n').unwrap_or(rest.len()))
}

/// The writer puts a `'` before text that a spreadsheet would run.
fn plain(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
}

impl Sheet {
    pub fn read(
        source: &Arc<Source>,
        is_expected: &dyn Fn(&str) -> bool,
        capacity: Capacity,
    ) -> Result<Self, Diagnostic> {
        let empty = || {
            let cause = RowReader::new(source.text(), b',').read(&mut StringRecord::new()).err();
            mistake(cause.unwrap_or("the log is empty".to_owned()), &line_from(source, 0))
        };
        let Header { separator, cells: headings, is_recognised } =
            header::find(source.text(), is_expected).ok_or_else(empty)?;
        let header = line_at(source, headings.position());
        let column = |heading| Column { heading: plain(heading).to_owned(), ..Column::default() };
        let columns = headings.iter().map(column).collect();
        let mut sheet = Self { source: source.clone(), header, columns, starts: Vec::new(), gap: None };
        sheet.fill(separator, capacity)?;
        if sheet.starts.is_empty() {
            return Err(mistake("the log has no rows", &sheet.header));
        } else if !is_recognised {
            sheet.check_header()?;
        }
        Ok(sheet)
    }

    fn fill(&mut self, separator: u8, capacity: Capacity) -> Result<(), Diagnostic> {
        let (source, top) = (self.source.clone(), self.header.start());
        let (mut reader, mut row) = (RowReader::new(&source.text()[top..], separator), StringRecord::new());
        let mut texts = vec![IndexSet::<Box<str>, FxBuildHasher>::default(); self.columns.len()];
        let (mut width, mut gap, mut end) = (None, None, top);
        while reader.read(&mut row).map_err(|cause| mistake(cause, &line_from(&source, end)))? {
            let start = std::mem::replace(&mut end, top + reader.offset());
            let (written, line) = (&source.text()[start..end], || line_from(&source, start));
            // A data frame of one column writes a missing value so.
            let is_empty = filled(&row) == 0 && written.trim() != "\"\"";
            if !self.starts.is_empty() && (is_empty || written.starts_with('\n')) {
                gap = gap.or(Some(start));
            }
            if start == top || is_empty {
                continue;
            } else if written.trim().contains('\n') && written.matches('"').count() % 2 == 1 {
                return Err(mistake("a quotation mark in this row is never closed", &line()));
            }
            // Some programs end every row with a separator, but not the header.
            let is_padded = row.iter().skip(self.columns.len()).all(|cell| cell.trim().is_empty());
            if !is_padded || row.len() != *width.get_or_insert(row.len().max(self.columns.len())) {
                return Err(self.ragged(&row, separator, &line()));
            } else if row.iter().zip(&self.columns).all(|(cell, column)| plain(cell) == column.heading) {
                let error = mistake("this row is the same as the header", &line()).label(&self.header, "the header");
                return Err(error.help("a log has one header, which names its columns, and one table"));
            }
            for ((cell, column), texts) in row.iter().map(plain).zip(&mut self.columns).zip(&mut texts) {
                let known = texts.get_index_of(cell).unwrap_or_else(|| texts.insert_full(cell.into()).0);
                column.cells.push(known as u32);
            }
            self.starts.push(start);
            check_row_count(self.starts.len(), capacity).map_err(|error| error.at(&line()))?;
            if let (None, Some(gap)) = (&self.gap, gap) {
                self.gap = Some(source.span(gap..gap));
            }
        }
        self.columns.iter_mut().zip(texts).for_each(|(column, texts)| column.texts = texts.into_iter().collect());
        Ok(())
    }

    fn ragged(&self, row: &StringRecord, separator: u8, line: &Span) -> Diagnostic {
        let message = format!("this row has {}, but the header has {}", counted(row.len(), "cell"), self.columns.len());
        match separator == b',' && row.len() > self.columns.len() {
            true => {
                mistake(message, line).help("commas divide the cells, so put a cell that has one in quotation marks")
            }
            false => mistake(message, line),
        }
    }

    /// Of a header that was found by its shape alone.
    fn check_header(&self) -> Result<(), Diagnostic> {
        if self.columns.iter().all(|column| column.heading.is_empty() || number(&column.heading).is_some()) {
            return Err(mistake("this row has only numbers, but the first must name the columns", &self.header));
        }
        let [column] = &self.columns[..] else { return Ok(()) };
        let is_lone_word = |row: &usize| {
            let (text, cell) = (column.text(*row), column.cells[*row]);
            text.contains(char::is_alphabetic)
                && !is_blank(text)
                && column.cells.iter().filter(|own| **own == cell).count() == 1
        };
        match (0..self.rows().min(3)).rfind(is_lone_word).filter(|_| self.rows() > 2 * column.texts.len()) {
            Some(row) => Err(mistake("this could be a reading, or the heading under a title", &self.line(row)).help(
                format!("name the column: `--sensors '{}'` or `--sensors '{}'`", column.heading, column.text(row)),
            )),
            None => Ok(()),
        }
    }

    pub fn rows(&self) -> usize {
        self.starts.len()
    }

    pub fn line(&self, row: usize) -> Span {
        line_from(&self.source, self.starts[row])
    }

    /// The first line on which a column has one of its texts.
    pub fn line_with(&self, column: usize, text: usize) -> Span {
        self.line(self.columns[column].cells.iter().position(|cell| *cell as usize == text).unwrap_or(0))
    }

    /// Rewrites a column of numbers that has decimal commas. `is_declared` if the user has said that it has.
    pub fn settle_decimal_commas(&mut self, at: usize, is_declared: bool) -> Result<(), Diagnostic> {
        let texts = &self.columns[at].texts;
        let has_comma = |text: &str| text.contains(',') && number(&text.replace(',', ".")).is_some();
        let Some(first) = texts.iter().position(|text| has_comma(text)) else { return Ok(()) };
        if texts.iter().any(|text| !has_comma(text) && !is_blank(text) && number(text).is_none()) {
            return Ok(());
        }
        let (text, line) = (&texts[first], self.line_with(at, first));
        if let Some(other) = texts.iter().position(|text| text.contains('.')) {
            let error =
                mistake(format!("`{text}` has a comma, but `{}` in its column has a point", texts[other]), &line);
            return Err(error.help("write all with the same decimal mark, and with none between thousands"));
        }
        let may_be_thousands = |text: &str| {
            let (whole, rest) = text.trim_start_matches(['-', '+', '−']).split_once(',').unwrap_or_default();
            (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
        };
        if !is_declared && texts.iter().filter(|text| has_comma(text)).all(|text| may_be_thousands(text)) {
            let message = format!("`{text}` could be {} or {}", text.replace(',', "."), text.replace(',', ""));
            return Err(
                mistake(message, &line).help("`--decimal-comma` takes the first; for the second, remove the comma")
            );
        }
        self.columns[at].texts.iter_mut().for_each(|text| *text = text.replace(',', ".").into());
        Ok(())
    }
}

impl Column {
    pub fn text(&self, row: usize) -> &str {
        &self.texts[self.cells[row] as usize]
    }
}
