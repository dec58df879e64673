//! Byte offsets, as the protocol's lines and columns.

use gen_lsp_types::{Position, Range};
use serde_json::Value;

/// What a column counts.
#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Utf8,
    Utf16,
}

impl Encoding {
    /// Every editor knows UTF-16, whatever it offers.
    pub fn best_of(offered: &Value) -> Self {
        let first_known = offered.as_array().into_iter().flatten().find(|name| *name == "utf-8" || *name == "utf-16");
        if first_known.is_some_and(|name| name == "utf-8") { Self::Utf8 } else { Self::Utf16 }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
        }
    }

    pub fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
        }
    }
}

/// A line ends in `\n`, `\r\n` or `\r`, so a place is the same in the editor's text and in a `Source` made from it.
pub(super) struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    encoding: Encoding,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, encoding: Encoding) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|(end, _)| !text[*end..].starts_with("\r\n"));
        Self { text, starts: std::iter::once(0).chain(ends.map(|(end, _)| end + 1)).collect(), encoding }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut column = 0;
        let is_reached = |character: char| {
            column += self.encoding.width(character);
            column > position.character as usize || matches!(character, '\n' | '\r')
        };
        self.text[start..].find(is_reached).map_or(self.text.len(), |length| start + length)
    }

    pub fn range(&self, bytes: std::ops::Range<usize>) -> Range {
        Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let before = self.text[self.starts[line]..offset].chars();
        Position::new(line as u32, before.map(|character| self.encoding.width(character)).sum::<usize>() as u32)
    }
}
