//! A syntax error, with what is needed to go on after it.

use std::sync::Arc;

use super::pomdp::HEADINGS;
use super::scan::tokens;
use crate::diagnostic::{Diagnostic, Source};

pub(super) struct SyntaxError {
    /// Its place is on the line to leave out when parsing again.
    pub diagnostic: Box<Diagnostic>,
    /// Whether the rest of the file is beyond reading.
    pub fatal: bool,
}

impl SyntaxError {
    pub fn new(diagnostic: Diagnostic, fatal: bool) -> Self {
        Self { diagnostic: Box::new(diagnostic), fatal }
    }

    pub fn offset(&self) -> usize {
        self.diagnostic.span().map_or(0, |span| span.start())
    }
}

/// A browser may save a model as `hallway.POMDP.txt`, and then every line of it would be an error.
pub(super) fn check_format(source: &Arc<Source>, text: &str) -> Result<(), SyntaxError> {
    match tokens(text).take(2).collect::<Vec<_>>()[..] {
        [(start, heading), (colon, ":")] if HEADINGS.contains(&heading) => {
            let error = Diagnostic::error("syntax", "this opens like a .POMDP file, but is read as a .task file");
            let error = error.at(&source.span(start..colon + 1));
            Err(SyntaxError::new(
                error.help("a command reads that format from a name that ends in .POMDP or .MDP"),
                true,
            ))
        }
        _ => Ok(()),
    }
}
