//! The statements of a `.POMDP` file, as slices of its text.

mod mistake;
mod plain;
mod words;

use std::sync::Arc;

use pest::Parser;

use crate::diagnostic::{Checked, Source, Span};
pub(crate) use mistake::shortened;
pub(crate) use words::{Number, numbers, words};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/pomdp.pest"]
struct Grammar;

/// What may open a line of the preamble.
pub(super) const HEADINGS: [&str; 6] = ["discount", "values", "states", "actions", "observations", "start"];
const OTHER_KEYWORDS: [&str; 10] =
    ["T", "O", "R", "uniform", "identity", "reward", "cost", "include", "exclude", "reset"];

/// A file with more errors than this has one cause for most of them.
pub(crate) const MOST_ERRORS: usize = 10;

/// pest keeps every token until it has finished, so it is given about this many bytes at a time.
const PIECE: usize = 1 << 10;

#[derive(Default)]
pub(crate) struct File<'a> {
    pub declarations: Vec<Declaration<'a>>,
    pub entries: Vec<Entry<'a>>,
}

/// `states: left right`.
pub(crate) struct Declaration<'a> {
    /// One word, or two in `start include` and `start exclude`.
    pub heading: &'a str,
    pub body: &'a str,
}

/// `T: listen : left : left 1.0`.
pub(crate) struct Entry<'a> {
    /// The letter and the fields.
    pub address: &'a str,
    /// Numbers, a word such as `uniform`, or nothing.
    pub data: &'a str,
    pub colon_before_data: bool,
}

pub(crate) fn is_keyword(word: &str) -> bool {
    HEADINGS.contains(&word) || OTHER_KEYWORDS.contains(&word)
}

/// Whether every reader of the format takes this for a name.
pub(crate) fn is_standard_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
        && !is_keyword(word)
}

/// Where a slice of the source's text lies.
pub(crate) fn place(source: &Arc<Source>, slice: &str) -> Span {
    let start = slice.as_ptr().addr() - source.text().as_ptr().addr();
    source.span(start..start + slice.len())
}

pub(crate) fn parse(source: &Arc<Source>) -> Checked<File<'_>> {
    let mut file = File::default();
    let mut errors = Vec::new();
    let mut rest = source.text();
    while !rest.is_empty() && errors.len() < MOST_ERRORS {
        while let Some((entry, after)) = plain::entry(rest) {
            file.entries.push(entry);
            rest = after;
        }
        let piece;
        (piece, rest) = rest.split_at(end_of_piece(rest));
        let Ok(tokens) = Grammar::parse(Rule::file, piece) else { unreachable!("anything may be a stray") };
        let (mut previous, mut lost) = (Rule::file, false);
        for token in tokens.flatten() {
            let (rule, text) = (token.as_rule(), token.as_str());
            // The rest of a statement that has gone wrong says nothing new.
            lost &= !(rule == Rule::address || rule == Rule::heading && mistake::opens_line(source, text));
            if lost {
                continue;
            }
            let known_errors = errors.len();
            let nothing = &text[text.len()..];
            match (rule, file.entries.last_mut(), file.declarations.last_mut()) {
                (Rule::address, ..) => {
                    file.entries.push(Entry { address: text, data: nothing, colon_before_data: false })
                }
                (Rule::numbers | Rule::shorthand, Some(entry), _) => entry.data = text,
                (Rule::extra_colon, Some(entry), _) => entry.colon_before_data = true,
                (Rule::heading, ..) => {
                    errors.extend(mistake::in_heading(source, text, previous));
                    file.declarations.push(Declaration { heading: text, body: nothing });
                }
                (Rule::words, _, Some(declaration)) => {
                    declaration.body = text;
                    // A keyword taken for a name would spoil every statement that uses it.
                    if let Some(error) = mistake::in_body(source, declaration) {
                        errors.push(error);
                        return Err(errors);
                    }
                }
                (Rule::stray, ..) => errors.push(mistake::in_stray(source, text, previous)),
                _ => {}
            }
            if errors.len() == MOST_ERRORS {
                break;
            }
            (previous, lost) = (rule, errors.len() > known_errors);
        }
    }
    if errors.is_empty() { Ok(file) } else { Err(errors) }
}

/// A line that opens an entry is never within a comment or another statement.
fn end_of_piece(text: &str) -> usize {
    let bytes = text.as_bytes();
    (PIECE..bytes.len()).find(|&at| bytes[at - 1] == b'\n' && opens_entry(&bytes[at..])).unwrap_or(bytes.len())
}

#[inline]
fn opens_entry(text: &[u8]) -> bool {
    matches!(text, [b'T' | b'O' | b'R', b':', ..] | [b'T' | b'O' | b'R', b' ', b':', ..])
}
