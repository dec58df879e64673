//! A policy that acts in Python's own loop, and the operations on policies.

use std::path::PathBuf;

use hidden_state::binding::{self, AdviseOptions, EvaluateOptions, Knowledge, Player, ScoringOptions, SimulateOptions};
use pyo3::prelude::*;

use crate::fit::{LogOptions, LogSource};
use crate::interruptible::{interruptible, unpack};
use crate::request::{Request, SolveOptions};

#[pyclass(module = "hidden_state._native")]
pub(crate) struct Acting(binding::Acting);

#[pymethods]
impl Acting {
    #[staticmethod]
    fn solve(py: Python<'_>, request: Request, options: SolveOptions, seed: u64) -> PyResult<Self> {
        let request = request.checked(py)?;
        interruptible(py, move |call| call.policy(request, &options.into(), seed)).map(Self)
    }

    #[staticmethod]
    fn load(py: Python<'_>, policy: PathBuf, request: Option<Request>, seed: u64) -> PyResult<Self> {
        let request = request.map(|request| request.checked(py)).transpose()?;
        interruptible(py, move |call| call.load_policy(&policy, request, seed)).map(Self)
    }

    #[staticmethod]
    fn of_agent(py: Python<'_>, text: &str, seed: u64) -> PyResult<Self> {
        unpack(py, binding::load_agent(text, seed)).map(Self)
    }

    fn saved(&self) -> Option<String> {
        self.0.saved()
    }

    fn interface(&self) -> String {
        self.0.interface()
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn act(&mut self, py: Python<'_>, shown: Vec<f64>, reward: f64, allowed: Option<Vec<bool>>) -> PyResult<usize> {
        unpack(py, binding::act(&mut self.0, &shown, reward, allowed.as_deref()))
    }

    fn belief(&mut self, py: Python<'_>) -> PyResult<Vec<(String, f64)>> {
        unpack(py, binding::question(&mut self.0)).map(|question| binding::belief(&question))
    }

    fn action_values(&mut self, py: Python<'_>, precision: Option<f64>, timeout: Option<f64>) -> PyResult<String> {
        let question = unpack(py, binding::question(&mut self.0))?;
        interruptible(py, move |call| call.action_values(&question, precision, timeout))
    }
}

#[pyfunction]
pub(crate) fn sweep(
    py: Python<'_>,
    request: Request,
    values: String,
    timeout: Option<f64>,
    report: Option<PathBuf>,
) -> PyResult<String> {
    let request = request.checked(py)?;
    interruptible(py, move |call| call.sweep(request, &values, timeout, report.as_deref()))
}

/// A log, how to read it, and the label of one of its episodes.
type Episode = (LogSource, LogOptions, Option<String>);

/// `known` is a history, a log and a belief, of which at most one is given. `stops` are the precision and the time-out.
#[pyfunction]
pub(crate) fn advise(
    py: Python<'_>,
    request: Request,
    known: (Option<String>, Option<Episode>, Option<String>),
    policy: Option<PathBuf>,
    stops: (Option<f64>, Option<f64>),
) -> PyResult<String> {
    let (request, (history, log, belief), (precision, timeout)) = (request.checked(py)?, known, stops);
    let log =
        log.map(|(log, options, label)| options.checked().map(|options| Knowledge::Log(log.into(), options, label)));
    let given = log.transpose()?.or(belief.map(Knowledge::Belief));
    let knowledge = given.unwrap_or_else(|| Knowledge::History(history.unwrap_or_default()));
    interruptible(py, move |call| call.advise(request, &AdviseOptions { knowledge, policy, precision, timeout }))
}

#[pyfunction]
pub(crate) fn evaluate(
    py: Python<'_>,
    request: Request,
    policy: PathBuf,
    episodes: u64,
    seed: Option<u64>,
    scoring: (Option<f64>, bool, Option<f64>),
) -> PyResult<String> {
    let (request, (planning_effort, control_variates, evaluation_exploration)) = (request.checked(py)?, scoring);
    let scoring = ScoringOptions { planning_effort, control_variates, evaluation_exploration };
    interruptible(py, move |call| call.evaluate(request, &EvaluateOptions { policy, episodes, seed, scoring }))
}

/// The player is an agent with its steps of training, or a policy.
#[pyfunction]
pub(crate) fn simulate(
    py: Python<'_>,
    request: Request,
    player: (String, Option<u64>),
    episodes: u64,
    seed: u64,
    state: bool,
    out: Option<PathBuf>,
) -> PyResult<String> {
    let player = match player {
        (agent, Some(steps)) => Player::Agent { agent, steps },
        (policy, None) => Player::Policy(policy.into()),
    };
    let (request, options) = (request.checked(py)?, SimulateOptions { player, episodes, seed, state });
    interruptible(py, move |call| call.simulate(request, &options, out.as_deref()))
}
