//! The operations, as typed functions that the command, the editor, Python and the public API all call.
//!
//! Each takes a [`Host`], an [`Input`] and its own options, and gives a [`Reply`]: a value, with notes, warnings and
//! errors as data. None prints, and each reaches files, the clock, progress and cancellation only through the host.

mod acting;
mod advise;
mod advise_online;
mod analyze;
mod bundled;
mod catalogue;
mod convert;
mod designs;
mod digest;
mod draw;
mod environments;
mod evaluate;
mod execute;
mod explain;
mod explain_policy;
mod files;
mod folder;
mod format;
mod host;
mod lint;
mod load;
mod merge;
mod observations;
mod play;
mod policies;
mod problem;
mod publish;
pub(crate) mod ranges;
mod reply;
mod run;
mod score;
mod scratch;
mod simulate;
mod solve;
mod sweep;
mod task;
mod test;
#[cfg(test)]
mod tests;
mod write_policy;

pub use acting::{Acting, Question};
pub(crate) use acting::{answer, load_policy, solve_for_policy};
pub(crate) use advise::advise;
pub use advise::{AdviseOptions, Knowledge};
pub use analyze::AnalyzeOptions;
pub(crate) use analyze::analyze;
pub(crate) use bundled::{WithBundled, imported_path, within_bundle};
pub(crate) use catalogue::{bundled_file, catalogue};
pub(crate) use convert::{convert, matrices};
pub(crate) use digest::digest;
pub(crate) use draw::{View, draw};
pub use environments::{Environments, Fault, Halt, Transition};
pub use evaluate::EvaluateOptions;
pub(crate) use evaluate::evaluate;
pub(crate) use execute::Shard;
pub(crate) use explain::explain;
pub(crate) use files::{Files, TemporaryFile, Writing};
pub(crate) use format::{Reformatted, format_bytes, format_file, format_source};
pub(crate) use host::{Clock, Host, Progress};
pub(crate) use lint::{lint, lint_files};
pub(crate) use load::{Input, Origin, load};
pub(crate) use merge::merge;
pub use observations::{Columns, Observations};
pub use play::Player;
pub(crate) use play::play;
pub(crate) use reply::{Notice, Reply};
pub(crate) use run::{Execution, Ran, run, run_positions, run_shard, unfinished};
pub(crate) use score::{ScaleCache, score};
pub use simulate::SimulateOptions;
pub(crate) use simulate::{simulate, simulate_rows, simulate_to};
pub use solve::SolveOptions;
pub(crate) use solve::solve;
pub(crate) use sweep::sweep;
pub use task::{Signature, Task};
pub(crate) use task::{signature, task};
pub(crate) use test::{SnapshotVerdict, TestOptions, Tested, test};

pub use crate::formats::folder::{LoadOptions, RunOptions, ScoringOptions};
