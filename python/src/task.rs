//! A task that has been built. It never changes, so environments share it.

use hidden_state::binding;
use pyo3::prelude::*;

use crate::interruptible::interruptible;
use crate::request::Request;

#[pyclass(frozen, weakref, module = "hidden_state._native")]
pub(crate) struct Task(pub binding::Task);

#[pymethods]
impl Task {
    #[new]
    fn new(py: Python<'_>, request: Request) -> PyResult<Self> {
        let request = request.checked(py)?;
        interruptible(py, |call| call.task(request)).map(Self)
    }

    #[staticmethod]
    fn reopen(py: Python<'_>, recipe: String) -> PyResult<Self> {
        interruptible(py, |call| call.task(binding::Request::Pickled(recipe))).map(Self)
    }

    #[getter]
    fn recipe(&self) -> String {
        self.0.recipe()
    }

    fn interface(&self) -> String {
        binding::interface(&self.0)
    }
}
