//! What an operation gives back.

use crate::diagnostic::{Checked, Diagnostic, tidy};

#[must_use]
pub(crate) struct Reply<T> {
    /// In the order that they arose.
    pub notices: Vec<Notice>,
    /// Where there is none, there are errors.
    pub value: Option<T>,
    /// There may be some beside a value, such as failed claims.
    pub errors: Vec<Diagnostic>,
}

pub(crate) enum Notice {
    /// A remark on what was done, such as which task was taken.
    Note(String),
    Warning(Diagnostic),
}

impl<T> Reply<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Reply<U> {
        Reply { notices: self.notices, value: self.value.map(change), errors: self.errors }
    }

    pub fn and_then<U>(mut self, change: impl FnOnce(T) -> Result<U, Diagnostic>) -> Reply<U> {
        let value = self.value.and_then(|value| change(value).map_err(|error| self.errors.push(error)).ok());
        Reply { notices: self.notices, value, errors: self.errors }
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.notices
            .iter()
            .filter_map(|notice| if let Notice::Warning(warning) = notice { Some(warning) } else { None })
    }
}

/// What an operation under way has had to say.
#[derive(Default)]
pub(super) struct Remarks {
    pub notices: Vec<Notice>,
    errors: Vec<Diagnostic>,
}

impl Remarks {
    pub fn note(&mut self, text: impl Into<String>) {
        self.notices.push(Notice::Note(text.into()));
    }

    pub fn warn(&mut self, warnings: impl IntoIterator<Item = Diagnostic>) {
        let mut warnings = Vec::from_iter(warnings);
        tidy(&mut warnings);
        self.notices.extend(warnings.into_iter().map(Notice::Warning));
    }

    /// For errors that leave the value worth having.
    pub fn fail(&mut self, errors: impl IntoIterator<Item = Diagnostic>) {
        self.errors.extend(errors);
    }
}

pub(super) fn reply<T>(work: impl FnOnce(&mut Remarks) -> Checked<T>) -> Reply<T> {
    let mut remarks = Remarks::default();
    let value = work(&mut remarks).map_err(|errors| remarks.fail(errors)).ok();
    tidy(&mut remarks.errors);
    Reply { notices: remarks.notices, value, errors: remarks.errors }
}
