//! Source text, and places in it.

use std::{fmt, hash, ops::Range, sync::Arc};

pub(crate) struct Source(miette::NamedSource<String>);

impl Source {
    /// Line ends become `\n`, so nothing later needs to know how the file was saved.
    pub fn new(name: impl AsRef<str>, text: impl Into<String>) -> Arc<Self> {
        let mut text = text.into();
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Arc::new(Self(miette::NamedSource::new(name, text)))
    }

    pub fn name(&self) -> &str {
        self.0.name()
    }

    pub fn text(&self) -> &str {
        self.0.inner()
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        Span { source: self.clone(), start: range.start, end: range.end }
    }

    pub(super) fn as_miette(&self) -> &dyn miette::SourceCode {
        &self.0
    }
}

/// A range of bytes. It holds its source, so a diagnostic can be drawn wherever it ends up.
#[derive(Clone)]
pub(crate) struct Span {
    source: Arc<Source>,
    start: usize,
    end: usize,
}

impl Span {
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn text(&self) -> &str {
        &self.source.text()[self.range()]
    }

    /// The text as if written on one line, with single spaces, and without the comma that ends spread brackets.
    pub fn one_line(&self) -> String {
        let mut joined = String::new();
        for line in self.text().lines().map(str::trim).filter(|line| !line.is_empty()) {
            if line.starts_with([')', ']', '}']) && joined.ends_with(',') {
                joined.pop();
            }
            if !joined.is_empty() && !joined.ends_with(['(', '[']) && !line.starts_with([')', ']']) {
                joined.push(' ');
            }
            joined += &line.split_whitespace().collect::<Vec<_>>().join(" ");
        }
        joined
    }

    pub fn to(&self, last: &Span) -> Span {
        self.source.span(self.start..last.end)
    }

    pub fn same_file(&self, other: &Span) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
    }

    pub fn line_and_column(&self) -> (usize, usize) {
        line_and_column(self.source.text(), self.start)
    }
}

/// Both count from 1, and a column counts characters.
pub(super) fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..offset];
    let line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, line.chars().count() + 1)
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.same_file(other) && self.range() == other.range()
    }
}

impl Eq for Span {}

impl hash::Hash for Span {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.range().hash(state);
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.line_and_column();
        write!(f, "{}:{line}:{column}", self.source.name())
    }
}
