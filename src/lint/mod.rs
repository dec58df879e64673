//! Finds likely mistakes. Each rule has a file, and a row in one table.

mod broken_alias;
mod broken_assumption;
mod conflicting_alias;
mod constant_sensor;
mod continuous_sensor;
mod misleading_alias;
mod needs_no_memory;
mod no_hidden_state;
mod short_limit;
mod trap_state;
mod unaliased_state;
mod unchecked;
mod unreachable_reward;
mod unreachable_state;
mod unreachable_terminal;
mod unused_name;
mod useless_action;

use std::cell::OnceCell;

use crate::analysis::{Group, judged_groups, look_alikes};
use crate::diagnostic::{Diagnostic, Severity, Span, abridged, tidy};
use crate::experiment::{Plan, Project};
use crate::model::{Model, TooLarge};
use crate::plan::fully_observed;
use crate::syntax::ast::{ClauseKind, Name};

/// Values are not worked out for a larger task, so that lint stays quick.
const MOST_STATES_VALUED: usize = 20_000;

pub(crate) static RULES: &[&Rule] = &[
    &unreachable_state::RULE,
    &unreachable_terminal::RULE,
    &unreachable_reward::RULE,
    &trap_state::RULE,
    &short_limit::RULE,
    &useless_action::RULE,
    &constant_sensor::RULE,
    &no_hidden_state::RULE,
    &unaliased_state::RULE,
    &broken_alias::RULE,
    &conflicting_alias::RULE,
    &misleading_alias::RULE,
    &needs_no_memory::RULE,
    &broken_assumption::RULE,
    &continuous_sensor::RULE,
    &unused_name::RULE,
    &unchecked::RULE,
];

pub(crate) struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    pub summary: &'static str,
    pub explanation: &'static str,
    /// A file that breaks the rule.
    pub example: &'static str,
    check: Check,
}

enum Check {
    Task(fn(&Subject<'_>) -> Result<Vec<Diagnostic>, TooLarge>),
    /// Is told which rules the task was too large for.
    Skipped(fn(&Model, &[&str], TooLarge) -> Diagnostic),
    Experiment(fn(&Plan<'_>) -> Vec<Diagnostic>),
    File(fn(&Project) -> Vec<Diagnostic>),
}

/// The rules that the command line turns down or up.
#[derive(Default)]
pub(crate) struct Levels {
    pub allow: Vec<String>,
    pub warn: Vec<String>,
    /// Rules, or `warnings` for all that warn.
    pub deny: Vec<String>,
}

/// A task, with what several rules need to know of it.
struct Subject<'m> {
    model: &'m Model,
    look_alikes: OnceCell<Vec<Vec<u32>>>,
    judged_groups: OnceCell<Vec<Group>>,
}

impl<'m> Subject<'m> {
    fn new(model: &'m Model) -> Self {
        Self { model, look_alikes: OnceCell::new(), judged_groups: OnceCell::new() }
    }

    fn look_alikes(&self) -> Result<&[Vec<u32>], TooLarge> {
        let flat = self.model.flat()?;
        Ok(self.look_alikes.get_or_init(|| look_alikes(&flat.pomdp)))
    }

    fn judged_groups(&self) -> Result<&[Group], TooLarge> {
        let pomdp = &self.model.flat_within(MOST_STATES_VALUED)?.pomdp;
        Ok(self.judged_groups.get_or_init(|| judged_groups(pomdp, fully_observed(pomdp, None).ok().as_ref())))
    }

    /// A finding at a place, or at the task's name where the place is in a file that it uses.
    fn finding(&self, message: String, span: &Span) -> Diagnostic {
        let name = &self.model.outline.name.span;
        match span.same_file(name) {
            true => finding(message, span),
            false => finding(message, name).label(span, "it inherits this"),
        }
    }

    fn about_task(&self, message: String) -> Diagnostic {
        finding(message, &self.model.outline.name.span)
    }
}

/// The driver gives it its rule's name and severity.
fn finding(message: String, span: &Span) -> Diagnostic {
    Diagnostic::error("", message).at(span)
}

fn quoted<T: std::fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    abridged(names.into_iter().map(|name| format!("`{name}`")), 12)
}

/// Builds every task and plans every experiment, so their errors come too. `errors` are those of opening the file.
pub(crate) fn lint(project: &Project, mut errors: Vec<Diagnostic>, levels: &Levels) -> Vec<Diagnostic> {
    let plans = project.check_all(&mut errors);
    let mut allowed: Vec<&Name> = project.library.root().file.allowed.iter().collect();
    for clause in project.experiments().flat_map(|experiment| &experiment.clauses) {
        allowed.extend(if let ClauseKind::Allow(rules) = &clause.kind { &rules[..] } else { &[] });
    }
    let mut report = Report { levels, allowed: &allowed, findings: Vec::new() };
    let models = project.models();
    for model in models.iter().filter(|model| project.owns(model)) {
        errors.extend(model.probe().err());
        report.check_task(model);
    }
    for rule in RULES {
        match rule.check {
            Check::Experiment(check) => report.add(rule, plans.iter().flat_map(check), &[]),
            // What failed to compile may be what uses a name.
            Check::File(check) if errors.is_empty() => report.add(rule, check(project), &[]),
            _ => {}
        }
    }
    let in_tasks = models.iter().flat_map(|model| &model.outline.allowed);
    for name in
        allowed.iter().copied().chain(in_tasks).filter(|name| !RULES.iter().any(|rule| *rule.name == *name.text))
    {
        let error = Diagnostic::error("unknown-name", format!("unknown rule `{}`", name.text)).at(&name.span);
        errors.push(error.offer(&name.text, RULES.iter().map(|rule| rule.name)));
    }
    errors.extend(report.findings);
    errors
        .iter_mut()
        .for_each(|diagnostic| diagnostic.severity = levels.severity(diagnostic.code, diagnostic.severity));
    tidy(&mut errors);
    errors
}

/// The warnings that anyone about to run an experiment should see.
pub(crate) fn before_running(project: &Project, plan: &Plan<'_>) -> Vec<Diagnostic> {
    let allowed: Vec<&Name> = project.library.root().file.allowed.iter().collect();
    let mut report = Report { levels: &Levels::default(), allowed: &allowed, findings: Vec::new() };
    for rule in RULES {
        if let Check::Experiment(check) = rule.check {
            report.add(rule, check(plan), &[]);
        }
    }
    for cases in plan.cases.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.tests[0], &b.tests[0])) {
        let findings = short_limit::check(&Subject::new(&cases[0].tests[0])).unwrap_or_default();
        report.add(&short_limit::RULE, findings, &cases[0].tests[0].outline.allowed);
    }
    report.findings
}

impl Levels {
    fn severity(&self, code: &str, usual: Severity) -> Severity {
        let names = |rules: &[String], word: &str| rules.iter().any(|rule| rule == word);
        let severity = if names(&self.warn, code) { usual.max(Severity::Warning) } else { usual };
        let denied = names(&self.deny, code) || severity == Severity::Warning && names(&self.deny, "warnings");
        if denied { Severity::Error } else { severity }
    }
}

struct Report<'r> {
    levels: &'r Levels,
    allowed: &'r [&'r Name],
    findings: Vec<Diagnostic>,
}

impl Report<'_> {
    fn is_allowed(&self, rule: &Rule, in_task: &[Name]) -> bool {
        let in_file = self.allowed.iter().copied().chain(in_task).map(|name| &*name.text);
        in_file.chain(self.levels.allow.iter().map(String::as_str)).any(|name| name == rule.name)
    }

    fn check_task(&mut self, model: &Model) {
        let subject = Subject::new(model);
        let (mut skipped, mut cause) = (Vec::new(), None);
        for rule in RULES {
            match (&rule.check, cause) {
                _ if self.is_allowed(rule, &model.outline.allowed) => {}
                (Check::Task(check), _) => match check(&subject) {
                    Ok(findings) => self.add(rule, findings, &model.outline.allowed),
                    Err(too_large) => {
                        skipped.push(rule.name);
                        cause = Some(too_large);
                    }
                },
                (Check::Skipped(check), Some(cause)) => {
                    self.add(rule, [check(model, &skipped, cause)], &model.outline.allowed)
                }
                _ => {}
            }
        }
    }

    /// Variants of one task often share a fault, which is reported for the first.
    fn add(&mut self, rule: &Rule, findings: impl IntoIterator<Item = Diagnostic>, in_task: &[Name]) {
        if self.is_allowed(rule, in_task) {
            return;
        }
        let earlier = self.findings.len();
        for mut finding in findings {
            (finding.code, finding.severity) = (rule.name, rule.severity);
            if !self.findings[..earlier].iter().any(|known| known.code == rule.name && known.span() == finding.span()) {
                self.findings.push(finding);
            }
        }
    }
}
