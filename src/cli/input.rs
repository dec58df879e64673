//! The flags that name a file and a task, and say how to read them.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::flags::fraction;
use crate::api::{Input, LoadOptions, Origin};
use crate::capacity::Capacity;

#[derive(clap::Args)]
pub(super) struct InputFlags {
    /// A .task or .POMDP file
    file: PathBuf,
    /// The task, with any arguments: 'TMaze(length = 9)' [default: the file's first]
    #[arg(long)]
    task: Option<String>,
    #[command(flatten)]
    load: LoadFlags,
}

/// For a command that plays episodes.
#[derive(clap::Args)]
pub(super) struct EpisodeFlags {
    #[command(flatten)]
    input: InputFlags,
    /// Cut episodes off after this many steps, in place of the task's own limit
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
}

#[derive(clap::Args)]
pub(super) struct LoadFlags {
    /// Supply the discount, or replace the file's
    #[arg(long, value_parser = fraction)]
    discount: Option<f64>,
    /// In a .POMDP file, let the agent observe the first state
    #[arg(long)]
    first_observation: bool,
    /// Give a constant another value; repeat it for several
    #[arg(long = "set", value_name = "NAME=VALUE")]
    constants: Vec<String>,
    #[command(flatten)]
    capacity: Capacity,
}

#[derive(clap::Args)]
pub(super) struct Jobs {
    /// How many threads to use; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl LoadFlags {
    pub fn options(self) -> LoadOptions {
        let Self { discount, first_observation, constants, capacity } = self;
        LoadOptions { discount, first_observation, constants, capacity, limit: None }
    }
}

impl InputFlags {
    pub fn input(self) -> Input {
        self.with_limit(None)
    }

    fn with_limit(self, limit: Option<u64>) -> Input {
        Input { origin: Origin::Path(self.file, LoadOptions { limit, ..self.load.options() }), task: self.task }
    }
}

impl EpisodeFlags {
    pub fn input(self) -> Input {
        self.input.with_limit(self.limit)
    }
}
