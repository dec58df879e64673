//! The question that `solve`, `analyze` and a drawn policy all answer about a task.

use super::load::Tables;
use super::reply::Remarks;
use crate::agents::SolvedPolicy;
use crate::analysis::{Analysis, Options, analyze, analyze_seeing_rewards};
use crate::diagnostic::{Diagnostic, counted};
use crate::experiment::{check_declared, limit_matters, undeclared_rule};
use crate::interface::Rewards;
use crate::model::{Model, Pomdp};
use crate::plan::{Bounds, Policy, RewardObservations, visible_rewards};

/// It follows the task's horizon, but not its limit. Rewards are hidden unless they are said to be visible.
pub(super) struct PlanningTask<'t> {
    pub name: &'t str,
    pub horizon: Option<u32>,
    pub hidden: &'t Pomdp,
    /// The model whose observations include the reward, if policies see that.
    pub visible: Option<Pomdp>,
    /// Turns an observation and a reward into what a policy observes.
    pub pairings: RewardObservations,
    pub tables: &'t Tables,
}

impl<'t> PlanningTask<'t> {
    pub fn new(tables: &'t Tables) -> Result<Self, Diagnostic> {
        Self::under(tables, tables.clauses().rewards == Some(Rewards::Visible))
    }

    pub fn under(tables: &'t Tables, sees_rewards: bool) -> Result<Self, Diagnostic> {
        let ((name, hidden), clauses) = (tables.get()?, tables.clauses());
        let visible = sees_rewards.then(|| visible_rewards(hidden));
        let (visible, pairings) = visible.map(|seen| (seen.pomdp, seen.reward_observations)).unzip();
        let pairings = pairings.unwrap_or_else(|| RewardObservations::hidden(hidden));
        Ok(Self { name, horizon: clauses.horizon, hidden, visible, pairings, tables })
    }

    pub fn rule(&self) -> Rewards {
        if self.visible.is_some() { Rewards::Visible } else { Rewards::Hidden }
    }

    /// A policy for its model, as one that reads the sensors.
    pub fn solved(&self, policy: Policy) -> Result<SolvedPolicy, Diagnostic> {
        Ok(self.tables.original()?.solved(policy, self.pairings.clone()))
    }

    pub fn pomdp(&self) -> &Pomdp {
        self.visible.as_ref().unwrap_or(self.hidden)
    }

    /// `model` is the task's, and fills in what `options` says of that.
    pub fn analysis(&self, model: &Model, options: Options<'_>) -> Result<Analysis, Diagnostic> {
        let perceptual = &model.interface.perceptual();
        let options = Options { perceptual, horizon: self.horizon, noise: Some(&model.exact()?.noise), ..options };
        Ok(match &self.visible {
            Some(visible) => analyze_seeing_rewards(self.hidden, visible, options),
            None => analyze(self.hidden, options),
        })
    }

    /// Given bounds on its optimum, says where `run` would answer another question, and checks a declared optimum.
    pub fn review(&self, optimal: Bounds, remarks: &mut Remarks) {
        let (model, rule) = (self.tables.model.as_deref(), self.tables.clauses().rewards);
        let undeclared = rule.is_none().then(|| {
            undeclared_rule(self.name, self.hidden, self.horizon.map(u64::from), Rewards::Hidden, Some(optimal))
        });
        let placed =
            |warning: Diagnostic| model.iter().fold(warning, |warning, model| warning.at(&model.outline.name.span));
        remarks.warn(undeclared.flatten().map(placed));
        let Some(model) = model else { return };
        match ignored_limit(model) {
            Some(note) => remarks.note(note),
            // With no rule, the declared optimum is one with rewards visible, which may be higher.
            None => remarks.fail(check_declared(model, Bounds { upper: rule.and(optimal.upper), ..optimal }).err()),
        }
    }
}

/// A note for a command that plans, if the task's limit matters.
pub(super) fn ignored_limit(model: &Model) -> Option<String> {
    let limit = model.limit.filter(|_| limit_matters(model))?;
    Some(format!(
        "these values ignore the task's limit of {}, which `run` and its scores follow{}",
        counted(limit.steps, if limit.overt { "overt step" } else { "step" }),
        if limit.overt { String::new() } else { format!("; `--horizon {}` counts only those", limit.steps) },
    ))
}
