use super::{Check, Rule, finding};
use crate::diagnostic::{Diagnostic, Severity};
use crate::experiment::Project;

pub(super) static RULE: Rule = Rule {
    name: "unused-name",
    severity: Severity::Warning,
    summary: "a constant, function, procedure, parameter, variable, local or agent is never used",
    explanation: "Something may be missing that was meant to read it. A name that starts with `_` is not reported, nor are \
        the definitions of a file without tasks or experiments, which is there for others to use.",
    example: "task T(slip = 0.1) {
  var x: 0..3 = 0
  action go { x = min(x + 1, 3) }
}",
    check: Check::File(check),
};

fn check(project: &Project) -> Vec<Diagnostic> {
    let library = &project.library;
    if project.experiments().next().is_some() {
        project.agents().for_each(|agent| library.note_definition(&agent.name, "agent"));
    } else if library.tasks().next().is_none() {
        return Vec::new();
    }
    let own = project.source().span(0..0);
    let unused = library.unused().into_iter().filter(|(span, _)| span.same_file(&own) && !span.text().starts_with('_'));
    let verb = |noun| if matches!(noun, "variable" | "local") { "read" } else { "used" };
    unused.map(|(span, noun)| finding(format!("the {noun} `{}` is never {}", span.text(), verb(noun)), &span)).collect()
}
