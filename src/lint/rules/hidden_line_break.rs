use std::sync::Arc;

use super::{Check, Rule, finding};
use crate::diagnostic::{Diagnostic, Severity, Source};
use crate::syntax::comments;

pub(super) static RULE: Rule = Rule {
    name: "hidden-line-break",
    severity: Severity::Warning,
    summary: "a comment runs on past a character that some programs show as the end of a line",
    explanation: "Text pasted from a document may break its lines with U+2028, U+2029, U+0085, a form feed or a vertical tab. \
        None of them ends a comment, so what looks like the next line is not read.",
    example: "const one = 1  # and\u{2028}const two = 2",
    check: Check::Text(check),
};

const BREAKS: [char; 5] = ['\u{2028}', '\u{2029}', '\u{85}', '\u{c}', '\u{b}'];

fn check(source: &Arc<Source>) -> Vec<Diagnostic> {
    let findings = comments(source.text()).filter_map(|(start, comment)| {
        let (offset, mark) = comment.char_indices().find(|(_, character)| BREAKS.contains(character))?;
        let span = source.span(start + offset + mark.len_utf8()..start + comment.len());
        let message = format!("this is still part of the comment, as U+{:04X} does not end a line", u32::from(mark));
        Some(finding(message, &span).help("put an ordinary line break or a space in its place"))
    });
    findings.collect()
}
