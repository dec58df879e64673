//! Errors and warnings.

use std::fmt;

use crate::api::Reply;
use crate::diagnostic::{self, Renderer};

/// Why something could not be done. It displays as the command would show it.
///
/// ```
/// let error = hidden_state::Project::from_text("a.task", "task T { action a { reward oops } }").unwrap_err();
/// let first = &error.diagnostics()[0];
/// assert_eq!((first.code(), first.place()), ("unknown-name", Some(("a.task", 1, 28))));
/// ```
#[derive(Clone)]
pub struct Error(Vec<Diagnostic>);

/// One error or warning. It displays with the lines of source that it is about.
#[derive(Clone)]
pub struct Diagnostic(diagnostic::Diagnostic);

impl Error {
    /// Every independent error that was found, and any warnings among them.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    pub(super) fn of(diagnostics: impl IntoIterator<Item = diagnostic::Diagnostic>) -> Self {
        Self(diagnostics.into_iter().map(Diagnostic).collect())
    }
}

impl Diagnostic {
    /// Its kind, such as `unknown-name`: the `code` of `hidden-state lint --json`.
    pub fn code(&self) -> &str {
        self.0.code
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Its file, line and column, if it has a place. Both numbers count from 1.
    pub fn place(&self) -> Option<(&str, usize, usize)> {
        let span = self.0.span()?;
        let (line, column) = span.line_and_column();
        Some((span.source().name(), line, column))
    }
}

/// A reply's value, with its warnings and any errors beside it.
pub(super) fn unpack<T>(reply: Reply<T>) -> Result<(T, Vec<Diagnostic>), Error> {
    let warnings = reply.warnings().chain(&reply.errors).cloned().map(Diagnostic).collect();
    reply.value.map(|value| (value, warnings)).ok_or_else(|| Error::of(reply.errors))
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Renderer { colour: false }.render(&self.0).trim_end())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

// `?` in `main` and `unwrap` show this form, so it is the readable one too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
