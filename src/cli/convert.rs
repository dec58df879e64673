//! `hidden-state convert`.

use std::path::PathBuf;

use super::input::Input;
use super::{Status, files, terminal};
use crate::diagnostic::{Diagnostic, listed};
use crate::export::{pomdp, task};
use crate::model::Model;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The file to write; its extension, .task or .POMDP, gives the format
    #[arg(short, long, value_name = "OUT", value_parser = destination)]
    out: PathBuf,
}

fn destination(text: &str) -> Result<PathBuf, &'static str> {
    let is_known = |path: &PathBuf| files::has_extension(path, "task") || files::has_extension(path, "pomdp");
    Some(PathBuf::from(text)).filter(is_known).ok_or("its name must end in .task or .POMDP")
}

pub(super) fn run(Arguments { input, out }: &Arguments) -> Status {
    if files::is_same(&input.file, out) {
        return Err(Diagnostic::error("io", format!("this would overwrite its own input, {}", out.display())).into());
    }
    let (name, model, task) = input.pomdp()?;
    let text = if files::has_extension(out, "task") {
        task::write(&model, &name)
    } else {
        let written = pomdp::write(&model, &name).map_err(|error| *error)?;
        terminal::report(written.warnings);
        written.text
    };
    files::write(out, &text)?;
    if let Some(lost) = task.as_deref().map(losses).filter(|lost| !lost.is_empty()) {
        terminal::say(&format!("note: {} leaves out {}", out.display(), listed(lost, "and")));
    }
    Ok(())
}

fn losses(task: &Model) -> Vec<&'static str> {
    let interface = &task.interface;
    let parts = [
        (task.limit.is_some(), "the limit"),
        (interface.sensors.iter().any(|sensor| sensor.cost > 0.0), "the costs of sensors"),
        (interface.actions.iter().any(|action| action.perceptual), "which actions are perceptual"),
        (
            task.flat().is_ok_and(|flat| flat.sensors.len() < interface.sensors.len()),
            "the sensors that say nothing about the world",
        ),
    ];
    parts.into_iter().filter(|(has, _)| *has).map(|(_, part)| part).collect()
}
