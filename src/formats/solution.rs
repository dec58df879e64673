//! The JSON of `solve`.

use std::path::PathBuf;

use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Solved {
    pub task: String,
    pub lower: f64,
    pub upper: f64,
    pub seconds: f64,
    pub load_seconds: f64,
    pub stopped: Stopped,
    /// The number of steps that count, if not all.
    #[serde(skip)]
    pub horizon: Option<u32>,
    #[serde(skip)]
    pub written: Option<WrittenPolicy>,
}

/// A controller that was written in pomdp-solve's formats.
pub(crate) struct WrittenPolicy {
    pub prefix: PathBuf,
    pub nodes: usize,
    pub value: f64,
}

/// Why the planner stopped.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stopped {
    Precision,
    Interrupt,
    Timeout,
    Stalled,
}
