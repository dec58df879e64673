//! The question that `solve`, `analyze` and a drawn policy all answer about a task.

use super::load::Tables;
use super::reply::Remarks;
use crate::diagnostic::{Diagnostic, counted};
use crate::experiment::{check_declared, limit_matters, undeclared_rule};
use crate::interface::Rewards;
use crate::model::Pomdp;
use crate::plan::{Bounds, visible_rewards};

/// It follows the task's horizon, but not its limit. Rewards are hidden unless they are said to be visible.
pub(super) struct Problem<'t> {
    pub name: &'t str,
    pub horizon: Option<u32>,
    pub hidden: &'t Pomdp,
    /// The model whose observations include the reward, if policies see that.
    pub visible: Option<Pomdp>,
    tables: &'t Tables,
}

impl<'t> Problem<'t> {
    pub fn new(tables: &'t Tables) -> Result<Self, Diagnostic> {
        let ((name, hidden), clauses) = (tables.get()?, tables.clauses());
        let visible = (clauses.rewards == Some(Rewards::Visible)).then(|| visible_rewards(hidden).pomdp);
        Ok(Self { name, horizon: clauses.horizon, hidden, visible, tables })
    }

    pub fn pomdp(&self) -> &Pomdp {
        self.visible.as_ref().unwrap_or(self.hidden)
    }

    /// Given bounds on its optimum, says where `run` would answer another question, and checks a declared optimum.
    pub fn review(&self, optimal: Bounds, remarks: &mut Remarks) {
        let (model, rule) = (self.tables.model.as_deref(), self.tables.clauses().rewards);
        let undeclared = rule.is_none().then(|| {
            undeclared_rule(self.name, self.hidden, self.horizon.map(u64::from), Rewards::Hidden, Some(optimal))
        });
        let placed =
            |warning: Diagnostic| model.iter().fold(warning, |warning, model| warning.at(&model.outline.name.span));
        remarks.warn(Vec::from_iter(undeclared.flatten().map(placed)));
        let Some(model) = model else { return };
        match model.limit.filter(|_| limit_matters(model)) {
            Some(limit) => remarks.note(format!(
                "these values ignore the task's limit of {}, which `run` and its scores follow{}",
                counted(limit.steps, if limit.overt { "overt step" } else { "step" }),
                if limit.overt { String::new() } else { format!("; `--horizon {}` counts only those", limit.steps) },
            )),
            // With no rule, the declared optimum is one with rewards visible, which may be higher.
            None => remarks.fail(check_declared(model, Bounds { upper: rule.and(optimal.upper), ..optimal }).err()),
        }
    }
}
