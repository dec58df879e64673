//! The program that supplies external agents and worlds.

use super::case::Case;
use crate::agents::Agent;
use crate::diagnostic::Fallible;

pub(crate) trait Supplier: Send + Sync {
    fn agent(&self, case: &Case, seed: u64) -> Fallible<Box<dyn Agent>>;

    /// Does some work in which its agent, or else only its world, is called often.
    fn surround(&self, has_agent: bool, work: &mut (dyn FnMut() + Send));
}
