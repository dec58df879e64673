//! The rows of CSV, one at a time, and within limits. A cell takes far more memory than its one byte of text.

use std::io::{Read, Take};

use csv::StringRecord;

use crate::capacity::{Capacity, Quota};
use crate::diagnostic::Diagnostic;

/// In bytes, with any empty lines before it.
pub(super) const LONGEST_ROW: u64 = 4_000_000;
/// The reader takes no more than this ahead of the row that it is on.
const BUFFER: usize = 8192;

pub(in crate::formats) struct RowReader<'a>(csv::Reader<Take<&'a [u8]>>);

impl<'a> RowReader<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(BUFFER);
        Self(builder.from_reader(text.as_bytes().take(0)))
    }

    /// Of the end of the last row.
    pub fn offset(&self) -> usize {
        self.0.position().byte() as usize
    }

    /// Says whether there was another row.
    pub fn read(&mut self, row: &mut StringRecord) -> Result<bool, String> {
        let start = self.offset();
        self.0.get_mut().set_limit(LONGEST_ROW + BUFFER as u64);
        let found = self.0.read_record(row);
        if (self.offset() - start) as u64 > LONGEST_ROW {
            return Err(match row.as_slice().contains('\n') {
                true => format!("a quotation mark in this row is not closed within {LONGEST_ROW} bytes"),
                false => format!("this row, with any empty lines before it, takes more than {LONGEST_ROW} bytes"),
            });
        }
        found.map_err(|error| error.to_string())
    }
}

/// A row is a transition, and takes about as much memory as one of a graph. The error has no place yet.
pub(in crate::formats) fn check_row_count(rows: usize, capacity: Capacity) -> Result<(), Diagnostic> {
    // A quota that is lowered for the task's sake says nothing of the memory.
    let most = capacity.of(Quota::Edges).max(Quota::Edges.info().default);
    let refusal = || Diagnostic::error("too-large", format!("the file has more than {most} rows"));
    if rows > most { Err(refusal().help(Quota::Edges.remedy())) } else { Ok(()) }
}
