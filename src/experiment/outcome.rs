//! Summaries of runs over their seeds.

use std::sync::Arc;

use indexmap::IndexMap;

use super::archive::Runs;
use super::case::Case;
use super::findings::Findings;
use super::record::Evaluation;
use super::scale::Scale;
use crate::diagnostic::Diagnostic;
use crate::interface::Word;
use crate::stats::{Tally, chance_to_exceed};

/// The share of the way to the optimum at which a task counts as learned.
const LEARNED: f64 = 0.9;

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
    pub curve: Vec<(u64, Tally)>,
    pub steps: Tally,
    pub episodes: Tally,
    /// How many runs `stop` ended early.
    pub stopped: usize,
    pub facts: IndexMap<String, Tally>,
    /// For an agent that learns where to look: each perceptual action, and its share of the decisions.
    pub looks: IndexMap<Word, Tally>,
    /// The inputs that the first run suppressed.
    pub suppressed: Vec<String>,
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

    /// Of each agent in one setting with each later one, by their last evaluations.
    pub fn within(results: &[CaseResult]) -> impl Iterator<Item = (&CaseResult, &CaseResult, Self)> {
        let returns = |result: &CaseResult| result.finals.iter().map(|last| last.mean_return).collect::<Vec<_>>();
        results.iter().enumerate().flat_map(move |(position, one)| {
            results[position + 1..].iter().map(move |other| (one, other, Self::of(&returns(one), &returns(other))))
        })
    }
}

impl CaseResult {
    pub(super) fn of(case: Arc<Case>, scale: Option<Scale>, runs: Runs) -> Result<Self, Diagnostic> {
        let first = runs.first()?;
        let mut curve: Vec<_> = first.checkpoints.iter().map(|(at, _)| (*at, Tally::default())).collect();
        curve.dedup_by_key(|(at, _)| *at);
        let (mut steps, mut episodes, mut stopped) = (Tally::default(), Tally::default(), 0);
        let (mut finals, mut facts, mut looks) = (Vec::new(), IndexMap::<_, Tally>::new(), IndexMap::<_, Tally>::new());
        for run in runs.map(Arc::clone) {
            let run = run?;
            finals.push(run.last().evaluation);
            curve.retain_mut(|(at, tally)| run.at(*at).map(|then| tally.add(then.evaluation.mean_return)).is_some());
            steps.add(run.last().trained.steps as f64);
            episodes.add(run.last().trained.episodes as f64);
            stopped += usize::from(run.stopped);
            run.facts.iter().for_each(|(fact, value)| facts.entry(fact.clone()).or_default().add(*value));
            for (look, share) in &run.looks {
                looks.entry(case.model.interface.actions[*look].name.clone()).or_default().add(*share);
            }
        }
        let suppressed = first.details.suppressed.clone();
        Ok(Self { case, scale, runs, finals, curve, steps, episodes, stopped, facts, looks, suppressed })
    }

    pub fn last(&self, measure: impl Fn(&Evaluation) -> f64) -> Tally {
        self.finals.iter().map(measure).collect()
    }

    /// The last evaluations, averaged over seeds.
    pub fn mean_evaluation(&self) -> Evaluation {
        Evaluation::mean(&self.finals)
    }

    pub fn score(&self, mean_return: f64) -> Option<f64> {
        self.scale?.score(mean_return)
    }

    pub fn memory_gain(&self, mean_return: f64) -> Option<f64> {
        self.scale?.memory_gain(mean_return)
    }

    /// The return that counts as learned: most of the memory gain, or of the score where memory does not help.
    pub(super) fn learned_return(&self) -> Option<f64> {
        self.scale.map(|scale| scale.floor() + LEARNED * (scale.optimal - scale.floor()))
    }
}
