//! Agents as text. Users keep these, so a field may be added with a default, but not changed. `tests/stored/` checks that.
//!
//! An agent that is read back only ever acts frozen, so what only training needs may be skipped.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Agent;

/// Reads one type of agent, if that is what the text holds.
pub(crate) type Form = fn(&str) -> Option<Box<dyn Agent>>;

pub(crate) trait Stored {
    fn stored(&self) -> String;
}

impl<T: Serialize> Stored for T {
    fn stored(&self) -> String {
        ron::to_string(self).expect("an agent is plain data")
    }
}

pub(super) fn form<T: Agent + DeserializeOwned + 'static>(text: &str) -> Option<Box<dyn Agent>> {
    Some(Box::new(ron::from_str::<T>(text).ok()?))
}
