//! One task, built, for another program to act in.

use std::ffi::OsString;
use std::sync::Arc;

use serde_json::json;

use super::{Call, Reply, Request, parse, read_recipe};
use crate::cli::recipe::Recipe;
use crate::cli::terminal;
use crate::diagnostic::{Checked, Diagnostic};
use crate::experiment::{Project, Yardsticks};
use crate::export::json;
use crate::interface::Values;
use crate::lint::before_scoring;
use crate::model::Model;
use crate::syntax::ast::{Parameter, Reference};

pub struct Task {
    pub(super) model: Arc<Model>,
    /// Its files and flags, from which [`Call::reopen`] builds it again anywhere.
    pub recipe: String,
}

/// The name of a task, and each of its parameters with whether it takes text.
pub type Signature = (String, Vec<(String, bool)>);

fn chosen(project: &Project, recipe: &Recipe) -> Checked<Reference> {
    Ok(recipe.task()?.map_or_else(|| project.first_task(), Ok)?)
}

fn takes_text(parameter: &Parameter) -> bool {
    parameter.annotation.as_ref().is_some_and(|kind| kind.span.text() == "text")
        || parameter.default.as_ref().is_some_and(|default| default.span.text().contains('"'))
}

impl Call {
    pub fn open(&self, words: Vec<OsString>) -> Reply<Task> {
        self.answer(|| {
            let (project, recipe) = parse::<Request>(words)?.open()?;
            Task::new(&project, &recipe)
        })
    }

    pub fn reopen(&self, recipe: &str) -> Reply<Task> {
        self.answer(|| {
            let recipe = read_recipe(recipe)?;
            Task::new(&recipe.open()?, &recipe)
        })
    }

    /// Nothing is enumerated. A `run` has no one task, and so no signature, where experiments name their own.
    pub fn signature(&self, words: Vec<OsString>, is_run: bool) -> Reply<Option<Signature>> {
        let reply = self.answer(|| {
            let (project, recipe) = parse::<Request>(words)?.open()?;
            if is_run && recipe.task.is_none() && recipe.choices.experiments(&project)?.iter().any(Option::is_some) {
                return Ok(None);
            }
            let call = project.call(&chosen(&project, &recipe)?)?;
            let parameters = call.parameters(&project.library);
            let parameters = parameters.map(|parameter| (parameter.name.text.to_string(), takes_text(parameter)));
            Ok(Some((call.name().text.to_string(), parameters.collect())))
        });
        reply.without_warnings()
    }

    /// Places a mean return on the scale that `run` uses, as JSON with `run`'s keys.
    pub fn score(&self, words: Vec<OsString>, mean_return: f64) -> Reply<String> {
        self.answer(|| {
            let (project, recipe) = parse::<Request>(words)?.open()?;
            let model = project.model(&chosen(&project, &recipe)?)?;
            terminal::report(before_scoring(&project, &model));
            let yardsticks = Yardsticks::of(&model);
            let scale =
                yardsticks.and_then(|yardsticks| yardsticks.scale.ok_or("a random policy's value is unbounded".into()));
            let scale = scale.map_err(|cause| {
                let error = Diagnostic::error("unplannable", format!("`{}` has no scale: {cause}", model.name));
                error.at(&model.outline.name.span)
            })?;
            Ok(json::pretty(&json!({
                "task": model.name,
                "mean_return": mean_return,
                "score": scale.score(mean_return),
                "memory_gain": scale.memory_gain(mean_return),
                "random_value": scale.random,
                "memoryless_value": scale.memoryless,
                "optimal_value": scale.optimal,
            })))
        })
    }
}

impl Task {
    fn new(project: &Project, recipe: &Recipe) -> Checked<Self> {
        Ok(Self { model: project.model(&chosen(project, recipe)?)?, recipe: json::pretty(recipe) })
    }

    /// All that an agent is told, as JSON. A sensor has a list of `values`, or the ends of a `range`, or is real.
    pub fn interface(&self) -> String {
        let interface = &self.model.interface;
        let sensors = interface.sensors.iter().map(|sensor| {
            let (values, range) = match &sensor.values {
                Values::Listed(values) => (Some(values.iter().map(json::scalar).collect::<Vec<_>>()), None),
                Values::Integers(least, most) => (None, Some([least, most])),
                Values::Reals => (None, None),
            };
            json!({ "name": sensor.name, "cost": sensor.cost, "values": values, "range": range })
        });
        json::pretty(&json!({
            "name": self.model.name,
            "discount": interface.discount,
            "actions": interface.actions.iter().map(|action| &action.name).collect::<Vec<_>>(),
            "sensors": sensors.collect::<Vec<_>>(),
        }))
    }
}
