//! Goes on after a syntax error, by erasing its line and parsing again. Offsets stay as they were.

use std::ops::Range;
use std::sync::Arc;

use super::scan::code_characters;
use super::{Rule, cursor::Cursor, parse, words_in};
use crate::diagnostic::{Diagnostic, Source};
use crate::interface::Word;

/// A file with more syntax errors than this is probably not a `.task` file.
const MOST_ERRORS: usize = 20;

/// Gives `read` the tree of the lines that parse and the words on the others, unless the file is beyond reading.
pub(super) fn recover<T>(
    source: &Arc<Source>,
    read: impl FnOnce(Cursor<'_>, Vec<Word>) -> T,
) -> (Option<T>, Vec<Diagnostic>) {
    let mut remaining = ErasedText { text: source.text().to_owned(), erased: Vec::new() };
    let mut errors = Vec::new();
    for _ in 0..4 * MOST_ERRORS {
        let error = match parse(Rule::file, source, &remaining.text) {
            Ok(root) => return (Some(read(root, remaining.lost_words(source.text()))), errors),
            Err(error) => error,
        };
        let offset = error.offset();
        if !remaining.caused(offset) {
            errors.push(*error.diagnostic);
        }
        if error.fatal || errors.len() == MOST_ERRORS || !remaining.erase_cause(offset) {
            break;
        }
    }
    (None, errors)
}

struct ErasedText {
    text: String,
    /// Each with whether it stopped in the middle of something.
    erased: Vec<(Range<usize>, bool)>,
}

impl ErasedText {
    /// Whether an error here is likely our own doing: the rest of a statement that we cut in two.
    fn caused(&self, offset: usize) -> bool {
        let line = self.line_around(offset);
        let code_between =
            |range: Range<usize>| code_characters(&self.text[range]).any(|(_, character)| !character.is_whitespace());
        let first_word = self.text[line.clone()].trim_start().split(|next: char| !next.is_alphabetic()).next();
        let continues = ["", "then", "else", "and", "or", "when"].contains(&first_word.unwrap_or_default());
        self.erased.iter().any(|(erased, dangles)| {
            let follows = erased.start <= offset && !code_between(erased.start..offset.max(erased.start));
            let precedes = line.end <= erased.start && !code_between(line.end..erased.start);
            follows && (*dangles || continues) || precedes || (line.start < erased.end && erased.start < line.end)
        })
    }

    /// Where the error's own line has nothing to erase, as with a lone `}`, the line before it stopped short.
    fn erase_cause(&mut self, offset: usize) -> bool {
        self.erase_around(offset) || {
            let before = code_characters(&self.text[..offset]).filter(|(_, character)| !character.is_whitespace());
            before.last().is_some_and(|(last, _)| self.erase_around(last))
        }
    }

    /// Erases the line, and any block that it opens. Returns whether anything went.
    fn erase_around(&mut self, offset: usize) -> bool {
        let line = self.line_around(offset);
        let mut range = line.start..self.text.len();
        let mut kept = Vec::new();
        let mut open_braces = 0;
        for (at, character) in code_characters(&self.text).skip_while(|(at, _)| *at < line.start) {
            match character {
                '{' => open_braces += 1,
                '}' if open_braces == 0 => kept.push(at),
                '}' => open_braces -= 1,
                '\n' if open_braces == 0 => {
                    range.end = at;
                    break;
                }
                _ => {}
            }
        }
        let blank = |(at, byte): (usize, u8)| if byte == b'\n' || kept.contains(&at) { char::from(byte) } else { ' ' };
        let blanked: String = range.clone().zip(self.text[range.clone()].bytes()).map(blank).collect();
        let changed = blanked != self.text[range.clone()];
        let last =
            code_characters(&self.text[range.clone()]).filter(|(_, character)| !character.is_whitespace()).last();
        self.text.replace_range(range.clone(), &blanked);
        self.erased.push((range, last.is_some_and(|(_, last)| !last.is_alphanumeric() && !")]}\"".contains(last))));
        changed
    }

    fn lost_words(&self, original: &str) -> Vec<Word> {
        self.erased.iter().flat_map(|(range, _)| words_in(&original[range.clone()])).collect()
    }

    fn line_around(&self, offset: usize) -> Range<usize> {
        let start = self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        start..self.text[offset..].find('\n').map_or(self.text.len(), |length| offset + length)
    }
}
