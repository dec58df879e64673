//! The functions that take command-line words.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use hidden_state::binding;
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::interruptible::{interruptible, watched};

#[pyfunction]
pub(crate) fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| binding::main(arguments))
}

#[pyfunction]
pub(crate) fn command(py: Python<'_>, words: Vec<OsString>) -> PyResult<String> {
    interruptible(py, |call| call.command(words))
}

#[pyfunction]
pub(crate) fn signature(py: Python<'_>, words: Vec<OsString>, is_run: bool) -> PyResult<Option<binding::Signature>> {
    interruptible(py, move |call| call.signature(words, is_run))
}

#[pyfunction]
pub(crate) fn score(py: Python<'_>, words: Vec<OsString>, mean_return: f64) -> PyResult<String> {
    interruptible(py, move |call| call.score(words, mean_return))
}

#[pyfunction]
pub(crate) fn unfinished(py: Python<'_>, words: Vec<OsString>, folder: PathBuf) -> PyResult<(String, Vec<usize>)> {
    interruptible(py, move |call| call.unfinished(words, &folder))
}

/// It may be on a thread that hears no Ctrl-C, so it also stops if `go_on` raises.
#[pyfunction]
pub(crate) fn make_runs(
    py: Python<'_>,
    recipe: String,
    positions: Vec<usize>,
    folder: PathBuf,
    jobs: Option<NonZeroUsize>,
    go_on: Py<PyAny>,
) -> PyResult<()> {
    watched(py, |py| go_on.call0(py).map(drop), move |call| call.make_runs(&recipe, &positions, &folder, jobs))
}

#[pyfunction]
pub(crate) fn conclude(
    py: Python<'_>,
    recipe: String,
    folder: PathBuf,
    publish: bool,
    jobs: Option<NonZeroUsize>,
) -> PyResult<String> {
    interruptible(py, move |call| call.conclude(&recipe, &folder, publish, jobs))
}

#[pyfunction]
pub(crate) fn matrices(py: Python<'_>, words: Vec<OsString>) -> PyResult<Bound<'_, PyDict>> {
    let (found, model) = (interruptible(py, |call| call.matrices(words))?, PyDict::new(py));
    model.set_item("task", found.name)?;
    model.set_item("discount", found.discount)?;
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
