//! Bytes as text, and back.

use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;

use crate::diagnostic::{Diagnostic, Source};

pub(crate) fn decode(path: &Path, bytes: &[u8]) -> Result<Arc<Source>, Diagnostic> {
    let (text, encoding, damaged) = declared_encoding(path, bytes)?.decode(bytes);
    let source = Source::new(path.display().to_string(), text);
    match source.text().match_indices([char::REPLACEMENT_CHARACTER, '\0']).find(|(_, found)| damaged || *found == "\0")
    {
        Some((offset, found)) => {
            let error = Diagnostic::error("encoding", format!("{} is not {} text", path.display(), encoding.name()));
            Err(error.at(&source.span(offset..offset + found.len())).help("save it as UTF-8"))
        }
        None => Ok(source),
    }
}

/// That of an XML declaration, and otherwise UTF-8. A byte-order mark overrides either.
fn declared_encoding(path: &Path, bytes: &[u8]) -> Result<&'static Encoding, Diagnostic> {
    let declaration = bytes.strip_prefix(b"<?xml").and_then(|rest| rest.split(|byte| *byte == b'>').next());
    let declaration = String::from_utf8_lossy(declaration.unwrap_or_default());
    let label =
        declaration.split_once("encoding").and_then(|(_, rest)| rest.split(['"', '\'']).nth(1)).unwrap_or("UTF-8");
    let unknown =
        || Diagnostic::error("encoding", format!("{} declares an unknown encoding, `{label}`", path.display()));
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding).ok_or_else(unknown)
}

/// The text in the encoding of `original`, with its byte-order mark and the ending of its first line.
pub(crate) fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (decoded, encoding, _) = encoding_rs::UTF_8.decode(original);
    let mark = if Encoding::for_bom(original).is_some() { "\u{feff}" } else { "" };
    let text = mark.to_owned() + &crate::formatter::with_line_ends_of(&decoded, text);
    match encoding.name() {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}
