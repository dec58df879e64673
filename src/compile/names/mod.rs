//! Name resolution: merges a task with those that it extends, binds its parameters, and looks names up.

pub(super) mod inheritance;
pub(super) mod parameters;
pub(super) mod scope;
