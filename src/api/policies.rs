//! Finds the policy that a path or a name means: saved by `solve`, a saved agent, another solver's, or a written one.

use std::path::Path;
use std::sync::Arc;

use super::files::too_large;
use super::host::Host;
use super::load::{Input, Loaded, Tables, reference};
use super::reply::Remarks;
use crate::agents::ALGORITHMS;
use crate::agents::online_budget;
use crate::capacity::Quota;
use crate::compile::PolicyCall;
use crate::diagnostic::{Checked, Diagnostic, Source, counted, rounded};
use crate::experiment::{
    Policy, TrainedAgent, check_episodes_can_end, check_episodes_end, prepared_note, undeclared_rule,
};
use crate::formats::saved::{self, Saved};
use crate::formats::saved_policy::{self, SavedPolicy};
use crate::formats::{ModelFormat, Target, policy_formats};
use crate::interface::{Interface, Observer, Rewards};
use crate::model::Model;
use crate::plan::online::OnlinePlanner;
use crate::syntax::ast::Item;

/// A policy that fits its task.
pub(super) struct NamedPolicy {
    pub name: String,
    pub made_for: String,
    /// The rule that it was made for. An agent that was trained under none sees its rewards.
    pub rewards: Option<Rewards>,
    /// Unless it is an agent that has learned.
    pub fixed: Option<Policy>,
    pub saved: Option<Saved>,
}

/// A file of our own, before it meets a task.
pub(super) enum PolicyFile {
    Agent(Box<Saved>),
    Policy(Box<SavedPolicy>),
}

pub(super) fn unusable(source: &str, cause: String) -> Diagnostic {
    Diagnostic::error("saved-agent", format!("cannot use {source}: {cause}"))
}

impl PolicyFile {
    pub fn read(source: &Source) -> Result<Self, Diagnostic> {
        let read = |text| {
            saved_policy::read(text)?.map_or_else(
                || saved::read(text).map(Box::new).map(Self::Agent),
                |saved| Ok(Self::Policy(Box::new(saved))),
            )
        };
        read(source.text()).map_err(|cause| unusable(source.name(), cause))
    }

    pub fn fit(self, path: &str, model: &Model, remarks: &mut Remarks) -> Result<NamedPolicy, Diagnostic> {
        let misfit = |message| Diagnostic::error("saved-agent", message).at(&model.outline.name.span);
        match self {
            Self::Agent(saved) => match saved.interface.mismatch(&model.interface) {
                Some(cause) => {
                    Err(misfit(format!("an agent trained on `{}` cannot act in `{}`: {cause}", saved.task, model.name)))
                }
                None => NamedPolicy::of_agent(*saved, &model.interface).map_err(|cause| unusable(path, cause)),
            },
            Self::Policy(saved) => {
                if let Some(cause) = saved.mismatch(model) {
                    let error =
                        misfit(format!("a policy for `{}` cannot act in `{}`: {cause}", saved.task, model.name));
                    return Err(saved
                        .recipe
                        .task
                        .iter()
                        .fold(error, |error, task| error.help(format!("it was solved with `--task '{task}'`"))));
                }
                note_differences(&saved, model, remarks);
                let fixed = Some(Policy::Solved(Arc::new(
                    saved.policy(&model.interface).map_err(|cause| unusable(path, cause))?,
                )));
                Ok(NamedPolicy {
                    name: path.to_owned(),
                    made_for: saved.task,
                    rewards: Some(saved.rewards),
                    fixed,
                    saved: None,
                })
            }
        }
    }
}

fn note_differences(saved: &SavedPolicy, model: &Model, remarks: &mut Remarks) {
    let (then, now) = (&saved.interface, &model.interface);
    if then.discount != now.discount {
        remarks.note(format!(
            "the policy was solved at discount {}, and here it is {}",
            rounded(then.discount, 7),
            rounded(now.discount, 7)
        ));
    }
    if then.horizon != now.horizon {
        let [then, now] = [then, now].map(|side| {
            side.horizon.map_or("no horizon".to_owned(), |steps| format!("a horizon of {}", counted(steps, "step")))
        });
        remarks.note(format!("the policy was solved for {then}, and here there is {now}"));
    }
}

impl NamedPolicy {
    /// For an interface that has been found to match the agent's own.
    pub fn of_agent(saved: Saved, interface: &Interface) -> Result<Self, String> {
        saved.trained_agent(interface)?;
        let fixed = saved.solved_policy(interface).map(|policy| Policy::Solved(Arc::new(policy)));
        Ok(Self {
            name: saved.agent.clone(),
            made_for: saved.task.clone(),
            rewards: saved.interface.rewards,
            fixed,
            saved: Some(saved),
        })
    }

    pub fn rule(&self) -> Rewards {
        self.rewards.unwrap_or(Rewards::Visible)
    }

    pub fn agent(&self, interface: &Interface) -> TrainedAgent {
        match (&self.saved, &self.fixed) {
            (Some(saved), _) => saved.trained_agent(interface).expect("it has been restored once already"),
            (None, fixed) => TrainedAgent {
                agent: fixed.as_ref().expect("it is one or the other").agent(),
                observer: Observer::new(interface),
            },
        }
    }

    /// For a command that plays its episodes to their end.
    pub fn check_episodes_end(&self, model: &Model) -> Result<(), Diagnostic> {
        (if self.fixed.is_some() { check_episodes_can_end } else { check_episodes_end })(
            model,
            &model.outline.name.span,
        )
    }
}

/// Without a task in the input, a written policy gets the one that it is for.
pub(super) fn open(
    host: &Host<'_>,
    input: &Input,
    policy: &Path,
    remarks: &mut Remarks,
) -> Checked<(Arc<Loaded>, Arc<Model>, NamedPolicy)> {
    let (loaded, text) = (input.origin.load(host, remarks)?, policy.to_string_lossy());
    let is_file = host.files.size(policy).is_some();
    let (model, named) = match written_call(&loaded, &text)? {
        Some(_) if is_file => {
            let error = Diagnostic::error("usage", format!("`{text}` is both a file and a written policy"));
            return Err(error.help(format!("write `./{text}` for the file, or `{text}()` for the policy")).into());
        }
        Some(call) => {
            let own = &call.definition(&loaded.project().library).task.text;
            let model = loaded.model(Some(input.task.as_deref().unwrap_or(own)), remarks)?;
            let fixed = loaded.project().written_policy(&call, &model)?;
            let rule = model.interface.rewards.unwrap_or(if fixed.reads_rewards() {
                Rewards::Visible
            } else {
                Rewards::Hidden
            });
            let named = NamedPolicy {
                name: text.into(),
                made_for: own.to_string(),
                rewards: Some(rule),
                fixed: Some(fixed),
                saved: None,
            };
            (model, named)
        }
        None if !is_file => match online(host, &loaded, input, &text, remarks)? {
            Some(found) => found,
            None => return Err(not_found(host, &loaded, policy).into()),
        },
        None => {
            let model = loaded.model(input.task.as_deref(), remarks)?;
            let named = from_file(host, &loaded, &model, policy, remarks)?;
            (model, named)
        }
    };
    if model.interface.rewards.is_some_and(|own| own != named.rule()) {
        let made = if named.saved.is_some() { "the agent was trained" } else { "the policy was made" };
        remarks.note(format!("{made} with rewards {}, so it acts and is scored that way", named.rule().word()));
    }
    Ok((loaded, model, named))
}

/// Prepares the online planner, if that is what the text names.
fn online(
    host: &Host<'_>,
    loaded: &Loaded,
    input: &Input,
    text: &str,
    remarks: &mut Remarks,
) -> Checked<Option<(Arc<Model>, NamedPolicy)>> {
    let Ok(agent) = reference("policy", text) else { return Ok(None) };
    let Some(settings) = loaded.project().online_settings(&agent)? else { return Ok(None) };
    let model = loaded.model(input.task.as_deref(), remarks)?;
    let (rollout, rewards) =
        (loaded.project().rollout(&settings, &model)?, model.interface.rewards.or(Some(Rewards::Hidden)));
    let (clock, begun) = (host.clock.thread, (host.clock.thread)());
    let planner = host.during("preparing", None, remarks, || {
        OnlinePlanner::prepare(&model, rewards, online_budget(&settings, clock), rollout, host.is_cancelled)
    });
    remarks.note(prepared_note(text, &model, &planner, clock() - begun));
    let (made_for, fixed) = (model.name.clone(), Some(Policy::Online(Arc::new(planner))));
    Ok(Some((model, NamedPolicy { name: text.into(), made_for, rewards, fixed, saved: None })))
}

/// The written policy that some text names, if it names one.
pub(super) fn written_call(loaded: &Loaded, text: &str) -> Checked<Option<PolicyCall>> {
    let Some(project) = loaded.is_language().then(|| loaded.project()) else { return Ok(None) };
    let name = text.split('(').next().unwrap_or_default().trim();
    match reference("policy", text) {
        Ok(reference) => project.policy_call(&reference),
        Err(errors) if project.library.policies().any(|policy| *policy.own.name.text == *name) => Err(errors),
        Err(_) => Ok(None),
    }
}

fn not_found(host: &Host<'_>, loaded: &Loaded, path: &Path) -> Diagnostic {
    let text = path.to_string_lossy();
    let items = loaded.is_language().then(|| loaded.project().library.visible(0)).into_iter().flatten();
    let names: Vec<_> = items.filter(|item| matches!(item, Item::Policy(_))).map(|item| &item.name().text).collect();
    let name = text.split('(').next().unwrap_or_default();
    match host.files.read(path) {
        _ if ALGORITHMS.iter().any(|algorithm| algorithm.name == name) => Diagnostic::error(
            "unknown-name",
            format!("`{text}` is an agent, and is neither a file nor a written policy"),
        )
        .help(
            "`run`, `play` and `simulate` take it as `--agent`, and `run --save-agents --out DIR` saves what it learns",
        ),
        Err(error) if names.is_empty() || text.contains(['/', '.']) && !text.contains('(') => error,
        _ => Diagnostic::error("unknown-name", format!("`{text}` is neither a file nor a written policy"))
            .offer(name, names),
    }
}

fn from_file(
    host: &Host<'_>,
    loaded: &Arc<Loaded>,
    model: &Arc<Model>,
    path: &Path,
    remarks: &mut Remarks,
) -> Result<NamedPolicy, Diagnostic> {
    let source = host.files.read(path)?;
    if ModelFormat::for_writing(path).is_ok() && !source.text().trim_start().starts_with('{') {
        let error = unusable(source.name(), "it holds a task, and a policy is wanted".to_owned());
        return Err(error.help("a written policy goes by its name, with the file that has it as the task's file"));
    }
    let Some(read) = policy_formats::reader(path, source.text()) else {
        return PolicyFile::read(&source)?.fit(source.name(), model, remarks);
    };
    if source.text().len() > model.capacity.of(Quota::FileSize) {
        return Err(too_large(path, model.capacity));
    }
    let tables = Tables::as_filed(loaded, model);
    let (policy, rule) =
        read(&source, &Target { original: tables.original()?, model, observed: loaded.observed.as_deref() })?;
    // Such a file does not say whether it was made to see rewards.
    if model.interface.rewards.is_none() && rule == Rewards::Hidden {
        let warning = undeclared_rule(&model.name, tables.get()?.1, model.interface.horizon.map(u64::from), rule, None);
        remarks.warn(warning.map(|warning| warning.at(&model.outline.name.span)));
    }
    Ok(NamedPolicy {
        name: source.name().to_owned(),
        made_for: model.name.clone(),
        rewards: Some(rule),
        fixed: Some(policy),
        saved: None,
    })
}
