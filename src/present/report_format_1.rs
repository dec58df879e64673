//! Results as a snapshot of format 1 lays them out, so that a new layout alone fails no old snapshot.
//!
//! That format takes each lower bound for the value, and has no scale for some tasks that now have one.

use super::report::{claims, curves, learned, opening, result_table, scores};
use crate::experiment::{Outcome, Scale};
use crate::plan::Bounds;

/// Where the old layout could have taken several forms, it takes the one that `pinned` has.
pub(crate) fn render(outcomes: &[Outcome], pinned: &str) -> String {
    outcomes.iter().flat_map(|outcome| sections(outcome, pinned)).collect::<Vec<_>>().join("\n")
}

fn sections(outcome: &Outcome, pinned: &str) -> Vec<String> {
    let mut sections = vec![opening(outcome)];
    for results in outcome.by_setting() {
        let scale = results[0].scale.filter(|scale| scale.random_margin.is_none()).map(|scale| {
            let lower = |Bounds { lower, .. }| Bounds { lower, upper: lower };
            Scale { memoryless: lower(scale.memoryless), optimal: lower(scale.optimal), ..scale }
        });
        let table = |scale| scores(outcome, results, scale, "ends paid");
        let is_pinned = |scale: &Option<Scale>| {
            table(*scale).lines().take(1).all(|heading| pinned.lines().any(|line| line == heading))
        };
        let forms = [scale, scale.map(|scale| Scale { memoryless: Bounds::default(), ..scale }), None];
        let scale = forms.into_iter().find(is_pinned).unwrap_or(scale);
        sections.push(table(scale) + &learned(results));
        sections.extend(curves(results, scale));
    }
    sections.extend(outcome.findings.tables.iter().map(result_table));
    sections.extend(claims(outcome, |claim| claim.evidence.iter().map(|line| line.text.clone()).collect()));
    sections
}
