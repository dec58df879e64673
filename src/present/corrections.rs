//! Changes to results, which may be why an older snapshot differs.

use crate::experiment::{CaseResult, Outcome};

/// Those since a format of snapshots that bear on these results.
pub(crate) fn since(format: u32, outcomes: &[Outcome]) -> Vec<&'static str> {
    let any = |holds: &dyn Fn(&CaseResult) -> bool| outcomes.iter().flat_map(|outcome| &outcome.results).any(holds);
    // Each has the last format from before it.
    let corrections = [
        (
            1,
            any(&|result| result.scale.is_some() && result.case.tests[0].limit.is_some()),
            "the random, memoryless and optimal values, and `planner`, now stop at the task's limit, as returns always did",
        ),
        (
            1,
            any(&|result| {
                result.scale.is_some_and(|scale| scale.source.is_some() && scale.settled_optimum().is_none())
            }),
            "an optimum here is not settled: its lower bound may have moved, and a score is left out where the gap is wide",
        ),
        (
            1,
            any(&|result| {
                !result.case.tests[0].outline.defines_success && result.mean_evaluation().cut_off_rate != Some(1.0)
            }),
            "without `success when`, an ending that pays no more than every step before it no longer counts as a success",
        ),
        (
            1,
            any(&|result| ["usm", "u_tree", "udm", "window_q"].contains(&&*result.case.algorithm.name)),
            "`usm`, `u_tree`, `udm` and a tabular `window_q` now remember a cue that comes only through the reward",
        ),
        (
            2,
            any(&|result| result.case.algorithm.name == "belief_learner"),
            "`belief_learner` trains differently: it searches more models, and explores less as it learns",
        ),
    ];
    corrections
        .into_iter()
        .filter(|(last, applies, _)| *applies && format <= *last)
        .map(|(.., correction)| correction)
        .collect()
}
