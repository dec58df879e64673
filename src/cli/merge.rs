//! `hidden-state merge`.

use std::path::PathBuf;

use super::run::present;
use super::{Status, host};
use crate::api;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The result folders of the shards
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder for the whole
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Arguments { folders, out, json }: Arguments) -> Status {
    host::call(|host| api::merge(host, &folders, &out), |ran| present(&ran, json))
}
