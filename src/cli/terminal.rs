//! Results go to standard output. Progress and diagnostics go to standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Status, capture};
use crate::diagnostic::{Diagnostic, Renderer, tidy};

/// More than this would scroll the first, and likeliest, out of sight.
const MOST_SHOWN: usize = 100;

static READER_HAS_GONE: AtomicBool = AtomicBool::new(false);

pub(super) fn print(text: &str) -> Status {
    print_with(|output| output.write_all(text.as_bytes()))
}

pub(super) fn print_with(fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Status {
    let written = capture::with(|transcript| match transcript {
        Some(transcript) => fill(&mut transcript.output),
        None => {
            let mut output = io::BufWriter::new(io::stdout().lock());
            fill(&mut output).and_then(|()| output.flush())
        }
    });
    match written {
        // A reader such as `head` has had enough, which is no failure.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => READER_HAS_GONE.store(true, Ordering::Relaxed),
        Err(error) => return Err(Diagnostic::error("io", format!("cannot write the output: {error}")).into()),
        Ok(()) => {}
    }
    Ok(())
}

/// Whether what is printed still reaches anyone.
pub(super) fn is_read() -> bool {
    !READER_HAS_GONE.load(Ordering::Relaxed)
}

/// A flag that the first Ctrl-C sets, for work that can stop early with a result. A second ends the process.
pub(super) fn interruption() -> Arc<AtomicBool> {
    capture::cancellation().unwrap_or_else(|| {
        let flag = Arc::new(AtomicBool::new(false));
        let pressed = flag.clone();
        _ = ctrlc::set_handler(move || {
            if pressed.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        });
        flag
    })
}

/// A line that the user types, or `None` at the end of the input.
pub(super) fn ask(prompt: &str) -> Result<Option<String>, Diagnostic> {
    if io::stdin().is_terminal() {
        _ = write!(io::stderr(), "{prompt}");
    }
    io::stdin()
        .lines()
        .next()
        .transpose()
        .map_err(|error| Diagnostic::error("io", format!("cannot read the input: {error}")))
}

pub(super) fn say(line: &str) {
    if !capture::is_on() {
        _ = writeln!(io::stderr(), "{line}");
    }
}

pub(super) fn report(mut diagnostics: Vec<Diagnostic>) {
    tidy(&mut diagnostics);
    capture::with(|transcript| transcript.map(|transcript| transcript.diagnostics.append(&mut diagnostics)));
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    for diagnostic in diagnostics.iter().take(MOST_SHOWN) {
        say(Renderer { colour }.render(diagnostic).trim_end());
    }
    if diagnostics.len() > MOST_SHOWN {
        say(&format!("… and {} more", diagnostics.len() - MOST_SHOWN));
    }
}

/// It shows only on a terminal, and clears itself when dropped.
pub(super) fn progress_bar(title: String, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left").expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_message(title).with_finish(ProgressFinish::AndClear)
}

/// As a progress bar, for work with no known end.
pub(super) fn status_line() -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed} {msg}").expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}
