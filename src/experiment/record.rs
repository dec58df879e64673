//! What one run leaves behind. Result folders store this, so a field may be added with a default, but never changed.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::episodes::Count;
use crate::interface::{Action, Reading};
use crate::model::Cell;
use crate::stats::mean;

/// What must be kept during training, beyond returns.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Needs {
    pub learned: bool,
    pub sampled: bool,
    pub timed: bool,
}

#[derive(Default, Serialize, Deserialize)]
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) tuned: Option<Tuned>,
    /// Whether a network's values began to run away.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) limited_targets: bool,
    #[serde(rename = "showcase")]
    pub details: FirstSeedDetails,
}

/// What each candidate of `tune` earned. Every run of its case stores this.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tuned {
    /// The mean of the last evaluations, or `None` if a run failed.
    pub returns: Vec<Option<f64>>,
}

impl Tuned {
    /// The first of the best.
    pub fn chosen(&self) -> usize {
        let earned = |candidate: &usize| self.returns[*candidate].unwrap_or(f64::NEG_INFINITY);
        (0..self.returns.len()).rev().max_by(|a, b| earned(a).total_cmp(&earned(b))).unwrap_or(0)
    }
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
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub state: String,
    /// Where the picture differs from that of the moment before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<CellChange>,
    /// In place of `cells`, earlier releases kept a place in the layout, or the whole picture as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<[i64; 2]>,
    /// It also says why there is no picture, if drawing it meets a fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drawing: Option<String>,
    pub seen: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub belief: Option<RecordedBelief>,
    /// What the agent then did, and its reward. The last moment has none.
    #[serde(rename = "deed")]
    pub taken: Option<(String, f64)>,
    /// How the episode ended here, if it did.
    pub ending: Option<String>,
}

/// A column and a row, and what is there now.
pub(crate) type CellChange = ([i64; 2], Option<Cell>);

/// What an agent believed when it chose.
#[derive(Serialize, Deserialize)]
pub(crate) struct RecordedBelief {
    pub kind: BeliefKind,
    /// The likeliest things that it is unsure of, each with its probability unless it is a mean.
    pub chances: Vec<(String, Option<f64>)>,
    /// How many more there are.
    pub more: usize,
    /// Where its picture differs from that of the belief before.
    pub cells: Vec<CellChange>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BeliefKind {
    Exact,
    /// It is made of particles, or its picture is of states drawn from it.
    Sampled,
    /// Its states are those of a model that the agent learned.
    Learned,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub trained: Count,
    pub evaluation: Evaluation,
    /// Release 0.1.0 did not keep it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) training: Option<TrainingSums>,
    /// Spent on training so far. Only an experiment that asks is timed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) cpu_seconds: Option<f64>,
    /// By what the sensors show. Empty unless a claim or a table asks for values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) values: Vec<(Vec<Reading>, ActionValues)>,
}

/// Sums over the episodes of training that have ended.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct TrainingSums {
    pub returns: f64,
    pub squared_returns: f64,
    /// How many ran out of steps.
    pub cut_off: u64,
}

/// Means over the episodes that ended in a stretch of training.
pub(crate) struct TrainingMeans {
    pub mean_return: f64,
    /// One episode gives none.
    pub(super) standard_error: Option<f64>,
    pub(super) cut_off_rate: f64,
}

/// Means over the episodes of one evaluation. One that is not known is NaN, which JSON holds as null.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Evaluation {
    pub mean_return: f64,
    #[serde(deserialize_with = "known_or_not")]
    pub success_rate: f64,
    #[serde(deserialize_with = "known_or_not")]
    pub overt_steps: f64,
    #[serde(deserialize_with = "known_or_not")]
    pub perceptual_steps: f64,
    #[serde(deserialize_with = "known_or_not")]
    pub sensing_cost: f64,
    // Release 0.1.0 kept none of the rest.
    pub undiscounted_return: Option<f64>,
    /// The share of episodes that took all the steps allowed.
    pub cut_off_rate: Option<f64>,
    /// Of `mean_return`, from the chance in these episodes alone. One episode gives none.
    pub standard_error: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ActionValues {
    pub learned: Option<Vec<f64>>,
    /// For each action, the sum of the returns that followed it, and their number.
    pub sampled: Option<Vec<(f64, f64)>>,
}

fn known_or_not<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Option::deserialize(deserializer).map(|known| known.unwrap_or(f64::NAN))
}

impl Evaluation {
    pub(super) const UNKNOWN: Self = Self {
        mean_return: f64::NAN,
        success_rate: f64::NAN,
        overt_steps: f64::NAN,
        perceptual_steps: f64::NAN,
        sensing_cost: f64::NAN,
        undiscounted_return: None,
        cut_off_rate: None,
        standard_error: None,
    };

    pub(super) fn mean(all: &[Self]) -> Self {
        let over_all = |measure: fn(&Self) -> f64| mean(&all.iter().map(measure).collect::<Vec<_>>());
        let each = |measure: fn(&Self) -> Option<f64>| all.iter().map(measure).collect::<Option<Vec<_>>>();
        let root_of_squares = |errors: Vec<f64>| errors.iter().map(|error| error * error).sum::<f64>().sqrt();
        Self {
            undiscounted_return: each(|one| one.undiscounted_return).map(|each| mean(&each)),
            cut_off_rate: each(|one| one.cut_off_rate).map(|each| mean(&each)),
            standard_error: each(|one| one.standard_error).map(|errors| root_of_squares(errors) / all.len() as f64),
            mean_return: over_all(|one| one.mean_return),
            success_rate: over_all(|one| one.success_rate),
            overt_steps: over_all(|one| one.overt_steps),
            perceptual_steps: over_all(|one| one.perceptual_steps),
            sensing_cost: over_all(|one| one.sensing_cost),
        }
    }
}

impl Checkpoint {
    /// Since an earlier checkpoint, or else since training began. There are none if no episode ended.
    pub fn training_since(&self, earlier: Option<&Self>) -> Option<TrainingMeans> {
        let (now, then) = (self.training?, earlier.map_or(Some(TrainingSums::default()), |then| then.training)?);
        let episodes = self.trained.episodes.checked_sub(earlier.map_or(0, |then| then.trained.episodes))?;
        let each = |sum: f64| sum / episodes as f64;
        let mean_return = Some(each(now.returns - then.returns)).filter(|mean| mean.is_finite())?;
        let variance = (each(now.squared_returns - then.squared_returns) - mean_return * mean_return).abs();
        Some(TrainingMeans {
            mean_return,
            standard_error: (episodes > 1).then(|| (variance / (episodes - 1) as f64).sqrt()),
            cut_off_rate: each(now.cut_off as f64 - then.cut_off as f64),
        })
    }

    /// The mean return of all the episodes of training so far.
    pub fn training_return(&self) -> Option<f64> {
        Some(self.training_since(None)?.mean_return)
    }

    /// How much less those episodes earned, in all, than an optimal policy expects to.
    pub fn regret(&self, optimum: Option<f64>) -> Option<f64> {
        Some(self.trained.episodes as f64 * optimum? - self.training?.returns)
    }
}

impl Run {
    /// Before anything has happened.
    pub(super) fn empty(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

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
