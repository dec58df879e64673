//! Places a mean return on the scale that `run` uses.

use super::host::Host;
use super::load::Input;
use super::reply::{Reply, reply};
use crate::diagnostic::Diagnostic;
use crate::experiment::Yardsticks;
use crate::formats::results::Scored;
use crate::lint::before_scoring;

pub(crate) fn score(host: &Host<'_>, input: &Input, mean_return: f64) -> Reply<Scored> {
    reply(|remarks| {
        let (loaded, model) = input.model(host, remarks)?;
        remarks.warn(before_scoring(loaded.project(), &model));
        let scale =
            Yardsticks::of(&model).and_then(|found| found.scale.ok_or("a random policy's value is unbounded".into()));
        let scale = scale.map_err(|cause| {
            let error = Diagnostic::error("unplannable", format!("`{}` has no scale: {cause}", model.name));
            error.at(&model.outline.name.span)
        })?;
        Ok(Scored {
            task: model.name.clone(),
            mean_return,
            score: scale.score(mean_return),
            memory_gain: scale.memory_gain(mean_return),
            random_value: scale.random,
            memoryless_value: scale.memoryless,
            optimal_value: scale.optimal,
        })
    })
}
