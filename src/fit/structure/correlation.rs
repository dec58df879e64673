//! Divides a state along the strongest link between how it is entered and how it is left.
//!
//! In a noisy world no one context says much, but many faint ones add up. Alternating conditional expectations
//! (Breiman and Friedman, 1985) give every way in and every way out a number, so that the two correlate best.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::context::Labelling;
use crate::fit::{BEGIN, Counts};
use crate::random::Stream;

const ROUNDS: usize = 12;

/// Imagined visits with a score of 0 for each way, so that rare ways do not lead.
const SHRINKAGE: f64 = 10.0;

struct Visit {
    times: std::ops::Range<usize>,
    way_in: usize,
    way_out: usize,
    action: usize,
}

impl Labelling<'_> {
    /// If `is_sticky`, steps that stay in the state stay on one side of the division.
    pub fn bisected(&self, state: u32, is_sticky: bool, stream: &mut Stream) -> Counts {
        let visits = self.visits(state, is_sticky);
        let mut leaving: Vec<f64> = visits.iter().map(|_| stream.unit() - 0.5).collect();
        let mut entering = leaving.clone();
        for _ in 0..ROUNDS {
            entering = standardised(means(&leaving, visits.iter().map(|visit| visit.way_in), SHRINKAGE));
            // The agent chose the action, so only what came of it is evidence.
            let by_action = means(&entering, visits.iter().map(|visit| visit.action), 0.0);
            let rest: Vec<f64> = entering.iter().zip(by_action).map(|(score, usual)| score - usual).collect();
            leaving = standardised(means(&rest, visits.iter().map(|visit| visit.way_out), SHRINKAGE));
        }
        let mut sides = vec![0; self.path.len()];
        for (visit, (entering, leaving)) in visits.iter().zip(entering.iter().zip(&leaving)) {
            sides[visit.times.clone()].fill(usize::from(entering + leaving + stream.unit() - 0.5 > 0.0));
        }
        self.relabelled(|time, _| sides[time])
    }

    /// A visit with which the episode is cut off has no way out, and is left out.
    fn visits(&self, state: u32, is_sticky: bool) -> Vec<Visit> {
        let (steps, path) = (&self.experience.steps, &self.path);
        let (mut ways_in, mut ways_out) = <(IndexSet<_, FxBuildHasher>, IndexSet<_, FxBuildHasher>)>::default();
        let (mut visits, mut entered) = (Vec::new(), None);
        for time in (0..path.len().saturating_sub(1)).filter(|time| path[*time] == state) {
            let (first, next) = (entered.take().unwrap_or(time), steps[time + 1]);
            if next.action != BEGIN && is_sticky && path[time + 1] == state {
                entered = Some(first);
            } else if next.action != BEGIN {
                let from = (steps[first].action != BEGIN).then(|| path[first.saturating_sub(1)]);
                visits.push(Visit {
                    times: first..time + 1,
                    way_in: ways_in.insert_full((from, steps[first].action)).0,
                    way_out: ways_out.insert_full((next.action, next.reward, path[time + 1])).0,
                    action: next.action as usize,
                });
            }
        }
        visits
    }
}

/// For each score, the mean of those in its group.
fn means(scores: &[f64], groups: impl Iterator<Item = usize> + Clone, shrinkage: f64) -> Vec<f64> {
    let mut totals = vec![(0.0, shrinkage); groups.clone().max().map_or(0, |last| last + 1)];
    for (group, score) in groups.clone().zip(scores) {
        totals[group] = (totals[group].0 + score, totals[group].1 + 1.0);
    }
    groups.map(|group| totals[group].0 / totals[group].1).collect()
}

fn standardised(mut scores: Vec<f64>) -> Vec<f64> {
    let mean = crate::stats::mean(&scores);
    let variance = scores.iter().map(|score| (score - mean) * (score - mean)).sum::<f64>() / scores.len() as f64;
    let scale = 1.0 / variance.sqrt().max(1e-12);
    scores.iter_mut().for_each(|score| *score = (*score - mean) * scale);
    scores
}
