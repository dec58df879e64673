//! Checks brackets and quotes before the grammar runs, since it cannot say which one was left open.

use std::sync::Arc;

use super::limits::{DEEPEST_NESTING, too_deep};
use super::{error::SyntaxError, pasted, scan::code_characters};
use crate::diagnostic::{Diagnostic, Source};

pub(super) fn check(source: &Arc<Source>, text: &str) -> Result<(), SyntaxError> {
    let odd = |offset| SyntaxError::new(pasted::refusal(source, offset, "the language"), false);
    // An odd character on the line may be the quote or the bracket that is missing.
    let error = |offset: usize, message: String, fatal| {
        let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let mut line = code_characters(text).skip_while(|(at, _)| *at < start).take_while(|(_, next)| *next != '\n');
        let plain = SyntaxError::new(Diagnostic::error("syntax", message).at(&source.span(offset..offset + 1)), fatal);
        line.find(|(_, character)| pasted::is_foreign(*character)).map_or(plain, |(at, _)| odd(at))
    };
    let unclosed =
        |offset: usize, opener: char| error(offset, format!("this `{opener}` is never closed"), opener == '{');
    let mut open: Vec<(usize, char)> = Vec::new();
    // The first `{` whose `}` is indented less than it is: the likeliest to have lost its own.
    let mut suspect = None;
    for (offset, character) in code_characters(text) {
        match character {
            '“' | '”' | '„' => return Err(odd(offset)),
            '"' => {
                let is_long = text[offset..].starts_with("\"\"\"");
                return Err(error(offset, "this text has no closing quote".to_owned(), is_long));
            }
            '(' | '[' | '{' if open.len() == DEEPEST_NESTING => {
                return Err(SyntaxError::new(too_deep(&source.span(offset..offset + 1)), true));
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
                _ => return Err(error(offset, format!("this `{character}` closes nothing"), character == '}')),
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

fn indentation(text: &str, offset: usize) -> usize {
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    line.len() - line.trim_start().len()
}
