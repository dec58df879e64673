//! Errors, warnings and notes: miette's model, drawn by ariadne.

mod decimal_comma;
mod render;
mod source;
mod wording;

use std::fmt;

pub(crate) use render::Renderer;
pub(crate) use source::{Source, Span};
pub(crate) use wording::{abridged, closest, counted, listed, rounded, shortened, spanned};

/// A result that carries every independent error, not only the first.
pub(crate) type Checked<T> = Result<T, Vec<Diagnostic>>;

/// For what runs at each step. The error is boxed to keep the result small.
pub(crate) type Fallible<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Note,
    Warning,
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    /// One piece of advice to a line.
    pub help: String,
    /// The first is the place of the fault. All lie in one file.
    labels: Vec<(Span, String)>,
    /// Labels in other files, since miette gives a diagnostic one source.
    related: Vec<Diagnostic>,
}

impl Diagnostic {
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            message: message.into(),
            help: String::new(),
            labels: Vec::new(),
            related: Vec::new(),
        }
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::error(code, message).with_severity(Severity::Warning)
    }

    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn at(self, span: &Span) -> Self {
        self.label(span, "here")
    }

    pub fn label(mut self, span: &Span, text: impl Into<String>) -> Self {
        if self.span().is_none_or(|first| first.same_file(span)) {
            self.labels.push((span.clone(), text.into()));
        } else {
            self.related.push(Self::error(self.code, text).with_severity(Severity::Note).at(span));
        }
        self
    }

    pub fn help(mut self, advice: impl AsRef<str>) -> Self {
        if !self.help.is_empty() {
            self.help.push('\n');
        }
        self.help.push_str(advice.as_ref());
        self
    }

    /// Offers the candidate nearest to a misspelt word, if any is near.
    pub fn suggest<S: AsRef<str>>(self, word: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match closest(word, candidates) {
            Some(candidate) => self.help(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }

    /// As `suggest`, but lists the candidates when none is near.
    pub fn offer<S: AsRef<str>>(self, word: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        let candidates: Vec<S> = candidates.into_iter().collect();
        if candidates.is_empty() || closest(word, &candidates).is_some() {
            return self.suggest(word, candidates);
        }
        let quoted = candidates.iter().map(|candidate| format!("`{}`", candidate.as_ref()));
        self.help(format!("choose from {}", abridged(quoted, 20)))
    }

    pub fn span(&self) -> Option<&Span> {
        self.labels.first().map(|(span, _)| span)
    }

    /// Each labelled place, in whatever file.
    pub fn places(&self) -> impl Iterator<Item = (&Span, &str)> {
        let elsewhere = self.related.iter().filter_map(|note| Some((note.span()?, &*note.message)));
        self.labels.iter().map(|(span, text)| (span, &**text)).chain(elsewhere)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Readies diagnostics for a reader: in order, with one of those that say the same at one place.
pub(crate) fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.iter_mut().for_each(decimal_comma::point_out);
    let place = |diagnostic: &Diagnostic| diagnostic.span().map(|span| (span.source().name().to_owned(), span.start()));
    diagnostics.sort_by_cached_key(place);
    let mut seen = rustc_hash::FxHashSet::default();
    diagnostics.retain(|diagnostic| seen.insert((place(diagnostic), diagnostic.message.clone())));
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}

impl From<Box<Self>> for Diagnostic {
    fn from(fault: Box<Self>) -> Self {
        *fault
    }
}

impl From<Box<Diagnostic>> for Vec<Diagnostic> {
    fn from(fault: Box<Diagnostic>) -> Self {
        vec![*fault]
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

impl miette::Diagnostic for Diagnostic {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.code))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.severity {
            Severity::Note => miette::Severity::Advice,
            Severity::Warning => miette::Severity::Warning,
            Severity::Error => miette::Severity::Error,
        })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        (!self.help.is_empty()).then(|| Box::new(&self.help) as _)
    }

    fn source_code(&self) -> Option<&dyn miette::SourceCode> {
        self.span().map(|span| span.source().as_miette())
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = miette::LabeledSpan> + '_>> {
        let labels = self.labels.iter().map(|(span, text)| miette::LabeledSpan::at(span.range(), text));
        Some(Box::new(labels))
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn miette::Diagnostic> + '_>> {
        Some(Box::new(self.related.iter().map(|related| related as _)))
    }
}
