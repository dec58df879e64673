//! Advice from the online planner, for a task that cannot be listed.

use super::host::{Host, Progress};
use super::reply::Remarks;
use crate::diagnostic::{Diagnostic, Span};
use crate::experiment::{check_goes_on, impossible_step};
use crate::formats::advice::{self, Advice};
use crate::interface::{Action, Rewards};
use crate::model::{Evidence, Model};
use crate::plan::online::{DecisionBudget, OnlinePlanner};

/// For each second of the timeout, the simulations by which the planner prepares. That takes most of the time.
const SIMULATIONS_A_SECOND: f64 = 300.0;
/// The one decision, and each step of the history, get this many times as many.
const CARE: f64 = 5.0;

/// The first of the steps is the start.
pub(super) fn advise(
    host: &Host<'_>,
    model: &Model,
    rule: Rewards,
    steps: &[(Evidence, Option<Span>)],
    seconds: f64,
    remarks: &mut Remarks,
) -> Result<Advice, Diagnostic> {
    steps.iter().enumerate().try_for_each(|(number, (evidence, span))| check_goes_on(model, number, evidence, span))?;
    let budget =
        |share: f64| DecisionBudget::simulations((share * SIMULATIONS_A_SECOND * seconds).ceil().max(1.0) as u64);
    (host.progress)(Progress::Started { title: "planning", ticks: None, notices: &remarks.notices });
    let planner = OnlinePlanner::prepare(model, Some(rule), budget(1.0), None, host.is_cancelled);
    let (mut episode, name) =
        (planner.begin(budget(CARE), 0), |action: Action| model.interface.actions[action].name.to_string());
    let followed = steps.iter().enumerate().try_for_each(|(number, (evidence, span))| {
        if let Some(action) = evidence.action.filter(|action| !episode.allows(*action)) {
            return Err(impossible_step(number, span, &format!("`{}` is not allowed here", name(action))));
        }
        episode.update(evidence);
        match (episode.explains_history(), planner.is_exact()) {
            _ if (host.is_cancelled)() => Err(Diagnostic::error("interrupted", "the planning was interrupted")),
            (true, _) => Ok(()),
            _ if episode.lacks_reading() => {
                let error =
                    Diagnostic::error("history", format!("step {number} of the history needs more of its readings"));
                Err(span
                    .iter()
                    .fold(error, Diagnostic::at)
                    .help("give every sensor that shows a variable without noise"))
            }
            (false, true) => {
                Err(impossible_step(number, span, "it cannot have gone that way, with the episode going on"))
            }
            (false, false) => {
                let error = Diagnostic::error(
                    "history",
                    format!("no way was found for the history to have happened, at step {number}"),
                );
                Err(span
                    .iter()
                    .fold(error, Diagnostic::at)
                    .help("it is impossible or very unlikely; a longer `--timeout` searches further"))
            }
        }
    });
    let found = followed.map(|()| episode.advise());
    (host.progress)(Progress::Finished);
    let found = found?;
    if found.values.is_empty() {
        return Err(Diagnostic::error("history", "no action is allowed here"));
    }
    Ok(Advice {
        task: model.name.clone(),
        action: name(found.action),
        policy: None,
        best_action: name(found.action),
        regret_bound: None,
        steps: steps.len() - 1,
        belief: Default::default(),
        marginals: advice::marginals(episode.marginals()),
        action_values: found.values.iter().map(|(action, _)| (name(*action), [None; 2])).collect(),
        estimates: Some(advice::Estimates {
            estimated: true,
            particles: episode.particles(),
            action_estimates: found.values.iter().map(|(action, value)| (name(*action), *value)).collect(),
        }),
    })
}
