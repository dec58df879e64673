//! Gives a finite task in another form.

use std::path::Path;

use super::host::Host;
use super::load::{Input, Tables};
use super::replace::write_model;
use super::reply::{Reply, reply};
use crate::diagnostic::{Diagnostic, listed};
use crate::formats::matrices::Matrices;
use crate::formats::{ModelFormat, Written};
use crate::formatter::formatted;
use crate::interface::Rewards;
use crate::model::Model;

/// The extension of `out` gives the format.
pub(crate) fn convert(host: &Host<'_>, input: &Input, out: &Path) -> Reply<()> {
    reply(|remarks| {
        let format = ModelFormat::for_writing(out)
            .map_err(|cause| Diagnostic::error("usage", format!("cannot write {}: {cause}", out.display())))?;
        let tables = input.tables(host, remarks)?;
        tables.loaded.check_output(host, out)?;
        let written = match tables.loaded.observed.as_ref().filter(|_| format.is_language()) {
            Some(_) => Written { text: formatted(tables.loaded.project().source())?, warnings: Vec::new() },
            None => (format.write)(tables.original()?)?,
        };
        remarks.warn(written.warnings);
        write_model(host, out, &written.text, remarks)?;
        if let Some(lost) = Some(losses(&tables, format.holds_horizon, false)).filter(|lost| !lost.is_empty()) {
            remarks.note(format!("{} leaves out {}", out.display(), listed(lost, "and")));
        }
        Ok(())
    })
}

pub(crate) fn matrices(host: &Host<'_>, input: &Input) -> Reply<Matrices> {
    reply(|remarks| {
        let tables = input.tables(host, remarks)?;
        let (name, pomdp) = tables.get()?;
        Ok(Matrices::of(name.to_owned(), pomdp, tables.clauses().horizon))
    })
}

pub(super) fn losses(tables: &Tables, holds_horizon: bool, holds_rule: bool) -> Vec<&'static str> {
    let (clauses, model) = (tables.clauses(), tables.model.as_deref());
    // A task that reads `elapsed` has the time in its states, and so keeps its horizon.
    let keeps_time = holds_horizon || model.is_some_and(Model::keeps_time);
    let horizon = (clauses.horizon.is_some() && !keeps_time).then_some("the horizon");
    let rule = clauses.rewards.filter(|_| !holds_rule).map(|rule| match rule {
        Rewards::Hidden => "that rewards are hidden",
        Rewards::Visible => "that rewards are visible",
    });
    horizon.into_iter().chain(rule).chain(model.into_iter().flat_map(losses_of_task)).collect()
}

fn losses_of_task(task: &Model) -> Vec<&'static str> {
    let interface = &task.interface;
    let parts = [
        (task.limit.is_some(), "the limit"),
        (task.optimum.is_some(), "the declared optimum"),
        (interface.has_guards, "the guards (a forbidden action does what the first allowed one does)"),
        (interface.sensors.iter().any(|sensor| sensor.cost > 0.0), "the costs of sensors"),
        (interface.actions.iter().any(|action| action.perceptual), "which actions are perceptual"),
        (
            task.flat().is_ok_and(|flat| (0..interface.own_sensors().len()).any(|own| !flat.sensors.contains(&own))),
            "the sensors that say nothing about the world",
        ),
    ];
    parts.into_iter().filter(|(has, _)| *has).map(|(_, part)| part).collect()
}
