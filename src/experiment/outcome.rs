//! What runs produce, and its summaries over seeds.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::claims::Findings;
use super::episodes::Count;
use super::plan::Case;
use super::scale::Scale;
use crate::agents::{Attention, Insight};
use crate::interface::{Action, Reading, Word};
use crate::stats::{margin, mean};

/// The share of the way to the optimum at which a task counts as learned.
const LEARNED: f64 = 0.9;

/// All that one experiment found.
pub(crate) struct Outcome {
    pub name: Option<Word>,
    pub sweeps: Vec<Word>,
    pub results: Vec<CaseResult>,
    pub findings: Findings,
}

/// Means over the episodes of one evaluation.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) struct Evaluation {
    pub mean_return: f64,
    pub success_rate: f64,
    pub overt_steps: f64,
    pub perceptual_steps: f64,
    pub sensing_cost: f64,
}

pub(crate) struct Checkpoint {
    pub trained: Count,
    pub evaluation: Evaluation,
    /// Spent on training so far. Only an experiment that asks is timed.
    pub(super) cpu_seconds: f64,
    /// By what the sensors show. Empty unless a claim or a table asks for values.
    pub(super) values: FxHashMap<Vec<Reading>, ActionValues>,
}

pub(super) struct ActionValues {
    pub learned: Option<Vec<f64>>,
    /// For each action, the sum of the returns that followed it, and their number.
    pub sampled: Option<Vec<(f64, f64)>>,
}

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
    /// What the agent had learned about its sensors by the end, and that in numbers.
    pub insight: Option<Insight>,
    pub facts: IndexMap<&'static str, f64>,
    /// The readings of each observation that the insight names by its id.
    pub seen: Vec<Vec<Reading>>,
}

/// All the runs of one agent on one task.
pub(crate) struct CaseResult {
    pub case: Arc<Case>,
    pub scale: Option<Scale>,
    pub runs: Vec<Run>,
}

/// A mean over seeds, with half the width of its 95% interval.
#[derive(Clone, Copy)]
pub(crate) struct Measure {
    pub mean: f64,
    pub margin: Option<f64>,
}

impl Measure {
    pub fn of(sample: impl IntoIterator<Item = f64>) -> Self {
        let sample: Vec<f64> = sample.into_iter().collect();
        Self { mean: mean(&sample), margin: margin(&sample) }
    }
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
    fn attention(&self) -> Option<&Attention> {
        if let Some(Insight::Attention(attention)) = &self.insight { Some(attention) } else { None }
    }

    pub(super) fn look_share(&self, action: Action) -> Option<f64> {
        self.attention()?.looks.iter().find(|(look, _)| *look == action).map(|(_, share)| *share)
    }

    /// The steps before the first evaluation that reaches the target, or infinity if none does.
    pub(super) fn steps_to_learn(&self, target: f64) -> f64 {
        let learned = self.checkpoints.iter().find(|(_, checkpoint)| checkpoint.evaluation.mean_return >= target);
        learned.map_or(f64::INFINITY, |(_, checkpoint)| checkpoint.trained.steps as f64)
    }

    pub fn last(&self) -> &Checkpoint {
        &self.checkpoints[self.checkpoints.len() - 1].1
    }

    pub(super) fn at(&self, amount: u64) -> Option<&Checkpoint> {
        let after = self.checkpoints.partition_point(|(at, _)| *at <= amount);
        self.checkpoints[..after].last().filter(|(at, _)| *at == amount).map(|(_, checkpoint)| checkpoint)
    }
}

impl CaseResult {
    pub fn last(&self, measure: impl Fn(&Evaluation) -> f64) -> Measure {
        Measure::of(self.runs.iter().map(|run| measure(&run.last().evaluation)))
    }

    /// The last evaluations, averaged over seeds.
    pub fn mean_evaluation(&self) -> Evaluation {
        Evaluation::mean(&self.runs.iter().map(|run| run.last().evaluation).collect::<Vec<_>>())
    }

    /// The mean over seeds of each fact that the runs have.
    pub fn facts(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let over_seeds = |fact| Measure::of(self.runs.iter().filter_map(|run| run.facts.get(fact).copied())).mean;
        self.runs[0].facts.keys().map(move |fact| (*fact, over_seeds(fact)))
    }

    /// For an agent that learns where to look: each perceptual action, and its mean share of the decisions.
    pub fn looks(&self) -> Vec<(&str, f64)> {
        let actions = self.case.model.interface.actions.iter().enumerate();
        let shares = actions.filter_map(|(action, info)| {
            let shares: Option<Vec<f64>> = self.runs.iter().map(|run| run.look_share(action)).collect();
            Some((&*info.name, mean(&shares?)))
        });
        shares.collect()
    }

    /// The inputs that the first run suppressed, in the order that it met them.
    pub fn suppressed(&self) -> Vec<String> {
        let run = &self.runs[0];
        let inputs = run.attention().into_iter().flat_map(|attention| &attention.inputs);
        let describe = |input| self.case.model.interface.describe(run.seen[input as usize].iter().copied().enumerate());
        inputs.filter(|(_, is_suppressed)| *is_suppressed).map(|(input, _)| describe(*input)).collect()
    }

    pub fn score(&self, mean_return: f64) -> Option<f64> {
        self.scale?.score(mean_return)
    }

    pub fn memory_gain(&self, mean_return: f64) -> Option<f64> {
        self.scale?.memory_gain(mean_return)
    }

    /// The mean return at each checkpoint that every run has.
    pub fn curve(&self) -> Vec<(u64, Measure)> {
        let mut places: Vec<u64> = self.runs[0].checkpoints.iter().map(|(at, _)| *at).collect();
        places.dedup();
        let returns =
            |at| self.runs.iter().map(|run| Some(run.at(at)?.evaluation.mean_return)).collect::<Option<Vec<f64>>>();
        places.into_iter().filter_map(|at| Some((at, Measure::of(returns(at)?)))).collect()
    }

    /// The return that counts as learned: most of the memory gain, or of the score where memory does not help.
    pub(super) fn learned_return(&self) -> Option<f64> {
        let Scale { random, memoryless, optimal, .. } = self.scale?;
        let floor = if self.memory_gain(optimal).is_some() { memoryless? } else { random };
        Some(floor + LEARNED * (optimal - floor))
    }
}
