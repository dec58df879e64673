//! While another program calls a command, what would go to the terminal is kept for it.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::diagnostic::Diagnostic;

thread_local! {
    /// A command speaks only from the thread that it was called on, so several can be captured at once.
    static TRANSCRIPT: RefCell<Option<Transcript>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub(super) struct Transcript {
    pub output: Vec<u8>,
    pub diagnostics: Vec<Diagnostic>,
    cancelled: Arc<AtomicBool>,
}

/// Setting `cancelled` stands in for Ctrl-C.
pub(super) fn captured<T>(cancelled: Arc<AtomicBool>, work: impl FnOnce() -> T) -> (T, Transcript) {
    TRANSCRIPT.set(Some(Transcript { cancelled, ..Transcript::default() }));
    (work(), TRANSCRIPT.take().unwrap_or_default())
}

pub(super) fn with<T>(act: impl FnOnce(Option<&mut Transcript>) -> T) -> T {
    TRANSCRIPT.with_borrow_mut(|transcript| act(transcript.as_mut()))
}

pub(super) fn is_on() -> bool {
    with(|transcript| transcript.is_some())
}

pub(super) fn cancellation() -> Option<Arc<AtomicBool>> {
    with(|transcript| Some(transcript?.cancelled.clone()))
}
