//! A task that has been built. It never changes, so environments share it.

use std::ffi::OsString;

use hidden_state::binding;
use pyo3::prelude::*;

use crate::interruptible::interruptible;

#[pyclass(frozen, weakref, module = "hidden_state._native")]
pub(crate) struct Task(pub binding::Task);

#[pymethods]
impl Task {
    #[new]
    fn new(py: Python<'_>, words: Vec<OsString>) -> PyResult<Self> {
        interruptible(py, |call| call.open(words)).map(Self)
    }

    #[staticmethod]
    fn reopen(py: Python<'_>, recipe: String) -> PyResult<Self> {
        interruptible(py, move |call| call.reopen(&recipe)).map(Self)
    }

    #[getter]
    fn recipe(&self) -> &str {
        &self.0.recipe
    }

    fn interface(&self) -> String {
        self.0.interface()
    }
}
