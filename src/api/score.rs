//! Places a mean return on the scale that `run` uses.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use super::RunOptions;
use super::host::Host;
use super::load::{Input, Loaded};
use super::ranges::POSITIVE;
use super::reply::{Remarks, Reply, reply};
use crate::diagnostic::{Checked, Diagnostic};
use crate::experiment::{Basis, Scale};
use crate::formats::results::Scored;
use crate::formats::scale::{ScaleKeys, Standing};
use crate::lint::before_scoring;

const MOST_CACHED: usize = 1000;

/// The scales found so far, for a caller that scores many returns. They go by the files' text, so an edit is noticed.
pub(crate) struct ScaleCache(Mutex<Vec<(u64, Measured)>>);

#[derive(Clone)]
struct Measured {
    task: String,
    scale: Scale,
    warnings: Vec<Diagnostic>,
}

impl ScaleCache {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }
}

pub(crate) fn score(
    host: &Host<'_>,
    input: &Input,
    mean_return: f64,
    effort: Option<f64>,
    cache: &ScaleCache,
) -> Reply<Scored> {
    reply(|remarks| {
        POSITIVE.check("planning_effort", effort)?;
        let (loaded, task, effort) = (input.origin.load(host, remarks)?, input.task.as_deref(), effort.unwrap_or(1.0));
        let mut key = DefaultHasher::new();
        (loaded.recipe(task, &RunOptions::default()).write(), effort.to_bits()).hash(&mut key);
        let (key, cached) = (key.finish(), || cache.0.lock().expect("no thread panics"));
        let known = cached().iter().find(|(own, _)| *own == key).map(|(_, known)| known.clone());
        let Measured { task, scale, warnings } = match known {
            Some(known) => known,
            None => {
                let (found, mut cached) = (measure(host, &loaded, task, effort, remarks)?, cached());
                cached.insert(0, (key, found.clone()));
                cached.truncate(MOST_CACHED);
                found
            }
        };
        remarks.warn(warnings);
        Ok(Scored {
            task,
            mean_return,
            standing: Standing::of(mean_return, Some(scale)),
            scale: ScaleKeys(Some(scale)),
        })
    })
}

fn measure(
    host: &Host<'_>,
    loaded: &Loaded,
    task: Option<&str>,
    effort: f64,
    remarks: &mut Remarks,
) -> Checked<Measured> {
    let (project, model) = (loaded.project(), loaded.model(task, remarks)?);
    let found = project.yardsticks(&model, Basis::new(model.interface.rewards, effort), host.is_cancelled)?;
    let refusal = |cause: &String| {
        Diagnostic::error("unplannable", format!("`{}` has no scale: {cause}", model.name)).at(&model.outline.name.span)
    };
    let scale = *found.scale.as_ref().map_err(refusal)?;
    if let (Err(cause), None) = (&found.planned, scale.source) {
        return Err(refusal(cause).help("if you know the best policy's value, declare it with `optimum`").into());
    }
    let warnings = before_scoring(project, &model).into_iter().chain(found.warning.clone()).collect();
    Ok(Measured { task: model.name.clone(), scale, warnings })
}
