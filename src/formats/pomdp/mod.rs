//! Cassandra's `.POMDP` format, and `.MDP`, which is the same without observations. `syntax::pomdp` parses it.

mod read;
mod write;

pub(crate) use read::read;
pub(super) use write::undiscounted;
pub(crate) use write::{AsWritten, as_written, write};

use super::{ModelFormat, Reader};

pub(super) static FORMAT: ModelFormat = ModelFormat {
    extension: "POMDP",
    other_extensions: &["MDP"],
    holds_horizon: false,
    reader: Reader::Tables(read),
    write: |original| write(original.pomdp, original.title),
};
