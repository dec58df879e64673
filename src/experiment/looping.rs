//! Notices a greedy policy that does far worse than the same agent did while it explored.

use super::record::Run;
use super::scale::Scale;
use crate::stats::Tally;

/// The last of so many parts of training counts as late.
const PARTS: u64 = 4;
/// The drop must be this share of the way from random to optimal, and so many standard errors.
const LEAST_DROP: f64 = 0.1;
const CLEARLY: f64 = 3.0;

/// Means over the runs whose greedy policy seems to loop.
#[derive(Default)]
pub(crate) struct Looping {
    pub late_in_training: Tally,
    pub greedy: Tally,
    /// The share of the greedy episodes that ran out of steps.
    pub cut_off_rate: Tally,
}

impl Looping {
    pub(super) fn add(&mut self, run: &Run, scale: Option<Scale>) -> Option<()> {
        let (last, evaluation) = (run.last(), run.last().evaluation);
        let mut earlier = run.checkpoints.iter().rev().map(|(_, checkpoint)| checkpoint);
        let before = earlier.find(|then| then.trained.steps <= last.trained.steps - last.trained.steps.div_ceil(PARTS));
        let late = last.training_since(before)?;
        let (cut_off_rate, drop) = (evaluation.cut_off_rate?, late.mean_return - evaluation.mean_return);
        let range = scale.and_then(|scale| Some(scale.optimal.lower? - scale.random));
        let range = range.unwrap_or(late.mean_return.abs().max(evaluation.mean_return.abs()));
        let is_clear =
            drop > LEAST_DROP * range && drop > CLEARLY * libm::hypot(late.standard_error?, evaluation.standard_error?);
        (is_clear && cut_off_rate > 0.0 && cut_off_rate >= late.cut_off_rate).then(|| {
            self.late_in_training.add(late.mean_return);
            self.greedy.add(evaluation.mean_return);
            self.cut_off_rate.add(cut_off_rate);
        })
    }
}
