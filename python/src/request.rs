//! The classes of `_request.py`, as the types that the calls take.

use std::path::PathBuf;

use hidden_state::binding;
use pyo3::prelude::*;

use crate::interruptible::announce;

#[derive(FromPyObject)]
pub(crate) enum Request {
    /// The recipe of a run that was begun elsewhere.
    Recipe(String),
    File {
        path: PathBuf,
        task: Option<String>,
        options: LoadOptions,
    },
}

#[derive(FromPyObject)]
pub(crate) struct LoadOptions {
    discount: Option<f64>,
    limit: Option<u64>,
    first_observation: bool,
    constants: Vec<String>,
    limits: Vec<(String, u64)>,
}

#[derive(FromPyObject)]
pub(crate) struct RunOptions {
    experiment: Option<String>,
    agents: Vec<String>,
    steps: Option<u64>,
    seeds: Option<u64>,
    save_agents: bool,
}

impl Request {
    pub(crate) fn checked(self, py: Python<'_>) -> PyResult<binding::Request> {
        Ok(match self {
            Self::Recipe(recipe) => binding::Request::Delegated(recipe),
            Self::File { path, task, options } => binding::Request::File { path, task, options: options.checked(py)? },
        })
    }
}

impl LoadOptions {
    pub(crate) fn checked(self, py: Python<'_>) -> PyResult<binding::LoadOptions> {
        let Self { discount, limit, first_observation, constants, limits } = self;
        let mut options = binding::LoadOptions { discount, limit, first_observation, constants, ..Default::default() };
        for (name, most) in limits {
            match binding::with_limit(options.capacity, &name, most) {
                Ok(capacity) => options.capacity = capacity,
                Err(refusal) => announce(py, &[refusal], true)?,
            }
        }
        Ok(options)
    }
}

impl From<RunOptions> for binding::RunOptions {
    fn from(RunOptions { experiment, agents, steps, seeds, save_agents }: RunOptions) -> Self {
        Self { experiment, agents, steps, seeds, save_agents }
    }
}
