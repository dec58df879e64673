//! A syntax error, with what is needed to go on after it.

use crate::diagnostic::Diagnostic;

pub(super) struct Mistake {
    /// Its place is on the line to leave out when parsing again.
    pub diagnostic: Box<Diagnostic>,
    /// Whether the rest of the file is beyond reading.
    pub fatal: bool,
}

impl Mistake {
    pub fn new(diagnostic: Diagnostic, fatal: bool) -> Self {
        Self { diagnostic: Box::new(diagnostic), fatal }
    }

    pub fn offset(&self) -> usize {
        self.diagnostic.span().map_or(0, |span| span.start())
    }
}
