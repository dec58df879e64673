//! Describes a lint rule or an algorithm.

use crate::agents::{ALGORITHMS, DECLARATION};
use crate::diagnostic::Diagnostic;
use crate::lint::RULES;
use crate::present::explanation::{about_algorithm, about_rule, overview};

/// With no name, it lists them all.
pub(crate) fn explain(name: Option<&str>) -> Result<String, Diagnostic> {
    let Some(name) = name else { return Ok(overview()) };
    let rule = RULES.iter().find(|rule| rule.name == name).map(|rule| about_rule(rule));
    let algorithm =
        ALGORITHMS.iter().copied().chain([&DECLARATION]).find(|algorithm| algorithm.name == name).map(about_algorithm);
    rule.or(algorithm).ok_or_else(|| {
        let names = RULES.iter().map(|rule| rule.name).chain(ALGORITHMS.iter().map(|algorithm| &*algorithm.name));
        let error = Diagnostic::error("unknown-name", format!("there is no lint rule or algorithm `{name}`"));
        error.suggest(name, names).help(
            "`hidden-state explain` lists them all; `tasks NAME` prints a task, and `help NAME` explains a command",
        )
    })
}
