//! Steps one copy of a task, or many, and gives what Gymnasium's `step` returns.

use hidden_state::binding::{self, Move, Stopped};
use numpy::{Element, IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{IntoPyObjectExt, intern};

use crate::interruptible::announce;
use crate::task::Task;

pyo3::import_exception!(gymnasium.error, ResetNeeded);

type Shown<'py> = PyResult<Bound<'py, PyAny>>;
type Stepped<'py, Reward, Flag> = PyResult<(Bound<'py, PyAny>, Reward, Flag, Flag, Bound<'py, PyDict>)>;

#[pyclass(module = "hidden_state._native")]
pub(crate) struct Copies {
    copies: binding::Copies,
    /// Room for one copy's discrete and real readings, so that its step allocates only what it returns.
    lone: (Vec<i64>, Vec<f64>),
}

impl From<binding::Copies> for Copies {
    fn from(copies: binding::Copies) -> Self {
        let [discrete, real] = copies.widths();
        Self { copies, lone: (vec![0; discrete], vec![0.0; real]) }
    }
}

#[pymethods]
impl Copies {
    #[new]
    fn new(task: &Task, count: usize) -> Self {
        binding::Copies::new(&task.0, count).into()
    }

    #[staticmethod]
    fn restore(task: &Task, saved: &str) -> PyResult<Self> {
        let refusal = |cause| PyValueError::new_err(format!("cannot restore the environment: {cause}"));
        binding::Copies::restore(&task.0, saved).map(Self::from).map_err(refusal)
    }

    fn save(&self) -> String {
        self.copies.save()
    }

    /// Takes the copies to reset, each with its seed if it has one.
    fn reset(&mut self, py: Python<'_>, copies: Vec<(usize, Option<u64>)>) -> PyResult<()> {
        copies
            .into_iter()
            .try_for_each(|(copy, seed)| self.copies.reset(copy, seed))
            .map_err(|cause| exception(py, cause))
    }

    fn step<'py>(&mut self, py: Python<'py>, action: i64) -> Stepped<'py, f64, bool> {
        let made = self.copies.step(0, self.action(action)?).map_err(|cause| exception(py, cause))?;
        Ok((self.observe(py)?, made.reward, made.terminated, made.truncated, PyDict::new(py)))
    }

    fn step_all<'py>(
        &mut self,
        py: Python<'py>,
        actions: PyReadonlyArray1<'py, i64>,
        autoreset: bool,
    ) -> Stepped<'py, Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<bool>>> {
        // They are copied first, as another thread may write to the array once the lock is released.
        let (given, count) = (actions.as_slice()?, self.copies.actions());
        let actions: Vec<usize> = given.iter().map(|action| *action as usize).collect();
        if actions.iter().max().is_some_and(|highest| *highest >= count) {
            given.iter().try_for_each(|action| self.action(*action).map(drop))?;
        }
        let stepped = py.detach(|| self.copies.step_all(&actions, autoreset).map(|moves| (moves, self.readings())));
        let (moves, readings) = stepped.map_err(|cause| exception(py, cause))?;
        Ok((
            self.batched(py, readings)?,
            column(py, &moves, |made| made.reward),
            column(py, &moves, |made| made.terminated),
            column(py, &moves, |made| made.truncated),
            PyDict::new(py),
        ))
    }

    /// The observation of a lone copy. `_sampler.py` gives the spaces that these shapes belong to.
    fn observe<'py>(&mut self, py: Python<'py>) -> Shown<'py> {
        let (discrete, real) = &mut self.lone;
        self.copies.observe(discrete, real);
        match self.copies.widths() {
            [0 | 1, 0] => discrete.first().unwrap_or(&0).into_bound_py_any(py),
            widths => either(py, widths, || Ok(flat(py, discrete)), || Ok(flat(py, real))),
        }
    }

    fn observe_all<'py>(&self, py: Python<'py>) -> Shown<'py> {
        self.check_begun()?;
        self.batched(py, self.readings())
    }

    fn states(&mut self) -> PyResult<Vec<String>> {
        self.check_begun().map(|()| self.copies.states())
    }

    fn scenes(&mut self) -> PyResult<Vec<String>> {
        self.check_begun().map(|()| self.copies.scenes())
    }
}

impl Copies {
    fn action(&self, number: i64) -> PyResult<usize> {
        let count = self.copies.actions();
        usize::try_from(number).ok().filter(|action| *action < count).ok_or_else(|| {
            PyValueError::new_err(format!("{number} is not an action: they are numbered from 0 to {}", count - 1))
        })
    }

    fn check_begun(&self) -> PyResult<()> {
        if self.copies.have_begun() {
            Ok(())
        } else {
            Err(ResetNeeded::new_err("there is nothing to show until `reset`"))
        }
    }

    fn readings(&self) -> (Vec<i64>, Vec<f64>) {
        let [discrete, real] = self.copies.widths().map(|width| width * self.copies.count());
        let (mut discrete, mut real) = (vec![0; discrete], vec![0.0; real]);
        self.copies.observe(&mut discrete, &mut real);
        (discrete, real)
    }

    fn batched<'py>(&self, py: Python<'py>, (mut discrete, real): (Vec<i64>, Vec<f64>)) -> Shown<'py> {
        match (self.copies.count(), self.copies.widths()) {
            (count, [0 | 1, 0]) => {
                discrete.resize(count, 0);
                Ok(discrete.into_pyarray(py).into_any())
            }
            (count, widths) => either(py, widths, || rows(py, discrete, count), || rows(py, real, count)),
        }
    }
}

/// The discrete part of an observation, or the real part, or a dictionary of both.
fn either<'py>(
    py: Python<'py>,
    widths: [usize; 2],
    discrete: impl FnOnce() -> Shown<'py>,
    real: impl FnOnce() -> Shown<'py>,
) -> Shown<'py> {
    match widths {
        [_, 0] => discrete(),
        [0, _] => real(),
        _ => {
            let both = PyDict::new(py);
            both.set_item(intern!(py, "discrete"), discrete()?)?;
            both.set_item(intern!(py, "real"), real()?)?;
            Ok(both.into_any())
        }
    }
}

fn flat<'py, T: Element>(py: Python<'py>, values: &[T]) -> Bound<'py, PyAny> {
    PyArray1::from_slice(py, values).into_any()
}

fn rows<T: Element>(py: Python<'_>, values: Vec<T>, count: usize) -> Shown<'_> {
    let width = values.len() / count;
    Ok(values.into_pyarray(py).reshape([count, width])?.into_any())
}

fn column<'py, T: Element>(py: Python<'py>, moves: &[Move], part: impl Fn(&Move) -> T) -> Bound<'py, PyArray1<T>> {
    PyArray1::from_iter(py, moves.iter().map(part))
}

#[cold]
fn exception(py: Python<'_>, cause: Stopped) -> PyErr {
    let raised = if let Stopped::Fault(fault) = cause { announce(py, &[*fault], true).err() } else { None };
    raised.unwrap_or_else(|| ResetNeeded::new_err("no episode is under way: call `reset` first"))
}
