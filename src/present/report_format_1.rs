//! Results as a snapshot of format 1 lays them out, so that a new layout alone fails no old snapshot.
//!
//! That format takes each lower bound for the value, and has no scale for some tasks that now have one.

use super::report::{claims, curves, learned, opening, result_table, scores};
use crate::experiment::{CaseResult, Outcome, Scale};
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

/// The corrections since that format which bear on these results.
pub(crate) fn corrections(outcomes: &[Outcome]) -> Vec<&'static str> {
    let any = |holds: &dyn Fn(&CaseResult) -> bool| outcomes.iter().flat_map(|outcome| &outcome.results).any(holds);
    let corrections = [
        (
            any(&|result| result.scale.is_some() && result.case.tests[0].limit.is_some()),
            "the random, memoryless and optimal values, and `planner`, now stop at the task's limit, as returns always did",
        ),
        (
            any(&|result| {
                result.scale.is_some_and(|scale| scale.source.is_some() && scale.settled_optimum().is_none())
            }),
            "an optimum here is not settled: its lower bound may have moved, and a score is left out where the gap is wide",
        ),
        (
            any(&|result| {
                !result.case.tests[0].outline.defines_success && result.mean_evaluation().cut_off_rate != Some(1.0)
            }),
            "without `success when`, an ending that pays no more than every step before it no longer counts as a success",
        ),
        (
            any(&|result| ["usm", "u_tree", "udm", "window_q"].contains(&&*result.case.algorithm.name)),
            "`usm`, `u_tree`, `udm` and a tabular `window_q` now remember a cue that comes only through the reward",
        ),
    ];
    corrections.into_iter().filter(|(applies, _)| *applies).map(|(_, correction)| correction).collect()
}
