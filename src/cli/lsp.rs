//! `hidden-state lsp`.

use super::Status;
use crate::diagnostic::Diagnostic;
use crate::lsp::serve;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Some editors pass this. It is the only transport.
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(super) fn run(_: Arguments) -> Status {
    serve().map_err(|cause| Diagnostic::error("lsp", format!("the language server stopped: {cause}")).into())
}
