//! Writes the lines, with their comments.

use std::ops::Range;

use super::document::{Document, Token};
use super::{INDENT, WIDTH};
use crate::syntax::Rule;

pub(super) fn text(document: &Document<'_>) -> String {
    let starts = std::iter::successors(Some(0), |&start| {
        Some(document.line_end(start)).filter(|&end| end < document.tokens.len())
    });
    let lines: Vec<Range<usize>> = starts.map(|start| start..document.line_end(start)).collect();
    let are_neighbours = |upper: &Range<usize>, lower: &Range<usize>| {
        is_short_action(document, upper)
            && is_short_action(document, lower)
            && document.tokens[lower.start].trivia.lines.is_empty()
    };
    let mut text = String::new();
    for run in lines.chunk_by(are_neighbours) {
        for (line, padding) in run.iter().zip(paddings(document, run)) {
            write_above(&mut text, document, line.start);
            text.extend(std::iter::repeat_n(' ', document.tokens[line.start].indentation));
            for (count, token) in document.tokens[line.clone()].iter().enumerate() {
                let spaces = usize::from(count > 0 && !token.gap.tight) + if count == 2 { padding } else { 0 };
                text.extend(std::iter::repeat_n(' ', spaces));
                text.extend([token.text, token.separator]);
            }
        }
    }
    text
}

/// Ends the line before, and writes the comments above this one. Blank lines do not pad the inside of brackets.
fn write_above(text: &mut String, document: &Document<'_>, position: usize) {
    let token = &document.tokens[position];
    let before = position.checked_sub(1).map(|before| &document.tokens[before]);
    if before.is_some() {
        text.extend(token.trivia.trailing_comment.into_iter().flat_map(|trailing_comment| ["  ", trailing_comment]));
        text.push('\n');
    }
    let mut lines = &token.trivia.lines[..];
    if before.is_none_or(Token::is_opener) {
        lines = lines.strip_prefix(&[""]).unwrap_or(lines);
    }
    if token.is_closer() || token.rule == Rule::EOI {
        lines = lines.strip_suffix(&[""]).unwrap_or(lines);
    }
    let indentation = token.indentation + if token.is_closer() { INDENT } else { 0 };
    for line in lines {
        text.extend(std::iter::repeat_n(' ', if line.is_empty() { 0 } else { indentation }));
        text.extend([line, "\n"]);
    }
}

/// Whether the line is like `action left { … }`.
fn is_short_action(document: &Document<'_>, line: &Range<usize>) -> bool {
    matches!(
        &document.tokens[line.clone()],
        [keyword, _, brace, .., last]
            if keyword.rule == Rule::kw_action && brace.rule == Rule::open_brace && last.rule == Rule::close_brace
    )
}

/// The spaces that line up the braces of neighbouring actions, if there is room for them.
fn paddings(document: &Document<'_>, run: &[Range<usize>]) -> Vec<usize> {
    let end = |tokens: Range<usize>| {
        document.columns(tokens.clone(), document.tokens[tokens.start].indentation).last().unwrap_or(0)
    };
    let heads: Vec<usize> = run.iter().map(|line| end(line.start..line.end.min(line.start + 2))).collect();
    let widest = heads.iter().copied().max().unwrap_or(0);
    let fits = run.iter().zip(&heads).all(|(line, head)| end(line.clone()) + widest - head <= WIDTH);
    heads.iter().map(|head| if fits { widest - head } else { 0 }).collect()
}
