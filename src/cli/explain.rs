//! `hidden-state explain`.

use super::{Status, terminal};
use crate::api;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Such as `trap-state` or `nsm`
    #[arg(value_name = "RULE_OR_ALGORITHM")]
    name: Option<String>,
}

pub(super) fn run(Arguments { name }: Arguments) -> Status {
    terminal::print(&api::explain(name.as_deref())?)
}
