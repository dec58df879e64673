//! Parses a file and all that it uses into a `Library`.

pub(super) mod imports;
pub(super) mod library;
mod module;
pub(super) mod overrides;
