//! A reply of `api`, in the terms that Python raises and warns in.

use crate::api::{self, Fault};
use crate::diagnostic::{Diagnostic, Renderer};
use crate::formats::json;

/// It may have a value in spite of errors, such as failed claims.
pub struct Reply<T> {
    pub value: Option<T>,
    pub notices: Vec<Notice>,
}

/// A diagnostic, as a terminal would show it and as `lint --json` would.
pub struct Notice {
    pub rendered: String,
    pub json: String,
}

impl<T> Reply<T> {
    /// For a step whose warnings a later one gives again.
    pub(super) fn without_warnings(mut self) -> Self {
        self.notices.retain(|_| self.value.is_none());
        self
    }
}

impl<T> From<api::Reply<T>> for Reply<T> {
    fn from(reply: api::Reply<T>) -> Self {
        Self { notices: reply.warnings().chain(&reply.errors).map(Notice::of).collect(), value: reply.value }
    }
}

impl<T> From<Result<T, Diagnostic>> for Reply<T> {
    fn from(result: Result<T, Diagnostic>) -> Self {
        Self { notices: result.as_ref().err().map(Notice::of).into_iter().collect(), value: result.ok() }
    }
}

impl Notice {
    pub(super) fn of(diagnostic: &Diagnostic) -> Self {
        let rendered = Renderer { colour: false }.render(diagnostic).trim_end().to_owned();
        Self { rendered, json: json::pretty(&json::diagnostic("", diagnostic)) }
    }
}

impl From<Fault> for Notice {
    fn from(Fault(fault): Fault) -> Self {
        Self::of(&fault)
    }
}
