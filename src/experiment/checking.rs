//! Reads a project's experiments into designs, one or all.

use super::design::{Design, Overrides};
use super::project::Project;
use crate::diagnostic::{Checked, Diagnostic};
use crate::syntax::ast;

impl Project {
    /// Builds every task and reads every experiment that can be, and adds the errors that this brings out.
    pub fn check_all(&self, errors: &mut Vec<Diagnostic>) -> Vec<Design<'_>> {
        // With lines left out, a task is not the one that was written. One too large would only cost the time again.
        if errors.iter().any(|error| matches!(error.code, "syntax" | "import" | "too-large")) {
            return Vec::new();
        }
        let built: Vec<_> = self.runnable_tasks().map(|task| self.model(&task).map(drop)).collect();
        errors.extend(built.into_iter().filter_map(Result::err).flatten());
        let designs = self.experiments().map(|experiment| self.design(Some(experiment), &Overrides::default()));
        designs.filter_map(|design| design.map_err(|found| errors.extend(found)).ok()).collect()
    }

    /// With no experiment, a short comparison of the file's agents, or of the usual ones.
    pub fn design<'a>(&'a self, experiment: Option<&'a ast::Experiment>, overrides: &Overrides) -> Checked<Design<'a>> {
        Design::new(self, experiment, overrides)
    }
}
