//! `hidden-state digest`.

use std::path::PathBuf;

use super::{Status, host, terminal};
use crate::api;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, or folders to search for .task files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(Arguments { paths }: Arguments) -> Status {
    host::call(|host| api::digest(host, &paths), |page| terminal::print(&page))
}
