//! The rules. A new one is a file with a `RULE`, and a line in this list.

use std::sync::Arc;

use super::subject::{MOST_STATES_VALUED, Subject, finding};
use super::wording::{quoted, shortened};
use crate::diagnostic::{Diagnostic, Severity, Source};
use crate::experiment::{Design, Project};
use crate::model::{Model, TooLarge};

macro_rules! rules {
    ($(mod $file:ident;)*) => {
        $(mod $file;)*
        pub(crate) static RULES: &[&Rule] = &[$(&$file::RULE),*];
    };
}

rules! {
    mod unreachable_state;
    mod unreachable_terminal;
    mod unreachable_reward;
    mod no_rewards;
    mod trap_state;
    mod short_limit;
    mod dropped_optimum;
    mod useless_action;
    mod constant_sensor;
    mod revealing_guard;
    mod no_hidden_state;
    mod unaliased_state;
    mod broken_alias;
    mod conflicting_alias;
    mod misleading_alias;
    mod needs_no_memory;
    mod broken_assumption;
    mod continuous_sensor;
    mod undiscounted_learner;
    mod decimal_comma;
    mod hidden_line_break;
    mod unused_name;
    mod unchecked;
}

pub(crate) struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    pub summary: &'static str,
    pub explanation: &'static str,
    /// A file that breaks the rule.
    pub example: &'static str,
    pub(super) check: Check,
}

/// What a rule looks at.
pub(super) enum Check {
    Task(fn(&Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge>),
    /// As `Task`, but `run` checks it too, on the tasks that it evaluates on.
    Tested(fn(&Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge>),
    /// Is told which rules the task was too large for.
    Skipped(fn(&Model, &[&str], TooLarge) -> Diagnostic),
    Experiment(fn(&Design<'_>) -> Vec<Diagnostic>),
    /// Runs only on a file without errors, as what failed to compile may be what uses a name.
    File(fn(&Project) -> Vec<Diagnostic>),
    /// Runs only on a file in the language that has no errors, and then for every command.
    Text(fn(&Arc<Source>) -> Vec<Diagnostic>),
}
