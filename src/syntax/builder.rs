//! What is kept while pest's tree becomes ours. `item`, `statement`, `expression` and `experiment` do the building.

use super::limits::{DEEPEST_NESTING, too_deep};
use crate::diagnostic::{Checked, Diagnostic, Span};
use crate::interface::Word;

#[derive(Default)]
pub(super) struct Builder {
    pub errors: Vec<Diagnostic>,
    /// The symbols declared so far in the task, or outside tasks.
    pub symbols: Vec<Word>,
    depth: usize,
}

impl Builder {
    pub fn build<T>(build: impl FnOnce(&mut Self) -> T) -> Checked<T> {
        let mut builder = Self::default();
        let built = build(&mut builder);
        if builder.errors.is_empty() { Ok(built) } else { Err(builder.errors) }
    }

    /// Builds something `levels` deeper, unless that is too deep for the passes that follow.
    pub fn nested<T>(&mut self, levels: usize, span: &Span, build: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth + levels > DEEPEST_NESTING {
            self.errors.push(too_deep(span));
            return None;
        }
        self.depth += levels;
        let built = stacker::maybe_grow(256 << 10, 4 << 20, || build(self));
        self.depth -= levels;
        Some(built)
    }
}
