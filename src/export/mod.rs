//! What the tool writes, as text: diagrams, tables, plots, CSV and JSON.

mod chart;
pub(crate) mod csv;
pub(crate) mod dot;
pub(crate) mod json;
pub(crate) mod report;
pub(crate) mod snapshot;
mod table;

pub(crate) use table::table;

/// The version of the JSON and CSV that the tool writes.
const FORMAT: u32 = 1;
