//! Finds likely mistakes, by running the `rules` over a file's tasks and experiments.

mod policies;
mod rules;
mod subject;
mod wording;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Severity, Source, Span, tidy};
use crate::experiment::{Design, Project};
use crate::model::Model;
use crate::syntax::ast::{ClauseKind, Name};
use rules::Check;
pub(crate) use rules::{RULES, Rule};
use subject::Subject;

/// The rules that the command line turns down or up.
#[derive(Default)]
pub(crate) struct Levels {
    pub allow: Vec<String>,
    pub warn: Vec<String>,
    /// Rules, or `warnings` for all that warn.
    pub deny: Vec<String>,
}

/// Builds every task and plans every experiment, so their errors come too. `errors` are those of opening the file.
pub(crate) fn lint(project: &Project, mut errors: Vec<Diagnostic>, levels: &Levels) -> Vec<Diagnostic> {
    let plans = project.check_all(&mut errors);
    let mut report = Report::new(project, levels);
    let models = project.models();
    for model in models.iter().filter(|model| project.owns(model)) {
        errors.extend(model.probe().err());
        if model.optimum.is_some() {
            errors.extend(Subject::new(project, model).scale().err());
        }
        report.check_task(project, model);
    }
    for rule in RULES {
        match rule.check {
            Check::Experiment(check) => report.add(rule, plans.iter().flat_map(check), &[]),
            Check::File(check) if errors.is_empty() => report.add(rule, check(project), &[]),
            Check::Text(check) if errors.is_empty() => report.add(rule, check(project.source()), &[]),
            _ => {}
        }
    }
    if errors.is_empty() {
        errors = [policies::errors(project, &plans), policies::faults(project, &plans)].concat();
    }
    let allowed = report.allowed.iter().copied().chain(models.iter().flat_map(|model| &model.outline.allowed));
    errors.extend(allowed.filter_map(unknown_rule));
    errors.extend(report.findings);
    for diagnostic in &mut errors {
        diagnostic.severity = levels.severity(diagnostic.code, diagnostic.severity);
    }
    tidy(&mut errors);
    errors
}

/// The warnings that text may not be read as its author meant, which every command gives.
pub(crate) fn on_opening(project: &Project) -> Vec<Diagnostic> {
    let levels = Levels::default();
    Report::new(project, &levels).check_text(project.source())
}

/// As `on_opening`, for a file that is only parsed.
pub(crate) fn in_text(source: &Arc<Source>) -> Vec<Diagnostic> {
    Report { levels: &Levels::default(), allowed: Vec::new(), findings: Vec::new(), reported: FxHashSet::default() }
        .check_text(source)
}

/// The warnings that anyone about to run an experiment should see.
pub(crate) fn before_running(project: &Project, plan: &Design<'_>) -> Vec<Diagnostic> {
    let levels = Levels::default();
    let mut report = Report::new(project, &levels);
    for rule in RULES {
        if let Check::Experiment(check) = rule.check {
            report.add(rule, check(plan), &[]);
        }
    }
    let alike = plan.cases.chunk_by(|a, b| Arc::ptr_eq(&a.tests[0], &b.tests[0]));
    alike.for_each(|cases| report.check_tested(project, &cases[0].tests[0]));
    report.findings
}

/// The warnings that a task's returns may not be comparable with its planned values.
pub(crate) fn before_scoring(project: &Project, model: &Model) -> Vec<Diagnostic> {
    let levels = Levels::default();
    let mut report = Report::new(project, &levels);
    report.check_tested(project, model);
    report.findings
}

fn unknown_rule(name: &Name) -> Option<Diagnostic> {
    let error = || Diagnostic::error("unknown-name", format!("unknown rule `{}`", name.text)).at(&name.span);
    let known = RULES.iter().map(|rule| rule.name);
    known.clone().all(|known| *known != *name.text).then(|| error().offer(&name.text, known))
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
    /// The rules that are turned off for the whole file.
    allowed: Vec<&'r Name>,
    findings: Vec<Diagnostic>,
    /// The rule and the place of each.
    reported: FxHashSet<(&'static str, Option<Span>)>,
}

impl<'r> Report<'r> {
    fn new(project: &'r Project, levels: &'r Levels) -> Self {
        let mut allowed: Vec<&Name> = project.library.root().file.allowed.iter().collect();
        for clause in project.experiments().flat_map(|experiment| &experiment.clauses) {
            allowed.extend(if let ClauseKind::Allow(rules) = &clause.kind { &rules[..] } else { &[] });
        }
        Self { levels, allowed, findings: Vec::new(), reported: FxHashSet::default() }
    }

    fn is_allowed(&self, rule: &Rule, in_task: &[Name]) -> bool {
        let in_file = self.allowed.iter().copied().chain(in_task).map(|name| &*name.text);
        in_file.chain(self.levels.allow.iter().map(String::as_str)).any(|name| name == rule.name)
    }

    fn check_text(mut self, source: &Arc<Source>) -> Vec<Diagnostic> {
        for rule in RULES {
            if let Check::Text(check) = rule.check {
                self.add(rule, check(source), &[]);
            }
        }
        self.findings
    }

    fn check_tested(&mut self, project: &Project, model: &Model) {
        for rule in RULES {
            if let Check::Tested(check) = rule.check {
                self.add(rule, check(&Subject::new(project, model)).unwrap_or_default(), &model.outline.allowed);
            }
        }
    }

    fn check_task(&mut self, project: &Project, model: &Model) {
        let (subject, in_task) = (Subject::new(project, model), &model.outline.allowed);
        let (mut skipped, mut cause) = (Vec::new(), None);
        for rule in RULES {
            let (Check::Task(check) | Check::Tested(check)) = rule.check else { continue };
            match if self.is_allowed(rule, in_task) { Ok(Vec::new()) } else { check(&subject) } {
                Ok(findings) => self.add(rule, findings, in_task),
                Err(too_large) => {
                    skipped.push(rule.name);
                    cause = Some(too_large);
                }
            }
        }
        for rule in RULES {
            if let Check::Skipped(check) = rule.check {
                self.add(rule, cause.map(|cause| check(model, &skipped, cause)), in_task);
            }
        }
    }

    /// Variants of one task often share a fault, which is reported for the first.
    fn add(&mut self, rule: &Rule, findings: impl IntoIterator<Item = Diagnostic>, in_task: &[Name]) {
        if self.is_allowed(rule, in_task) {
            return;
        }
        let mut places = Vec::new();
        for mut finding in findings {
            (finding.code, finding.severity) = (rule.name, rule.severity);
            let place = (rule.name, finding.span().cloned());
            if !self.reported.contains(&place) {
                places.push(place);
                self.findings.push(finding);
            }
        }
        self.reported.extend(places);
    }
}
