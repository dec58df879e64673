//! Summaries of runs over their seeds.

use std::sync::Arc;

use indexmap::IndexMap;

use super::archive::Runs;
use super::case::Case;
use super::findings::Findings;
use super::looping::Looping;
use super::record::{Evaluation, Tuned};
use super::scale::{Scale, Share};
use crate::compile::Value;
use crate::diagnostic::Diagnostic;
use crate::interface::Word;
use crate::stats::{Tally, chance_to_exceed};

/// All that one experiment found.
pub(crate) struct Outcome {
    pub name: Option<Word>,
    pub sweeps: Vec<Word>,
    pub seeds: usize,
    /// A case whose every run failed has none.
    pub results: Vec<CaseResult>,
    pub failures: Vec<Failure>,
    /// Nothing is judged if a run failed.
    pub findings: Findings,
}

pub(crate) struct Failure {
    pub case: Arc<Case>,
    pub seed: u64,
    pub cause: Diagnostic,
}

/// All the runs of one agent on one task.
pub(crate) struct CaseResult {
    pub case: Arc<Case>,
    pub scale: Option<Scale>,
    pub runs: Runs,
    /// Each run's last evaluation.
    finals: Vec<Evaluation>,
    /// The return at each checkpoint that every run has.
    pub curve: Vec<CurvePoint>,
    /// Over all of training. Each is `None` unless every run has it.
    pub training_return: Option<Tally>,
    pub regret: Option<Tally>,
    pub looping: Looping,
    pub steps: Tally,
    pub episodes: Tally,
    /// How many runs `stop` ended early.
    pub stopped: usize,
    /// In how many a network's values began to run away.
    pub limited_targets: usize,
    pub tuned: Option<Tuned>,
    pub facts: IndexMap<String, Tally>,
    /// For an agent that learns where to look: each perceptual action, and its share of the decisions.
    pub looks: IndexMap<Word, Tally>,
    /// The inputs that the first run suppressed.
    pub suppressed: Vec<String>,
}

pub(crate) struct CurvePoint {
    pub at: u64,
    pub returns: Tally,
    /// Of the episodes of training that ended since the checkpoint before, in the runs that had any.
    pub training_returns: Tally,
}

/// How one agent's returns stand against another's.
pub(crate) struct Comparison {
    pub lead: f64,
    /// Half the width of the lead's 95% interval.
    pub margin: Option<f64>,
    /// That a run of the one beats a run of the other.
    pub probability: f64,
}

impl Outcome {
    /// The results that share a task and a point of the sweeps.
    pub fn by_setting(&self) -> impl Iterator<Item = &[CaseResult]> {
        self.results.chunk_by(|a, b| a.case.task.label == b.case.task.label && a.case.point == b.case.point)
    }
}

impl Comparison {
    pub(super) fn of(ours: &[f64], theirs: &[f64]) -> Self {
        let [one, other] = [ours, theirs].map(|returns| Tally::from_iter(returns.iter().copied()));
        Self {
            lead: one.mean() - other.mean(),
            margin: one.margin_against(&other),
            probability: chance_to_exceed(ours, theirs),
        }
    }

    /// By their last evaluations.
    pub fn between(one: &CaseResult, other: &CaseResult) -> Self {
        let returns = |result: &CaseResult| result.finals.iter().map(|last| last.mean_return).collect::<Vec<_>>();
        Self::of(&returns(one), &returns(other))
    }

    /// Of each agent in one setting with each later one.
    pub fn within(results: &[CaseResult]) -> impl Iterator<Item = (&CaseResult, &CaseResult, Self)> {
        results.iter().enumerate().flat_map(move |(position, one)| {
            results[position + 1..].iter().map(move |other| (one, other, Self::between(one, other)))
        })
    }
}

impl CaseResult {
    pub(super) fn of(case: Arc<Case>, scale: Option<Scale>, runs: Runs) -> Result<Self, Diagnostic> {
        let first = runs.first()?;
        let mut curve: Vec<_> = first
            .checkpoints
            .iter()
            .map(|&(at, _)| CurvePoint { at, returns: Tally::default(), training_returns: Tally::default() })
            .collect();
        curve.dedup_by_key(|point| point.at);
        let (optimum, mut looping) = (optimum_in_training(&case, scale), Looping::default());
        let (mut training_return, mut regret) = (Some(Tally::default()), Some(Tally::default()));
        let (mut steps, mut episodes, mut stopped, mut limited_targets) = (Tally::default(), Tally::default(), 0, 0);
        let (mut finals, mut facts, mut looks) = (Vec::new(), IndexMap::<_, Tally>::new(), IndexMap::<_, Tally>::new());
        for run in runs.map(Arc::clone) {
            let run = run?;
            finals.push(run.last().evaluation);
            let mut earlier = None;
            curve.retain_mut(|point| {
                let Some(then) = run.at(point.at) else { return false };
                point.returns.add(then.evaluation.mean_return);
                then.training_since(earlier.replace(then))
                    .iter()
                    .for_each(|since| point.training_returns.add(since.mean_return));
                true
            });
            for (tally, value) in
                [(&mut training_return, run.last().training_return()), (&mut regret, run.last().regret(optimum))]
            {
                *tally = tally.zip(value).map(|(mut tally, value)| {
                    tally.add(value);
                    tally
                });
            }
            if case.schedule.exploration == 0.0 && Arc::ptr_eq(&case.model, &case.tests[0]) {
                looping.add(&run, scale);
            }
            steps.add(run.last().trained.steps as f64);
            episodes.add(run.last().trained.episodes as f64);
            stopped += usize::from(run.stopped);
            limited_targets += usize::from(run.limited_targets);
            run.facts.iter().for_each(|(fact, value)| facts.entry(fact.clone()).or_default().add(*value));
            for (look, share) in &run.looks {
                looks.entry(case.model.interface.actions[*look].name.clone()).or_default().add(*share);
            }
        }
        let suppressed = first.details.suppressed.clone();
        Ok(Self {
            tuned: first
                .tuned
                .clone()
                .filter(|tuned| case.tuning.as_ref().is_some_and(|own| own.candidates.len() == tuned.returns.len())),
            limited_targets,
            case,
            scale,
            runs,
            finals,
            curve,
            training_return,
            regret,
            looping,
            steps,
            episodes,
            stopped,
            facts,
            looks,
            suppressed,
        })
    }

    /// The name and the value of each setting that `tune` chose.
    pub fn chosen(&self) -> Option<impl Iterator<Item = (&Word, &Value)>> {
        let (tuning, tuned) = self.case.tuning.as_ref().zip(self.tuned.as_ref())?;
        Some(tuning.names.iter().zip(&tuning.candidates[tuned.chosen()].0))
    }

    /// How many runs its means leave out.
    pub fn failed(&self) -> usize {
        self.case.seeds.len() - self.runs.seeds.len()
    }

    pub fn last(&self, measure: impl Fn(&Evaluation) -> f64) -> Tally {
        self.finals.iter().map(measure).collect()
    }

    /// The last evaluations, averaged over seeds.
    pub fn mean_evaluation(&self) -> Evaluation {
        Evaluation::mean(&self.finals)
    }

    pub fn score(&self, mean_return: f64) -> Share {
        self.scale.map(|scale| scale.score(mean_return)).unwrap_or_default()
    }

    pub fn memory_gain(&self, mean_return: f64) -> Share {
        self.scale.map(|scale| scale.memory_gain(mean_return)).unwrap_or_default()
    }

    /// What regret is counted from, if the task that was trained on has a settled optimum.
    pub fn optimum_in_training(&self) -> Option<f64> {
        optimum_in_training(&self.case, self.scale)
    }
}

fn optimum_in_training(case: &Case, scale: Option<Scale>) -> Option<f64> {
    scale.filter(|_| Arc::ptr_eq(&case.model, &case.tests[0]))?.settled_optimum()
}
