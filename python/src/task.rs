//! A task that has been built. It never changes, so environments share it.

use std::ffi::OsString;
use std::sync::Arc;

use hidden_state::binding;
use pyo3::prelude::*;

use crate::interruptible::interruptible;

#[pyclass(frozen, weakref, module = "hidden_state._native")]
pub(crate) struct Task(pub Arc<binding::Task>);

#[pymethods]
impl Task {
    #[new]
    fn new(py: Python<'_>, words: Vec<OsString>) -> PyResult<Self> {
        Ok(Self(Arc::new(interruptible(py, |call| call.open(words))?)))
    }

    #[staticmethod]
    fn reopen(py: Python<'_>, recipe: String) -> PyResult<Self> {
        Ok(Self(Arc::new(interruptible(py, move |call| call.reopen(&recipe))?)))
    }

    #[getter]
    fn recipe(&self) -> &str {
        &self.0.recipe
    }

    fn interface(&self) -> String {
        self.0.interface()
    }

    fn score(&self, py: Python<'_>, mean_return: f64) -> PyResult<String> {
        let task = self.0.clone();
        interruptible(py, move |call| call.score(&task, mean_return))
    }
}
