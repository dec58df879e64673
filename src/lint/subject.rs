//! A task that is being linted.

use std::cell::OnceCell;

use crate::analysis::{Group, judged_groups, look_alikes};
use crate::diagnostic::{Diagnostic, Span};
use crate::experiment::{Basis, Project, Scale};
use crate::model::{Model, TooLarge};
use crate::plan::fully_observed;

/// Values are not worked out for a larger task, so that lint stays quick.
pub(super) const MOST_STATES_VALUED: usize = 20_000;

/// A task, with what several rules need to know of it.
pub(super) struct Subject<'m> {
    project: &'m Project,
    pub model: &'m Model,
    look_alikes: OnceCell<Vec<Vec<u32>>>,
    judged_groups: OnceCell<Vec<Group>>,
}

impl<'m> Subject<'m> {
    pub fn new(project: &'m Project, model: &'m Model) -> Self {
        Self { project, model, look_alikes: OnceCell::new(), judged_groups: OnceCell::new() }
    }

    /// Those that `run` would use. It fails if they exclude a declared optimum.
    pub fn scale(&self) -> Result<Option<Scale>, Diagnostic> {
        let basis = Basis::new(self.model.interface.rewards, 1.0);
        Ok(self.project.yardsticks(self.model, basis, &|| false)?.scale.clone().ok())
    }

    pub fn look_alikes(&self) -> Result<&[Vec<u32>], TooLarge> {
        let flat = self.model.flat()?;
        Ok(self.look_alikes.get_or_init(|| look_alikes(&flat.pomdp)))
    }

    pub fn judged_groups(&self) -> Result<&[Group], TooLarge> {
        let pomdp = &self.model.flat_within(MOST_STATES_VALUED)?.pomdp;
        let values = || fully_observed(pomdp, self.model.interface.horizon).ok();
        Ok(self.judged_groups.get_or_init(|| judged_groups(pomdp, values().as_ref())))
    }

    /// A finding at a place, or at the task's name where the place is in a file that it uses.
    pub fn finding(&self, message: String, span: &Span) -> Diagnostic {
        let name = &self.model.outline.name.span;
        match span.same_file(name) {
            true => finding(message, span),
            false => finding(message, name).label(span, "it inherits this"),
        }
    }

    pub fn about_task(&self, message: String) -> Diagnostic {
        finding(message, &self.model.outline.name.span)
    }
}

/// The driver gives it its rule's name and severity.
pub(super) fn finding(message: String, span: &Span) -> Diagnostic {
    Diagnostic::error("", message).at(span)
}
