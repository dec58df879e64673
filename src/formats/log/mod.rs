//! A log of episodes as CSV: a row for each step, with the action, the reward and what was then seen.
//!
//! It is read in stages. `header` finds the table in the text, `sheet` holds its cells, `layout` says what each column is
//! for, and `episodes` puts the rows in order. Then `evidence` reads the cells as a task's actions and readings.
//! If there is no task yet, `vocabulary` first finds what those are.

mod episodes;
mod evidence;
mod header;
mod layout;
mod rows;
mod sheet;
mod vocabulary;
mod write;

pub(crate) use episodes::{Log, Step};
pub use layout::{LogOptions, Seen};
pub(super) use rows::{RowReader, check_row_count};
pub(super) use sheet::{line_at, line_from};
pub(crate) use vocabulary::Vocabulary;
pub(crate) use write::{Row, Writer, headings};
