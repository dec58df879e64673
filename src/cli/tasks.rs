//! `hidden-state tasks`.

use super::{Status, host, terminal};
use crate::api;
use crate::formats::json;
use crate::present::catalogue;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file or a task to print, such as `cheese`, `@tasks/cheese.task` or `Tiger`
    name: Option<String>,
    /// Print the list as JSON
    #[arg(long, conflicts_with = "name")]
    json: bool,
}

pub(super) fn run(Arguments { name, json }: Arguments) -> Status {
    match name {
        Some(name) => host::call(|_| api::bundled_file(&name), |file| terminal::print(file.text)),
        None if json => terminal::print(&json::document(api::catalogue())),
        None => terminal::print(&catalogue::write(&api::catalogue())),
    }
}
