//! Collects the errors and warnings of one file, without repeating itself.

use std::sync::Arc;

use crate::diagnostic::{Checked, Diagnostic, Severity, Source, Span, counted, tidy};
use crate::syntax::pomdp::{MOST_ERRORS, place};

pub(super) struct Findings<'a> {
    source: &'a Arc<Source>,
    errors: Vec<Diagnostic>,
    /// Repeats included, since even an error that is not kept takes time to word.
    refusals: usize,
    /// The first warning of each kind, and how many more there were.
    warnings: Vec<(&'static str, Diagnostic, usize)>,
}

impl<'a> Findings<'a> {
    pub fn new(source: &'a Arc<Source>) -> Self {
        Self { source, errors: Vec::new(), refusals: 0, warnings: Vec::new() }
    }

    pub fn place(&self, text: &str) -> Span {
        place(self.source, text)
    }

    /// The empty slice at the top of the file, for what is missing from it.
    pub fn top(&self) -> &'a str {
        &self.source.text()[..0]
    }

    pub fn error(&self, code: &'static str, text: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, message).at(&self.place(text))
    }

    /// Gives `None`, for the caller to return.
    pub fn refuse<T>(&mut self, error: Diagnostic) -> Option<T> {
        if !self.is_full() && self.errors.iter().all(|earlier| earlier.message != error.message) {
            self.errors.push(error);
        }
        self.refusals += 1;
        None
    }

    pub fn is_full(&self) -> bool {
        self.errors.len() >= MOST_ERRORS || self.refusals >= 10 * MOST_ERRORS
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Notes something that the format forbids but whose meaning is plain.
    pub fn departure(&mut self, text: &str, message: &'static str, advice: &str) {
        self.warn(message, |findings| {
            findings.error("nonstandard-pomdp", text, message).help(format!("other solvers refuse this: {advice}"))
        });
    }

    pub fn warn(&mut self, kind: &'static str, describe: impl FnOnce(&Self) -> Diagnostic) {
        match self.warnings.iter_mut().find(|(known, ..)| *known == kind) {
            Some((.., more)) => *more += 1,
            None => self.warnings.push((kind, describe(self).with_severity(Severity::Warning), 0)),
        }
    }

    /// Ends a stage. One that gives no result has reported why.
    pub fn check<T>(&mut self, result: Option<T>) -> Checked<T> {
        result.filter(|_| self.errors.is_empty()).ok_or_else(|| {
            tidy(&mut self.errors);
            std::mem::take(&mut self.errors)
        })
    }

    pub fn into_warnings(self) -> Vec<Diagnostic> {
        let with_count = |(_, warning, more): (_, Diagnostic, usize)| match more {
            0 => warning,
            _ => warning.help(format!("the same holds in {}", counted(more, "more place"))),
        };
        let mut warnings = self.warnings.into_iter().map(with_count).collect();
        tidy(&mut warnings);
        warnings
    }
}
