//! `hidden-state completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Command, Status, terminal};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The shell that is to read the script
    shell: Shell,
}

pub(super) fn run(Arguments { shell }: Arguments) -> Status {
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), env!("CARGO_PKG_NAME"), &mut script);
    terminal::print_with(|output| output.write_all(&script))
}
