//! What one run leaves behind. Result folders store this, so a field may be added with a default, but never changed.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::episodes::Count;
use crate::interface::{Action, Reading};
use crate::stats::mean;

/// What must be kept during training, beyond returns.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub learned: bool,
    pub sampled: bool,
    pub timed: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Run {
    pub seed: u64,
    /// In order of time, each with its place on the learning curve.
    pub checkpoints: Vec<(u64, Checkpoint)>,
    /// For each phase, the position of the checkpoint at its end.
    pub(super) phase_ends: Vec<usize>,
    /// Whether `stop` ended its training early.
    pub stopped: bool,
    pub perceptual_steps: u64,
    pub sensing_cost: f64,
    /// What the agent had learned by the end, in numbers.
    pub facts: IndexMap<String, f64>,
    /// For an agent that learns where to look: each perceptual action, and its share of the decisions.
    pub(super) looks: Vec<(Action, f64)>,
    #[serde(rename = "showcase")]
    pub details: FirstSeedDetails,
}

/// What is kept of the first seed alone.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct FirstSeedDetails {
    /// The inputs that it suppressed, in the order that it met them.
    pub suppressed: Vec<String>,
    /// What it learned, in DOT, and as a `.task` file.
    pub diagram: Option<String>,
    pub task: Option<String>,
    pub episodes: Vec<Vec<Moment>>,
}

/// One moment of an episode.
#[derive(Serialize, Deserialize)]
pub(crate) struct Moment {
    pub state: String,
    pub place: Option<[i64; 2]>,
    pub seen: String,
    /// What the agent then did, and its reward. The last moment has none.
    #[serde(rename = "deed")]
    pub taken: Option<(String, f64)>,
    /// How the episode ended here, if it did.
    pub ending: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub trained: Count,
    pub evaluation: Evaluation,
    /// Spent on training so far. Only an experiment that asks is timed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) cpu_seconds: Option<f64>,
    /// By what the sensors show. Empty unless a claim or a table asks for values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) values: Vec<(Vec<Reading>, ActionValues)>,
}

/// Means over the episodes of one evaluation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Evaluation {
    pub mean_return: f64,
    pub success_rate: f64,
    pub overt_steps: f64,
    pub perceptual_steps: f64,
    pub sensing_cost: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ActionValues {
    pub learned: Option<Vec<f64>>,
    /// For each action, the sum of the returns that followed it, and their number.
    pub sampled: Option<Vec<(f64, f64)>>,
}

impl Evaluation {
    pub(super) fn mean(all: &[Self]) -> Self {
        let over_all = |measure: fn(&Self) -> f64| mean(&all.iter().map(measure).collect::<Vec<_>>());
        Self {
            mean_return: over_all(|one| one.mean_return),
            success_rate: over_all(|one| one.success_rate),
            overt_steps: over_all(|one| one.overt_steps),
            perceptual_steps: over_all(|one| one.perceptual_steps),
            sensing_cost: over_all(|one| one.sensing_cost),
        }
    }
}

impl Run {
    /// Whether a run that was read from a file can be asked about.
    pub fn is_whole(&self) -> bool {
        !self.phase_ends.is_empty() && self.phase_ends.iter().all(|end| *end < self.checkpoints.len())
    }

    pub fn last(&self) -> &Checkpoint {
        &self.checkpoints[self.checkpoints.len() - 1].1
    }

    pub(super) fn at(&self, amount: u64) -> Option<&Checkpoint> {
        let after = self.checkpoints.partition_point(|(at, _)| *at <= amount);
        self.checkpoints[..after].last().filter(|(at, _)| *at == amount).map(|(_, checkpoint)| checkpoint)
    }

    pub(super) fn look_share(&self, action: Action) -> Option<f64> {
        self.looks.iter().find(|(look, _)| *look == action).map(|(_, share)| *share)
    }

    /// The steps before the first evaluation that reaches the target, or infinity if none does.
    pub(super) fn steps_to_learn(&self, target: f64) -> f64 {
        let learned = self.checkpoints.iter().find(|(_, checkpoint)| checkpoint.evaluation.mean_return >= target);
        learned.map_or(f64::INFINITY, |(_, checkpoint)| checkpoint.trained.steps as f64)
    }
}
