//! What a program reads back. Each format has its reader beside its writer, and works on text: `api` does the filing.

pub(crate) mod advice;
pub(crate) mod analyzed;
pub(crate) mod belief;
pub(crate) mod csv;
pub(crate) mod curves;
pub(crate) mod environment;
pub(crate) mod fitted;
pub(crate) mod folder;
pub(crate) mod history;
pub(crate) mod json;
mod layout;
pub(crate) mod learned_task;
pub(crate) mod log;
pub(crate) mod matrices;
mod model_formats;
pub(crate) mod policy_formats;
pub(crate) mod policy_source;
pub(crate) mod pomdp;
pub(crate) mod pomdp_solve;
mod pomdpx;
mod ranges;
pub(crate) mod results;
mod sarsop;
pub(crate) mod saved;
pub(crate) mod saved_policy;
pub(crate) mod scale;
pub(crate) mod snapshot;
pub(crate) mod solution;
pub(crate) mod spelling;
mod target;
pub(crate) mod task;
pub(crate) mod text;
pub(crate) mod words;
#[cfg(test)]
mod written_tests;
mod xml;

pub(crate) use model_formats::{ModelFormat, Original, ReadOptions, Reader, Translation, Written};
pub(crate) use target::Target;

/// The version of the JSON and CSV that the tool writes.
const FORMAT: u32 = 1;

/// This release, as stored files name it.
pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");
