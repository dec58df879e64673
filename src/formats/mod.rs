//! What a program reads back. Each format has its reader beside its writer, and works on text: `api` does the filing.

pub(crate) mod csv;
pub(crate) mod folder;
pub(crate) mod json;
mod layout;
pub(crate) mod matrices;
mod model_formats;
pub(crate) mod pomdp;
pub(crate) mod pomdp_solve;
pub(crate) mod results;
pub(crate) mod saved;
pub(crate) mod scale;
pub(crate) mod snapshot;
pub(crate) mod solution;
pub(crate) mod spelling;
pub(crate) mod task;
pub(crate) mod text;
#[cfg(test)]
mod written_tests;

pub(crate) use model_formats::{ModelFormat, ReadOptions, Reader, Written};

/// The version of the JSON and CSV that the tool writes.
const FORMAT: u32 = 1;

/// This release, as stored files name it.
pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");
