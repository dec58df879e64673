//! A task that has been built. It never changes, so environments share it.

use hidden_state::binding;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::interruptible::{interruptible, unpack};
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

    fn states(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        unpack(py, binding::states(&self.0))
    }

    fn belief_after<'py>(
        &self,
        py: Python<'py>,
        before: PyReadonlyArray1<'py, f64>,
        step: Option<(usize, f64, bool)>,
        shown: Vec<f64>,
        allowed: Option<Vec<bool>>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let after = binding::belief_after(&self.0, before.as_slice()?, step, &shown, allowed.as_deref());
        unpack(py, after).map(|after| after.into_pyarray(py))
    }
}
