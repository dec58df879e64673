//! Writes the lines, with their comments.

use std::ops::Range;

use super::page::{Page, Token};
use super::{INDENT, WIDTH};
use crate::syntax::Rule;

pub(super) fn text(page: &Page<'_>) -> String {
    let starts =
        std::iter::successors(Some(0), |&start| Some(page.line_end(start)).filter(|&end| end < page.tokens.len()));
    let lines: Vec<Range<usize>> = starts.map(|start| start..page.line_end(start)).collect();
    let are_neighbours = |upper: &Range<usize>, lower: &Range<usize>| {
        is_short_action(page, upper)
            && is_short_action(page, lower)
            && page.tokens[lower.start].written.lines.is_empty()
    };
    let mut text = String::new();
    for run in lines.chunk_by(are_neighbours) {
        for (line, padding) in run.iter().zip(paddings(page, run)) {
            write_above(&mut text, page, line.start);
            text.extend(std::iter::repeat_n(' ', page.tokens[line.start].indentation));
            for (count, token) in page.tokens[line.clone()].iter().enumerate() {
                let spaces = usize::from(count > 0 && !token.gap.tight) + if count == 2 { padding } else { 0 };
                text.extend(std::iter::repeat_n(' ', spaces));
                text.extend([token.text, token.separator]);
            }
        }
    }
    text
}

/// Ends the line before, and writes the comments above this one. Blank lines do not pad the inside of brackets.
fn write_above(text: &mut String, page: &Page<'_>, position: usize) {
    let token = &page.tokens[position];
    let before = position.checked_sub(1).map(|before| &page.tokens[before]);
    if before.is_some() {
        text.extend(token.written.remark.into_iter().flat_map(|remark| ["  ", remark]));
        text.push('\n');
    }
    let mut lines = &token.written.lines[..];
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
fn is_short_action(page: &Page<'_>, line: &Range<usize>) -> bool {
    matches!(
        &page.tokens[line.clone()],
        [keyword, _, brace, .., last]
            if keyword.rule == Rule::kw_action && brace.rule == Rule::open_brace && last.rule == Rule::close_brace
    )
}

/// The spaces that line up the braces of neighbouring actions, if there is room for them.
fn paddings(page: &Page<'_>, run: &[Range<usize>]) -> Vec<usize> {
    let end =
        |tokens: Range<usize>| page.columns(tokens.clone(), page.tokens[tokens.start].indentation).last().unwrap_or(0);
    let heads: Vec<usize> = run.iter().map(|line| end(line.start..line.end.min(line.start + 2))).collect();
    let widest = heads.iter().copied().max().unwrap_or(0);
    let fits = run.iter().zip(&heads).all(|(line, head)| end(line.clone()) + widest - head <= WIDTH);
    heads.iter().map(|head| if fits { widest - head } else { 0 }).collect()
}
