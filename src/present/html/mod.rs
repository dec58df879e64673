//! The report: one page that holds everything, and needs no network.

mod experiment;
mod findings;
mod pictures;
mod settings;

use serde_json::{Value as Json, json};

pub(crate) use pictures::{DiagramKind, Drawer};

use self::pictures::Pictures;
use super::prose::Prose;
use super::template::fill;
use super::{dot, scene};
use crate::diagnostic::Diagnostic;
use crate::experiment::Outcome;
use crate::formats::csv;
use crate::formats::folder::{Command, RECIPE, RESULTS, Recipe};

const LONGEST_SOURCE: usize = 200_000;

pub(crate) struct Contents<'a> {
    /// What the page is of, such as `results`.
    pub subject: &'a str,
    /// The one that repeats it.
    pub command: Command,
    pub recipe: &'a Recipe,
    /// A page with any lies in their result folder, and links to its files.
    pub outcomes: &'a [Outcome],
    pub tasks: Vec<TaskSection>,
    /// How many tasks have no section.
    pub more_tasks: usize,
}

pub(crate) struct TaskSection {
    pub name: String,
    pub parts: Vec<Part>,
}

pub(crate) enum Part {
    Heading(&'static str),
    Prose(Prose),
    Note(String),
    /// A title, and SVG.
    Figure(&'static str, String),
    /// DOT, or why there is none.
    Diagram(DiagramKind, Result<String, Diagnostic>),
}

pub(crate) struct Report {
    pub page: String,
    /// The name and the SVG of each figure that belongs in the result folder.
    pub figures: Vec<(String, String)>,
}

pub(crate) fn write(contents: Contents<'_>, drawer: Drawer<'_>) -> Result<Report, Diagnostic> {
    let Contents { subject, command, recipe, outcomes, tasks, more_tasks } = contents;
    let mut pictures = Pictures::new(drawer);
    let tasks = Json::from_iter(tasks.into_iter().map(|TaskSection { name, parts }| {
        let part = |part| match part {
            Part::Heading(text) => json!({ "heading": text }),
            Part::Prose(prose) => json!({ "prose": prose }),
            Part::Note(text) => json!({ "note": text }),
            Part::Figure(title, svg) => json!({ "figure": pictures::unfiled(title, &svg) }),
            Part::Diagram(kind, dot) => {
                json!({ "diagram": pictures.diagram(kind, &name, dot.map_err(|error| error.message)) })
            }
        };
        json!({ "parts": Json::from_iter(parts.into_iter().map(part)), "name": name })
    }));
    let experiments =
        (1..).zip(outcomes).map(|(number, outcome)| experiment::write(number, outcome, recipe, &mut pictures));
    let experiments = experiments.collect::<Result<Vec<_>, _>>()?;
    let source = |(name, text): (&str, &str)| {
        let shown = &text[..text.floor_char_boundary(LONGEST_SOURCE)];
        json!({ "name": name, "text": shown, "is_cut": shown.len() < text.len() })
    };
    let scripts = [
        include_str!("../templates/viewer.js"),
        include_str!("../templates/tables.js"),
        include_str!("../templates/page.js"),
    ];
    let context = json!({
        "title": recipe.file().rsplit(['/', '\\']).next(),
        "subject": subject,
        "command": command,
        "experiments": experiments,
        "tasks": tasks,
        "more_tasks": more_tasks,
        "files": Json::from_iter([RESULTS].into_iter().chain(csv::FILES.map(|(name, _)| name)).chain([RECIPE])),
        "sources": Json::from_iter(recipe.sources().into_iter().map(source)),
        "shades": scene::shades().to_string(),
        "palette": dot::PALETTE,
        "style": include_str!("../templates/report.css"),
        "script": scripts.join("\n"),
    });
    let template = concat!(include_str!("../templates/macros.html"), include_str!("../templates/report.html"));
    Ok(Report { page: fill("report.html", template, &context), figures: pictures.figures })
}
