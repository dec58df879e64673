//! What a report says of a task, and the pages of `solve` and `analyze`.

use std::path::Path;
use std::sync::Arc;

use super::RunOptions;
use super::explain_policy;
use super::host::Host;
use super::load::{Input, Loaded, Tables};
use super::problem::PlanningTask;
use super::reply::{Notice, Remarks};
use crate::analysis::Options;
use crate::diagnostic::Diagnostic;
use crate::experiment::limit_matters;
use crate::formats::folder::Argument;
use crate::formats::solution::{Rules, Thresholds};
use crate::model::Model;
use crate::plan::{SolverSettings, allowance_for, rewards_inform, solve};
use crate::present::html::{self, Contents, DiagramKind, Part, TaskSection};
use crate::present::{analysis, dot, solution, value_function};

const MOST_STATES_ANALYSED: usize = 2000;
/// A count of work in place of a time, so that the page is the same on every machine.
const PLANNING_WORK: u64 = 50_000_000;

/// A page about one task.
pub(super) struct Page<'a> {
    pub path: &'a Path,
    /// The command that it is from, and that command's own flags.
    pub verb: &'static str,
    pub arguments: Vec<(&'static str, Argument)>,
    pub section: TaskSection,
}

impl Page<'_> {
    /// It opens with the notes and the warnings so far, since its reader has not seen the terminal.
    pub fn write(self, host: &Host<'_>, input: &Input, loaded: &Loaded, remarks: &mut Remarks) {
        let Self { path, verb, arguments, mut section } = self;
        let notes = remarks.notices.iter().map(|notice| match notice {
            Notice::Note(text) => Part::Note(format!("Note: {text}.")),
            Notice::Warning(warning) => Part::Note(format!("Warning: {}.", warning.message)),
        });
        section.parts.splice(..0, notes);
        let recipe = &loaded.recipe(input.task.as_deref(), &RunOptions::default());
        let own =
            arguments.into_iter().chain([("report", Argument::text(path.file_name().map(|name| name.display())))]);
        let subject = if verb == "solve" { "the best policy" } else { "what it hides" };
        let contents = Contents {
            subject,
            command: recipe.command_for(verb, own),
            recipe,
            outcomes: &[],
            tasks: vec![section],
            more_tasks: 0,
        };
        match html::write(contents, host.drawer).and_then(|report| host.files.write(path, &report.page)) {
            Ok(()) => remarks.note(format!("the report is {}", path.display())),
            Err(error) => remarks.fail([error]),
        }
    }
}

pub(super) fn world(model: &Model) -> [Part; 2] {
    [Part::Heading("The world"), Part::Diagram(DiagramKind::World, dot::world(model, dot::Options::default()))]
}

pub(super) fn policy_pictures(task: &str, thresholds: &[Thresholds], rules: Option<&Rules>) -> Vec<Part> {
    let shown = &thresholds[..thresholds.len().min(solution::MOST_THRESHOLDS)];
    let figure = shown.first().map(|_| Part::Figure("The value function", value_function::draw(task, shown)));
    let diagram = rules.map(|rules| Part::Diagram(DiagramKind::Controller, Ok(rules.diagram.clone())));
    diagram.into_iter().chain(figure).collect()
}

/// For the report of a run: the task's analysis, its best policy if that can be put in words, and its diagram.
pub(super) fn task_section(loaded: &Arc<Loaded>, model: &Arc<Model>) -> TaskSection {
    let mut parts = match model.flat_within(MOST_STATES_ANALYSED) {
        Ok(_) => solved(loaded, model).unwrap_or_else(|error| vec![Part::Note(error.message)]),
        Err(_) if model.flat().is_ok() => {
            vec![Part::Note(
                "The task is large, so its analysis is left out. `hidden-state analyze` gives it.".to_owned(),
            )]
        }
        Err(cause) => vec![Part::Note(format!("The analysis is left out, as {cause}."))],
    };
    parts.extend(model.finite().iter().flat_map(|_| world(model)));
    TaskSection { name: model.name.clone(), parts }
}

fn solved(loaded: &Arc<Loaded>, model: &Arc<Model>) -> Result<Vec<Part>, Diagnostic> {
    let tables = Tables::of(loaded.clone(), model.clone());
    // As the scores do, it lets policies see rewards unless the task hides them.
    let sees_rewards = model.interface.sees_rewards() && rewards_inform(&model.exact()?.pomdp);
    let problem = PlanningTask::under(&tables, sees_rewards)?;
    let limit = limit_matters(model)
        .then(|| Part::Note("Unlike the scores above, these values ignore the task's limit.".to_owned()));
    let mut parts = Vec::from_iter(limit);
    parts.push(Part::Prose(analysis::write(&problem.analysis(model, Options::default())?, &model.name)));

    let (pomdp, horizon) = (problem.pomdp(), problem.horizon);
    let settings = SolverSettings { precision: 1e-6, horizon, work: Some(allowance_for(pomdp, PLANNING_WORK)) };
    // The analysis has said why a task has no best policy.
    let Ok(found) = solve(pomdp, &settings, &mut |_| false) else { return Ok(parts) };
    let thresholds = explain_policy::thresholds(&found, &problem);
    let rules = explain_policy::rules(&found, &problem, None, true, &mut Remarks::default());
    if rules.is_some() || !thresholds.is_empty() {
        let summary = solution::summary([found.lower, found.upper], &thresholds, rules.as_ref(), horizon.is_some());
        parts.extend([Part::Heading("The best policy found"), Part::Prose(summary)]);
        parts.extend(policy_pictures(&model.name, &thresholds, rules.as_ref()));
    }
    Ok(parts)
}
