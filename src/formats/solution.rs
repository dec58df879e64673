//! The JSON of `solve`.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value as Json;

#[derive(Serialize)]
pub(crate) struct Solved {
    pub task: String,
    pub lower: f64,
    pub upper: f64,
    pub seconds: f64,
    pub load_seconds: f64,
    pub stopped: Stopped,
    /// One for each pair of states that look alike, if no more than two ever do.
    pub thresholds: Vec<Thresholds>,
    pub controller: Option<Rules>,
    /// The number of steps that count, if not all.
    #[serde(skip)]
    pub horizon: Option<u32>,
    #[serde(skip)]
    pub written: Option<WrittenPolicy>,
}

/// What to do at each belief between two states.
#[derive(Serialize)]
pub(crate) struct Thresholds {
    /// What the two share, such as `age=3`.
    pub given: String,
    /// What holds in the second alone, such as `hungry`. A belief is its probability.
    pub event: String,
    pub states: [String; 2],
    /// Whether the beliefs are known only to about three digits.
    pub is_rough: bool,
    pub regions: Vec<Region>,
    /// The pieces of the value function.
    pub vectors: Vec<Vector>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Region {
    pub action: String,
    pub from: f64,
    pub to: f64,
}

#[derive(Serialize)]
pub(crate) struct Vector {
    /// Where it is the best.
    #[serde(flatten)]
    pub region: Region,
    pub values: [f64; 2],
}

/// A controller in words, and in the language.
#[derive(Serialize)]
pub(crate) struct Rules {
    pub value: f64,
    pub rules: Vec<String>,
    /// Only a task in the language has one.
    pub source: Option<String>,
    /// In DOT.
    #[serde(skip)]
    pub diagram: String,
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

/// The JSON of `solve --sweep`.
#[derive(Serialize)]
pub(crate) struct Swept {
    pub task: String,
    pub parameter: String,
    pub points: Vec<SweepPoint>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Serialize)]
pub(crate) struct SweepPoint {
    pub value: Json,
    /// If it depends on the first observation, one for each of those.
    pub first_action: String,
    pub is_proved: bool,
    pub optimal_bounds: [Option<f64>; 2],
}

/// The best first action is `before` at the first of two values, and `after` at the second.
#[derive(Serialize)]
pub(crate) struct Change {
    pub between: [Json; 2],
    pub before: String,
    pub after: String,
}
