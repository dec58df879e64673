//! Warns where a task does not say whether policies see their rewards, and that changes its optimum.

use super::scale::exceeds;
use crate::diagnostic::{Diagnostic, rounded};
use crate::interface::Rewards;
use crate::model::Pomdp;
use crate::plan::{Bounds, SolverSettings, YARDSTICK_PRECISION, rewards_inform, solve, visible_rewards};

/// The question is a side issue, so it gets a fraction of a second, and only on a model that is cheap to copy.
const WORK: u64 = 60_000_000;
/// For a command that has not solved the task, and should answer at once.
const QUICK_WORK: u64 = 1_500_000;
const MOST_OUTCOMES: usize = 50_000;

/// A smaller share of the values than this is not worth a warning.
const LEAST_CHANGE: f64 = 1e-4;

/// Whether a model with so many outcomes is checked at all. Ask before making tables only for the check.
pub(crate) fn checks_rule(outcomes: usize) -> bool {
    outcomes <= MOST_OUTCOMES
}

/// `known` bounds the optimum under the `assumed` rule. There is a warning only where bounds prove a difference.
pub(crate) fn undeclared_rule(
    task: &str,
    pomdp: &Pomdp,
    steps: Option<u64>,
    assumed: Rewards,
    known: Option<Bounds>,
) -> Option<Diagnostic> {
    if !checks_rule(pomdp.transitions.items()) || !rewards_inform(pomdp) {
        return None;
    }
    let (visible, horizon) = (visible_rewards(pomdp).pomdp, steps.map(u32::try_from).transpose().ok()?);
    let work = Some(if known.is_some() { WORK } else { QUICK_WORK });
    let settings = SolverSettings { precision: YARDSTICK_PRECISION, horizon, work };
    let bounds = |pomdp, rule| match known.filter(|_| rule == assumed) {
        Some(known) => Some((known.lower?, known.upper?)),
        None => solve(pomdp, &settings, &mut |_| false).ok().map(|solution| (solution.lower, solution.upper)),
    };
    let ((_, without), (with, _)) = (bounds(pomdp, Rewards::Hidden)?, bounds(&visible, Rewards::Visible)?);
    (exceeds(with, without) && with - without > LEAST_CHANGE * with.abs()).then(|| {
        let (with, without) = (rounded(with, 5), rounded(without, 5));
        let here = assumed.word();
        let message = format!("`{task}` does not say whether a policy may use its past rewards, and that changes the optimum");
        Diagnostic::warning("undeclared-rewards", message)
            .help(format!("with rewards visible it is at least {with}, and with them hidden at most {without}; here they are {here}"))
            .help("write `rewards hidden` or `rewards visible` in the task, or pass `--rewards hidden` or `--rewards visible`")
    })
}
