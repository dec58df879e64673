use super::{Check, MOST_STATES_VALUED, Rule, Subject};
use crate::diagnostic::{Diagnostic, Severity, counted, rounded};
use crate::model::TooLarge;
use crate::plan::fully_observed;

/// The share of the value that a limit may cut off unremarked.
const TOLERATED: f64 = 0.02;

pub(super) static RULE: Rule = Rule {
    name: "short-limit",
    severity: Severity::Warning,
    summary: "the limit cuts off value that an agent could otherwise earn",
    explanation: "Even an agent that sees the state is cut short by this limit. Scores are measured within it, but `solve` and \
        `analyze` ignore it, and learners value their states as if the episode went on. If the task truly ends there, write `horizon`.",
    example: "task T {
  limit 5 steps
  var x: 0..9 = 0
  action go { x += 1 }
  reward 1 when x == 9
  terminal when x == 9
}",
    check: Check::Task(check),
};

fn check(subject: &Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge> {
    let model = subject.model;
    let counts_all = |overt: bool| !overt || model.interface.actions.iter().all(|action| !action.perceptual);
    let weighs = |steps: u64| libm::pow(model.interface.discount, steps as f64) > 1e-3;
    let comes_first = |steps: u64| model.interface.horizon.is_none_or(|horizon| steps < horizon.into());
    let Some(limit) =
        model.limit.filter(|limit| counts_all(limit.overt) && weighs(limit.steps) && comes_first(limit.steps))
    else {
        return Ok(Vec::new());
    };
    let pomdp = &model.flat_within(MOST_STATES_VALUED)?.pomdp;
    let value = |horizon| fully_observed(pomdp, horizon).ok().map(|solved| solved.value);
    let values =
        u32::try_from(limit.steps).ok().and_then(|steps| value(Some(steps))).zip(value(model.interface.horizon));
    let finding =
        values.filter(|(cut, whole)| (cut - whole).abs() > TOLERATED * whole.abs() + 1e-9).map(|(cut, whole)| {
            let [cut, whole] = [cut, whole].map(|value| rounded(value, 4));
            let finding = subject.about_task(format!(
                "`{}` is cut short by its limit of {}",
                model.name,
                counted(limit.steps, "step")
            ));
            finding.help(format!("with the state in view it is worth {cut} within the limit, and {whole} without it"))
        });
    Ok(Vec::from_iter(finding))
}
