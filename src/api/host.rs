//! All that an operation may use of the world outside.

use std::path::Path;
use std::sync::Arc;

use super::caller::Caller;
use super::files::Files;
use super::reply::{Notice, Remarks};
use crate::diagnostic::Source;
use crate::present::html::Drawer;

#[derive(Clone)]
pub(crate) struct Host<'a> {
    pub files: Arc<dyn Files>,
    /// An editor's text for a file, which stands in for what is saved.
    pub unsaved: &'a (dyn Fn(&Path) -> Option<Arc<Source>> + Sync),
    pub clock: Clock,
    pub progress: &'a (dyn Fn(Progress<'_>) + Sync),
    /// Once this holds, training and planning stop early.
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
    pub drawer: Drawer<'a>,
    /// The program whose agents and worlds are to be run, if there are any.
    pub caller: Option<Arc<dyn Caller>>,
}

impl Host<'_> {
    /// Shows the work as under way until it is done, whether or not it fails.
    pub(super) fn during<T>(&self, title: &str, ticks: Option<u64>, remarks: &Remarks, work: impl FnOnce() -> T) -> T {
        (self.progress)(Progress::Started { title, ticks, notices: &remarks.notices });
        let result = work();
        (self.progress)(Progress::Finished);
        result
    }
}

/// Each gives seconds since some fixed moment.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub wall: fn() -> f64,
    /// The processor time of the calling thread.
    pub thread: fn() -> f64,
}

/// How long work is going.
pub(crate) enum Progress<'a> {
    /// `notices` are all that the reply holds so far, for a caller who would rather not wait for them.
    Started {
        title: &'a str,
        ticks: Option<u64>,
        notices: &'a [Notice],
    },
    /// By so many of the ticks.
    Advanced(u64),
    /// The planner's bounds on the optimal value.
    Bounds {
        lower: f64,
        upper: f64,
    },
    Finished,
}
