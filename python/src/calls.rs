//! The operations. Each takes typed options, and most give JSON.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use hidden_state::binding::{AnalyzeOptions, ExportOptions, Style};
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::interruptible::{interruptible, watched};
use crate::request::{Request, RunOptions, SolveOptions};

/// The `hidden-state` command, which the wheel installs.
#[pyfunction]
pub(crate) fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| hidden_state::run_command(arguments));
    (0..=u8::MAX).find(|number| ExitCode::from(*number) == status).unwrap_or(1)
}

#[pyfunction]
pub(crate) fn catalogue() -> String {
    hidden_state::binding::catalogue()
}

/// Where there is none, it gives the reason.
#[pyfunction]
pub(crate) fn signature(py: Python<'_>, request: Request, run: Option<RunOptions>) -> PyResult<Py<PyAny>> {
    let request = request.checked(py)?;
    let signature = interruptible(py, move |call| call.signature(request, run.map(Into::into).as_ref()))?;
    signature.map_or_else(|cause| cause.into_py_any(py), |signature| signature.into_py_any(py))
}

#[pyfunction]
pub(crate) fn lint(
    py: Python<'_>,
    requests: Vec<Request>,
    allow: Vec<String>,
    warn: Vec<String>,
    deny: Vec<String>,
) -> PyResult<String> {
    let requests = requests.into_iter().map(|request| request.checked(py)).collect::<PyResult<_>>()?;
    interruptible(py, move |call| call.lint(requests, [allow, warn, deny]))
}

#[pyfunction]
pub(crate) fn analyze(
    py: Python<'_>,
    request: Request,
    policy: Option<String>,
    exploration: f64,
    planning_effort: Option<f64>,
    report: Option<PathBuf>,
) -> PyResult<String> {
    let request = request.checked(py)?;
    interruptible(py, move |call| {
        call.analyze(request, &AnalyzeOptions { policy, exploration, planning_effort, report })
    })
}

#[pyfunction]
pub(crate) fn solve(py: Python<'_>, request: Request, options: SolveOptions) -> PyResult<String> {
    let request = request.checked(py)?;
    interruptible(py, move |call| call.solve(request, &options.into()))
}

#[pyfunction]
pub(crate) fn convert(py: Python<'_>, request: Request, out: PathBuf) -> PyResult<()> {
    let request = request.checked(py)?;
    interruptible(py, move |call| call.convert(request, &out))
}

#[pyfunction]
pub(crate) fn score(py: Python<'_>, request: Request, mean_return: f64, effort: Option<f64>) -> PyResult<String> {
    let request = request.checked(py)?;
    interruptible(py, move |call| call.score(request, mean_return, effort))
}

/// The switches are `runs_only` and `keeps_failures`.
#[pyfunction]
pub(crate) fn run(
    py: Python<'_>,
    request: Request,
    options: RunOptions,
    jobs: Option<NonZeroUsize>,
    out: Option<PathBuf>,
    switches: [bool; 2],
    supply: Option<Py<PyAny>>,
) -> PyResult<[String; 4]> {
    let request = request.checked(py)?;
    watched(py, supply, |_| Ok(()), move |call| call.run(request, &options.into(), jobs, out, switches))
}

#[pyfunction]
pub(crate) fn train(
    py: Python<'_>,
    request: Request,
    agent: String,
    steps: u64,
    seed: u64,
    supply: Option<Py<PyAny>>,
) -> PyResult<String> {
    let request = request.checked(py)?;
    watched(py, supply, |_| Ok(()), move |call| call.train(request, &agent, steps, seed))
}

#[pyfunction]
pub(crate) fn export(
    py: Python<'_>,
    folder: PathBuf,
    formats: Vec<String>,
    out: Option<PathBuf>,
    logs: (bool, bool),
    labels: (Option<String>, Option<String>, Option<String>),
) -> PyResult<Vec<PathBuf>> {
    let ((log_x, log_y), (x_label, y_label, title)) = (logs, labels);
    let parsed = |name: &String| {
        name.trim().parse().map_err(|cause| PyValueError::new_err(format!("a format cannot be `{name}`: {cause}")))
    };
    let (formats, style) =
        (formats.iter().map(parsed).collect::<PyResult<_>>()?, Style { log_x, log_y, x_label, y_label, title });
    interruptible(py, move |call| call.export(&folder, &ExportOptions { formats, out, style }))
}

#[pyfunction]
pub(crate) fn unfinished(
    py: Python<'_>,
    request: Request,
    options: RunOptions,
    folder: PathBuf,
) -> PyResult<(String, Vec<usize>)> {
    let request = request.checked(py)?;
    interruptible(py, move |call| call.unfinished(request, &options.into(), &folder))
}

/// `share` is a folder and the turns of the runs to make there.
/// It may be on a thread that hears no Ctrl-C, so it also stops if `go_on` raises.
#[pyfunction]
pub(crate) fn run_turns(
    py: Python<'_>,
    request: Request,
    options: RunOptions,
    jobs: Option<NonZeroUsize>,
    share: (PathBuf, Vec<usize>),
    supply: Option<Py<PyAny>>,
    go_on: Py<PyAny>,
) -> PyResult<()> {
    let request = request.checked(py)?;
    watched(
        py,
        supply,
        |py| go_on.call0(py).map(drop),
        move |call| call.run_turns(request, &options.into(), jobs, &share.0, &share.1),
    )
}

#[pyfunction]
pub(crate) fn matrices(py: Python<'_>, request: Request) -> PyResult<Bound<'_, PyDict>> {
    let request = request.checked(py)?;
    let (found, model) = (interruptible(py, |call| call.matrices(request))?, PyDict::new(py));
    model.set_item("task", found.name)?;
    model.set_item("discount", found.discount)?;
    model.set_item("horizon", found.horizon)?;
    for (key, names) in [("states", found.states), ("actions", found.actions), ("observations", found.observations)] {
        model.set_item(key, names)?;
    }
    model.set_item("terminal", found.terminal.into_pyarray(py))?;
    model.set_item("start", found.start.into_pyarray(py))?;
    model.set_item("reward", found.reward.into_pyarray(py))?;
    let tables = [
        ("transition", found.transition),
        ("observation", found.observation),
        ("first_observation", found.first_observation),
    ];
    for (key, (positions, values)) in tables {
        model.set_item(key, (positions.into_pyarray(py), values.into_pyarray(py)))?;
    }
    Ok(model)
}
