//! Checks brackets and quotes before the grammar runs, since it cannot say which one was left open.

use std::sync::Arc;

use super::{DEEPEST_NESTING, mistake::Mistake};
use crate::diagnostic::{Diagnostic, Source, Span};

/// Cuts text into whole comments, whole quoted texts and single characters, each with its offset.
fn pieces(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let rest = &text[offset..];
        let character = rest.chars().next()?;
        let length = match character {
            '#' => Some(rest.find('\n').unwrap_or(rest.len())),
            '"' if rest.starts_with("\"\"\"") => rest[3..].find("\"\"\"").map(|length| length + 6),
            '"' => quoted_length(rest),
            _ => None,
        };
        let piece = (offset, &rest[..length.unwrap_or(character.len_utf8())]);
        offset += piece.1.len();
        Some(piece)
    })
}

/// A character outside comments and quoted text, or a quote that is never closed.
pub(crate) fn code_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    pieces(text).filter_map(|(offset, piece)| Some((offset, piece.parse().ok().filter(|character| *character != '#')?)))
}

pub(crate) fn comments(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).map(|(_, piece)| piece.trim_end()).filter(|piece| piece.starts_with('#'))
}

fn quoted_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    for (offset, character) in text.char_indices().skip(1).take_while(|(_, character)| *character != '\n') {
        if character == '"' && !escaped {
            return Some(offset + 1);
        }
        escaped = character == '\\' && !escaped;
    }
    None
}

pub(super) fn check(source: &Arc<Source>, text: &str) -> Result<(), Mistake> {
    let mistake = |offset: usize, message: String, fatal| Mistake {
        diagnostic: Box::new(Diagnostic::error("syntax", message).at(&source.span(offset..offset + 1))),
        offset,
        fatal,
    };
    let unclosed =
        |offset: usize, opener: char| mistake(offset, format!("this `{opener}` is never closed"), opener == '{');
    let mut open: Vec<(usize, char)> = Vec::new();
    // The first `{` whose `}` is indented less than it is: the likeliest to have lost its own.
    let mut suspect = None;
    for (offset, character) in code_characters(text) {
        match character {
            '“' | '”' | '„' => return Err(super::mistake::stray_character(source, offset, character)),
            '"' => {
                return Err(mistake(
                    offset,
                    "this text has no closing quote".to_owned(),
                    text[offset..].starts_with("\"\"\""),
                ));
            }
            '(' | '[' | '{' if open.len() == DEEPEST_NESTING => {
                return Err(Mistake {
                    diagnostic: Box::new(too_deep(&source.span(offset..offset + 1))),
                    offset,
                    fatal: true,
                });
            }
            '(' | '[' | '{' => open.push((offset, character)),
            ')' | ']' | '}' => match (open.pop(), character) {
                (Some((opened, '{')), '}') => {
                    let starts_line = text[..offset].trim_end_matches([' ', '\t']).ends_with('\n');
                    if suspect.is_none() && starts_line && indentation(text, offset) < indentation(text, opened) {
                        suspect = Some(opened);
                    }
                }
                (Some((_, '(')), ')') | (Some((_, '[')), ']') => {}
                (Some((opened, opener)), _) if opener != '{' || open.last().is_some_and(|(_, outer)| *outer != '{') => {
                    return Err(unclosed(opened, opener));
                }
                _ => return Err(mistake(offset, format!("this `{character}` closes nothing"), character == '}')),
            },
            _ => {}
        }
    }
    match open.pop() {
        Some((opened, '{')) => Err(unclosed(suspect.unwrap_or(opened), '{')),
        Some((opened, opener)) => Err(unclosed(opened, opener)),
        None => Ok(()),
    }
}

pub(super) fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::error("too-large", format!("brackets, branches and operators go more than {DEEPEST_NESTING} deep here"))
        .at(span)
        .help("name the parts with `const` or `fn`, or use `sum`, `any` or `match`")
}

fn indentation(text: &str, offset: usize) -> usize {
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    line.len() - line.trim_start().len()
}
