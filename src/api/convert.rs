//! Gives a finite task in another form.

use std::path::Path;

use super::host::Host;
use super::load::{Input, Origin};
use super::reply::{Reply, reply};
use crate::diagnostic::{Diagnostic, listed};
use crate::formats::ModelFormat;
use crate::formats::matrices::Matrices;
use crate::model::Model;

/// The extension of `out` gives the format.
pub(crate) fn convert(host: &Host<'_>, input: &Input, out: &Path) -> Reply<()> {
    reply(|remarks| {
        let format = ModelFormat::for_writing(out)
            .map_err(|cause| Diagnostic::error("usage", format!("cannot write {}: {cause}", out.display())))?;
        if matches!(&input.origin, Origin::Path(path, _) if host.files.is_same(path, out)) {
            let message = format!("this would overwrite its own input, {}", out.display());
            return Err(Diagnostic::error("io", message).into());
        }
        let tables = input.tables(host, remarks)?;
        let (name, pomdp) = tables.get()?;
        let written = (format.write)(pomdp, name)?;
        remarks.warn(written.warnings);
        host.files.write(out, &written.text)?;
        if let Some(lost) = tables.model.as_deref().map(losses).filter(|lost| !lost.is_empty()) {
            remarks.note(format!("{} leaves out {}", out.display(), listed(lost, "and")));
        }
        Ok(())
    })
}

pub(crate) fn matrices(host: &Host<'_>, input: &Input) -> Reply<Matrices> {
    reply(|remarks| Ok(input.tables(host, remarks)?.get().map(|(name, pomdp)| Matrices::of(name.to_owned(), pomdp))?))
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
