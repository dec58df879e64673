//! Makes one call of `api`, with its progress and its notices on the terminal.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Status, terminal};
use crate::api::{Host, Notice, Progress, Reply};
use crate::diagnostic::rounded;
use crate::system;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Display {
    /// It shows only on a terminal, and clears itself when dropped.
    bar: Option<ProgressBar>,
    notices_shown: usize,
}

/// The reply's notices come first, then its value, and then its errors.
pub(super) fn call<T>(operation: impl FnOnce(&Host<'_>) -> Reply<T>, present: impl FnOnce(T) -> Status) -> Status {
    let shared = Mutex::new(Display::default());
    let display = || -> MutexGuard<'_, Display> { shared.lock().expect("no thread panics") };
    INTERRUPTED.store(false, Ordering::Relaxed);
    let Reply { notices, value, mut errors } = operation(&Host {
        progress: &|progress| display().show(progress),
        is_cancelled: &|| INTERRUPTED.load(Ordering::Relaxed),
        ..system::host()
    });
    display().catch_up(&notices);
    let presented = value.map_or(Err(Vec::new()), present);
    let has_failed = presented.is_err() || !errors.is_empty();
    errors.extend(presented.err().into_iter().flatten());
    if has_failed { Err(errors) } else { Ok(()) }
}

impl Display {
    fn show(&mut self, progress: Progress<'_>) {
        match (progress, &self.bar) {
            (Progress::Started { title, ticks, notices }, _) => {
                self.catch_up(notices);
                let (bar, template) = match ticks {
                    Some(ticks) => (ProgressBar::new(ticks), "{msg} {wide_bar} {percent}%, {eta} left"),
                    None => {
                        catch_ctrl_c();
                        (ProgressBar::no_length(), "{elapsed} {msg}")
                    }
                };
                let bar = bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"));
                self.bar = Some(bar.with_message(title.to_owned()).with_finish(ProgressFinish::AndClear));
            }
            (Progress::Advanced(ticks), Some(bar)) => bar.inc(ticks),
            (Progress::Bounds { lower, upper }, Some(bar)) if !bar.is_hidden() => {
                bar.set_message(format!("between {} and {}; Ctrl-C stops here", rounded(lower, 7), rounded(upper, 7)));
            }
            (Progress::Finished, _) => self.bar = None,
            _ => {}
        }
    }

    fn catch_up(&mut self, notices: &[Notice]) {
        let mut warnings = Vec::new();
        for notice in &notices[std::mem::replace(&mut self.notices_shown, notices.len())..] {
            match notice {
                Notice::Warning(warning) => warnings.push(warning.clone()),
                Notice::Note(note) => {
                    terminal::report(std::mem::take(&mut warnings));
                    terminal::note(note);
                }
            }
        }
        terminal::report(warnings);
    }
}

/// Work with no known end has a result at any time, so the first Ctrl-C stops it there. A second ends the process.
fn catch_ctrl_c() {
    _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}
