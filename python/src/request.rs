//! The classes of `_request.py`, as the types that the calls take.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use hidden_state::binding::{self, Environment, External};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::interruptible::announce;

#[derive(FromPyObject)]
#[expect(clippy::large_enum_variant, reason = "there is one for each call")]
pub(crate) enum Request {
    /// The recipe of a run that was begun elsewhere.
    Recipe(String),
    File {
        path: PathBuf,
        text: Option<String>,
        task: Option<String>,
        options: LoadOptions,
    },
}

#[derive(FromPyObject)]
pub(crate) struct LoadOptions {
    discount: Option<f64>,
    limit: Option<u64>,
    horizon: Option<u32>,
    rewards: Option<String>,
    first_observation: bool,
    constants: Vec<String>,
    limits: Vec<(String, u64)>,
    /// Each with its name, its keywords and its digest.
    externals: Vec<(String, Option<Vec<String>>, String)>,
    environment: Option<String>,
}

#[derive(FromPyObject)]
pub(crate) struct RunOptions {
    experiment: Option<String>,
    agents: Vec<String>,
    steps: Option<u64>,
    seeds: Option<u64>,
    save_agents: bool,
    curves: Vec<PathBuf>,
    planning_effort: Option<f64>,
    control_variates: bool,
    evaluation_exploration: Option<f64>,
}

#[derive(FromPyObject)]
pub(crate) struct SolveOptions {
    precision: Option<f64>,
    timeout: Option<f64>,
    out: Option<PathBuf>,
    save: Option<PathBuf>,
    plot: Option<PathBuf>,
    rules: Option<usize>,
    jobs: Option<NonZeroUsize>,
    report: Option<PathBuf>,
}

impl From<SolveOptions> for binding::SolveOptions {
    fn from(SolveOptions { precision, timeout, out, save, plot, rules, jobs, report }: SolveOptions) -> Self {
        Self { precision, timeout, jobs, out, save, plot, report, rules, offers_rules: false }
    }
}

impl Request {
    pub(crate) fn checked(self, py: Python<'_>) -> PyResult<binding::Request> {
        Ok(match self {
            Self::Recipe(recipe) => binding::Request::Delegated(recipe),
            Self::File { path, text, task, options } => {
                binding::Request::File { path, text, task, options: Box::new(options.checked(py)?) }
            }
        })
    }
}

impl LoadOptions {
    pub(crate) fn checked(self, py: Python<'_>) -> PyResult<binding::LoadOptions> {
        let Self { discount, limit, horizon, rewards, first_observation, constants, limits, externals, environment } =
            self;
        let rewards = rewards.map(|rule| rule.parse()).transpose().map_err(PyValueError::new_err)?;
        let mut options = binding::LoadOptions {
            discount,
            limit,
            horizon,
            rewards,
            first_observation,
            constants,
            externals: externals
                .into_iter()
                .map(|(name, keywords, digest)| External::python(name, keywords, digest))
                .collect(),
            environment: environment.map(|json| Environment::read(&json)).transpose().map_err(PyValueError::new_err)?,
            ..Default::default()
        };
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
    fn from(options: RunOptions) -> Self {
        let RunOptions { planning_effort, control_variates, evaluation_exploration, .. } = options;
        let RunOptions { experiment, agents, steps, seeds, save_agents, curves, .. } = options;
        let scoring = binding::ScoringOptions { planning_effort, control_variates, evaluation_exploration };
        Self { experiment, agents, steps, seeds, save_agents, curves, scoring }
    }
}
