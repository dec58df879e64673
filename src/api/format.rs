//! Lays a `.task` file out in the one style.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::files::{Writing, drain};
use super::host::Host;
use super::reply::{Remarks, Reply, reply};
use crate::capacity::Capacity;
use crate::diagnostic::{Checked, Diagnostic, Source};
use crate::formats::ModelFormat;
use crate::formats::text::{decode, encode_like};
use crate::formatter::formatted;
use crate::syntax::count_tokens;

pub(crate) struct Reformatted {
    pub before: Arc<Source>,
    pub after: String,
    /// `after`, with the encoding and the line ends that the file had.
    pub bytes: Vec<u8>,
    /// Whether these are not the file's own bytes.
    pub differs: bool,
}

pub(crate) fn format_source(source: &Arc<Source>, capacity: Capacity) -> Checked<String> {
    count_tokens(source, 0, capacity)?;
    formatted(source)
}

pub(crate) fn format_bytes(name: &Path, input: impl Read, capacity: Capacity) -> Reply<Reformatted> {
    reply(|remarks| reformat(name, &drain(name, input, capacity)?, capacity, remarks))
}

/// With `rewrite`, a file that differs is replaced.
pub(crate) fn format_file(host: &Host<'_>, path: &Path, capacity: Capacity, rewrite: bool) -> Reply<Reformatted> {
    reply(|remarks| {
        if !ModelFormat::for_reading(path).is_language() {
            let error = Diagnostic::error("format", format!("{} is not a .task file", path.display()));
            return Err(error.help("`hidden-state convert FILE -o NAME.task` makes one of it").into());
        }
        let result = reformat(path, &host.files.bytes_within(path, capacity)?, capacity, remarks)?;
        if rewrite && result.differs {
            host.files.write_with(path, Writing::Edit, &|output| output.write_all(&result.bytes))?;
        }
        Ok(result)
    })
}

fn reformat(path: &Path, original: &[u8], capacity: Capacity, remarks: &mut Remarks) -> Checked<Reformatted> {
    let before = decode(path, original)?;
    let after = format_source(&before, capacity)?;
    let bytes = encode_like(original, &after);
    let differs = bytes != original;
    // The space that a comma gets would hide that it may have been meant as a decimal point.
    remarks.warn(if differs { crate::lint::in_text(&before) } else { Vec::new() });
    Ok(Reformatted { before, after, bytes, differs })
}
