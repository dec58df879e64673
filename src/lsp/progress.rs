//! Which checks a document is due for.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// Syntax, names and types. This stands in while a large task is being enumerated, which cannot be cut short.
    Definitions,
    Everything,
}

impl Depth {
    /// How long a document must have gone without a change, and without its results.
    pub fn delay(self) -> Duration {
        Duration::from_millis(match self {
            Self::Definitions => 1000,
            Self::Everything => 50,
        })
    }
}

/// How far the checks have come since a document, or a file that it uses, last changed.
pub(super) struct Progress {
    /// The identity of each file that they have asked for.
    pub uses: FxHashSet<PathBuf>,
    pub since: Instant,
    pub begun: Vec<Depth>,
    pub complete: bool,
}

impl Progress {
    pub fn due() -> Self {
        Self { uses: FxHashSet::default(), since: Instant::now(), begun: Vec::new(), complete: false }
    }
}
