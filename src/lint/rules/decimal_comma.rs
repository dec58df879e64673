use std::sync::Arc;

use super::{Check, Rule, finding};
use crate::diagnostic::{Diagnostic, Severity, Source};
use crate::syntax::tokens;

pub(super) static RULE: Rule = Rule {
    name: "decimal-comma",
    severity: Severity::Warning,
    summary: "what looks like one number with a comma in it is read as two",
    explanation: "A comma always separates, so `[0,1, 0,25]` has four members. Write a fraction with a point and thousands \
        with `_`, or put a space after the comma. The rule speaks where the other commas in the same brackets have a space, or \
        where the second number starts with a needless 0.",
    example: "const slips = [0,1, 0,25]",
    check: Check::Text(check),
};

#[derive(Default)]
struct List<'a> {
    has_spaced_comma: bool,
    /// The numbers on both sides of each comma without a space, after the offset of the first.
    pairs: Vec<(usize, &'a str, &'a str)>,
}

fn check(source: &Arc<Source>) -> Vec<Diagnostic> {
    let (text, mut open, mut findings) = (source.text(), Vec::<List<'_>>::new(), Vec::new());
    let is_whole = |token: &str| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_digit());
    let mut previous = [(0, ""); 2];
    for (offset, token) in tokens(text) {
        let [(start, before), (_, between)] = previous;
        match (token, open.last_mut()) {
            ("(" | "[" | "{", _) => open.push(List::default()),
            (")" | "]" | "}", _) => {
                let List { has_spaced_comma, pairs } = open.pop().unwrap_or_default();
                let odd =
                    pairs.into_iter().find(|(.., after)| has_spaced_comma || after.len() > 1 && after.starts_with('0'));
                findings.extend(odd.map(|(start, before, after)| {
                    let span = source.span(start..start + before.len() + 1 + after.len());
                    finding(format!("`{before},{after}` is read as two numbers"), &span)
                        .help(format!("write `{before}.{after}` for one, or `{before}, {after}` for two"))
                }));
            }
            (",", Some(list)) => list.has_spaced_comma |= text[offset + 1..].starts_with(' '),
            (_, Some(list))
                if between == "," && is_whole(before) && is_whole(token) && offset == start + before.len() + 1 =>
            {
                list.pairs.push((start, before, token));
            }
            _ => {}
        }
        previous = [previous[1], (offset, token)];
    }
    findings
}
