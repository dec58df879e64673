//! The formats in which other solvers keep a policy, listed in one table. A file's extension picks one.

use std::path::Path;
use std::sync::Arc;

use super::pomdp_solve::{alpha, policy_graph};
use super::{Target, sarsop};
use crate::diagnostic::{Diagnostic, Source};
use crate::experiment::Policy;
use crate::interface::Rewards;

/// Gives the policy, and the rule that it follows.
type Read = fn(&Arc<Source>, &Target<'_>) -> Result<(Policy, Rewards), Diagnostic>;

static POLICY_FORMATS: &[(&str, Read)] =
    &[("alpha", alpha::read), ("pg", policy_graph::read), ("policy", sarsop::read)];

/// There is none for a file of our own, which is JSON whatever its name.
pub(crate) fn reader(path: &Path, text: &str) -> Option<Read> {
    let extension = path.extension().filter(|_| !text.trim_start().starts_with('{'))?;
    POLICY_FORMATS.iter().find(|(own, _)| extension.eq_ignore_ascii_case(own)).map(|(_, read)| *read)
}
