//! `hidden_state._native`: the Rust side of the Python package. `_native.pyi` gives its types.

mod calls;
mod copies;
mod interruptible;
mod task;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::calls::{command, conclude, main, make_runs, matrices, score, signature, unfinished};
    #[pymodule_export]
    use super::copies::Copies;
    #[pymodule_export]
    use super::task::Task;
}
