//! `hidden-state lsp`.

use std::path::Path;

use super::input::Reading;
use super::{Status, files};
use crate::capacity::Capacity;
use crate::diagnostic::Diagnostic;
use crate::lsp::{Files, serve};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Some editors pass this. It is the only transport.
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(super) fn run(_: &Arguments) -> Status {
    let files = Files {
        read: |path| files::read_within(path, Capacity::default()),
        open: |root, buffers| {
            let mut loader = files::loader_with(Path::new(root.name()), &root, Capacity::default(), buffers);
            Reading::default().open_source(root.clone(), &mut loader, None)
        },
    };
    serve(files).map_err(|cause| Diagnostic::error("lsp", format!("the language server stopped: {cause}")).into())
}
