//! `hidden-state convert`.

use std::path::{Path, PathBuf};

use super::input::InputFlags;
use super::{Status, host};
use crate::api;
use crate::formats::ModelFormat;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: InputFlags,
    /// The file to write; its extension, such as .task, .POMDP or .pomdpx, gives the format
    #[arg(short, long, value_name = "OUT", value_parser = destination)]
    out: PathBuf,
}

fn destination(text: &str) -> Result<PathBuf, String> {
    ModelFormat::for_writing(Path::new(text)).map(|_| text.into()).map_err(|cause| cause + "; for a picture, use `dot`")
}

pub(super) fn run(Arguments { input, out }: Arguments) -> Status {
    host::call(|host| api::convert(host, &input.input(), &out), Ok)
}
