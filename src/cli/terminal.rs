//! Results go to standard output. Progress and diagnostics go to standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::Status;
use crate::diagnostic::{Diagnostic, Renderer, tidy};

/// More than this would scroll the first, and likeliest, out of sight.
const MOST_SHOWN: usize = 100;

static READER_HAS_GONE: AtomicBool = AtomicBool::new(false);

pub(super) fn print(text: &str) -> Status {
    print_with(|output| output.write_all(text.as_bytes()))
}

pub(super) fn print_with(fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Status {
    let mut output = io::BufWriter::new(io::stdout().lock());
    printed(fill(&mut output).and_then(|()| output.flush()))
}

/// What comes of having written to standard output.
pub(super) fn printed(result: io::Result<()>) -> Status {
    match result {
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
    _ = writeln!(io::stderr(), "{line}");
}

pub(super) fn note(text: &str) {
    say(&format!("note: {text}"));
}

pub(super) fn report(mut diagnostics: Vec<Diagnostic>) {
    tidy(&mut diagnostics);
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    for diagnostic in diagnostics.iter().take(MOST_SHOWN) {
        say(Renderer { colour }.render(diagnostic).trim_end());
    }
    if diagnostics.len() > MOST_SHOWN {
        say(&format!("… and {} more", diagnostics.len() - MOST_SHOWN));
    }
}
