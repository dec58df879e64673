//! Says what to do after a history or at a belief, and what each action is worth there.

use std::path::PathBuf;

use super::advise_online;
use super::fit::LogSource;
use super::host::Host;
use super::load::{Input, Tables};
use super::policies::{self, NamedPolicy};
use super::problem::ignored_limit;
use super::reply::{Remarks, Reply, reply};
use super::solve::{DEFAULT_PRECISION, checked_timeout};
use crate::diagnostic::{Checked, Diagnostic};
use crate::experiment::{Policy, Replay, beliefs_along, check_horizon, undeclared_rule};
use crate::formats::advice::{self, Advice};
use crate::formats::log::LogOptions;
use crate::formats::{belief, history};
use crate::interface::{Action, Rewards};
use crate::model::{Filter, Model};
use crate::plan::{self, ActionValues, Effort, visible_rewards};

const SAY_WHAT_IS_ALLOWED: &str = "a step of a history can say which are, as in `start: ? allows (a, b)`";

/// What is known of the episode so far.
pub enum Knowledge {
    History(String),
    /// The episode that has this label, or else the last.
    Log(LogSource, LogOptions, Option<String>),
    Belief(String),
}

pub struct AdviseOptions {
    pub knowledge: Knowledge,
    /// Whose action to give in place of the planner's: a path, or the name of a written policy.
    pub policy: Option<PathBuf>,
    /// With either, every action's value is bounded as `solve` would. Without, only enough to know the best.
    pub precision: Option<f64>,
    pub timeout: Option<f64>,
}

pub(crate) fn advise(host: &Host<'_>, input: &Input, options: &AdviseOptions) -> Reply<Advice> {
    reply(|remarks| {
        let seconds = checked_timeout(options.precision, options.timeout)?;
        let (loaded, model, policy) = match &options.policy {
            Some(policy) => policies::open(host, input, policy, remarks)
                .map(|(loaded, model, policy)| (loaded, model, Some(policy)))?,
            None => input.model(host, remarks).map(|(loaded, model)| (loaded, model, None))?,
        };
        check_horizon(&model)?;
        let rule = policy.as_ref().map(NamedPolicy::rule).or(model.interface.rewards).unwrap_or(Rewards::Hidden);
        let entries = match &options.knowledge {
            Knowledge::History(text) => Some(history::read(text, &model)?),
            Knowledge::Log(source, options, label) => {
                let log = source.read(host, model.capacity, options, Some(&model.interface))?;
                log.notes().into_iter().for_each(|note| remarks.note(note));
                (log.episodes() > 1 && label.is_none()).then(|| remarks.note("using the last episode of the log"));
                Some(log.history(&log.steps_of(label.as_deref())?, &model)?)
            }
            Knowledge::Belief(_) => None,
        };
        let entries: Option<Vec<_>> =
            entries.map(|all| all.into_iter().map(|entry| (entry.evidence, entry.span)).collect());
        let has_rewards = entries.iter().flatten().any(|(evidence, _)| evidence.reward.is_some());
        if rule == Rewards::Hidden && matches!(&options.knowledge, Knowledge::History(_)) && has_rewards {
            remarks.note("rewards are hidden, so what a step `pays` is ignored; `--rewards visible` would use it");
        }
        if let (Some(cause), Some(steps), None) = (model.only_code(), &entries, &policy) {
            remarks.note(format!("`{}` has no exact model, as {cause}, so the online planner advises", model.name));
            options.precision.into_iter().for_each(|_| remarks.note("it gives no bounds, so the precision is ignored"));
            let seconds = if seconds.is_finite() { seconds } else { checked_timeout(None, None)? };
            return Ok(advise_online::advise(host, &model, rule, steps, seconds, remarks)?);
        }
        let (finite, flat) = (model.listed()?, model.exact()?);
        let (belief, replay) = match (&options.knowledge, entries) {
            (Knowledge::Belief(text), _) => {
                (belief::read(text, finite, &Tables::as_filed(&loaded, &model).get()?.1.states)?, None)
            }
            (_, steps) => {
                beliefs_along(&model, rule, steps.unwrap_or_default()).map(|(belief, replay)| (belief, Some(replay)))?
            }
        };
        let steps = replay.as_ref().map_or(0, Replay::steps);
        let chosen =
            policy.as_ref().map(|policy| ask(policy, &model, &belief, replay.as_ref(), remarks)).transpose()?.flatten();

        if model.interface.has_guards && Filter::new(finite, false).with_belief(belief.clone()).mask().is_none() {
            remarks.note(format!("only the actions that are sure to be allowed are weighed; {SAY_WHAT_IS_ALLOWED}"));
        }
        if let Some(note) = ignored_limit(&model) {
            remarks.note(note);
        }
        if model.interface.rewards.is_none() && policy.is_none() {
            let warning = undeclared_rule(&model.name, &flat.pomdp, model.interface.horizon.map(u64::from), rule, None);
            remarks.warn(warning.map(|warning| warning.at(&model.outline.name.span)));
        }
        let values = host.during("planning", None, remarks, || {
            action_values(host, &model, rule, (&belief, steps), [options.precision, options.timeout])
        });
        let (values, name) = (values?, |action: Action| model.interface.actions[action].name.to_string());
        let action = chosen.unwrap_or(values.best());
        Ok(Advice {
            task: model.name.clone(),
            action: name(action),
            policy: policy.filter(|_| chosen.is_some()).map(|policy| policy.name),
            best_action: name(values.best()),
            regret_bound: Some(values.regret(action)),
            steps,
            belief: advice::belief(finite, &belief),
            marginals: advice::marginals(Filter::new(finite, false).with_belief(belief).marginals()),
            action_values: advice::action_values(&model.interface, &values),
            estimates: None,
        })
    })
}

/// At a belief, so many steps into an episode.
pub(super) fn action_values(
    host: &Host<'_>,
    model: &Model,
    rule: Rewards,
    (belief, steps): (&[(u32, f64)], usize),
    [precision, timeout]: [Option<f64>; 2],
) -> Result<ActionValues, Diagnostic> {
    let (hidden, now) = (&model.exact()?.pomdp, host.clock.wall);
    let visible = (rule == Rewards::Visible).then(|| visible_rewards(hidden).pomdp);
    let effort = precision.or(timeout.map(|_| DEFAULT_PRECISION)).map_or(Effort::Usual, Effort::Precision);
    // A task that keeps time ends by itself.
    let left =
        model.interface.horizon.filter(|_| !model.keeps_time()).map(|horizon| horizon.saturating_sub(steps as u32));
    let deadline = now() + checked_timeout(precision, timeout)?;
    let mut stop = || (host.is_cancelled)() || now() >= deadline;
    let values = plan::action_values(visible.as_ref().unwrap_or(hidden), belief, left, effort, &mut stop)?;
    if values.actions.is_empty() {
        return Err(Diagnostic::error("history", "no action is sure to be allowed here").help(SAY_WHAT_IS_ALLOWED));
    }
    Ok(values)
}

/// Gives nothing where a policy graph has no node for the case, and the planner must stand in.
fn ask(
    policy: &NamedPolicy,
    model: &Model,
    belief: &[(u32, f64)],
    replay: Option<&Replay>,
    remarks: &mut Remarks,
) -> Checked<Option<Action>> {
    if let Some(Policy::Vectors(vectors)) = &policy.fixed {
        return Ok(Some(vectors.action(belief, replay.is_some_and(|replay| replay.steps() == 0))?));
    }
    let reads_rewards = match &policy.fixed {
        Some(written @ Policy::Written(_)) => written.reads_rewards(),
        _ => policy.rule() == Rewards::Visible,
    };
    let answer = match replay {
        Some(replay) => replay.action(model, &mut policy.agent(&model.interface), reads_rewards)?,
        None => Err("it acts on a history, and not on a belief".to_owned()),
    };
    match (answer, &policy.fixed) {
        (Ok(action), _) => Ok(Some(action)),
        (Err(cause), Some(Policy::Solved(_))) => {
            remarks
                .note(format!("{} has no action here, as {cause}; the advice comes from planning afresh", policy.name));
            Ok(None)
        }
        (Err(cause), _) => {
            Err(Diagnostic::error("history", format!("`{}` has no action here, as {cause}", policy.name)).into())
        }
    }
}
