//! The actions that a task's guards allow.

use super::{Action, Reading};
use crate::random::Stream;

/// An action mask: 1 or 0 for each action. It is empty in a task without guards, which allows them all.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Allowed<'a>(pub &'a [Reading]);

impl Allowed<'_> {
    pub const ALL: Self = Self(&[]);

    #[inline(always)]
    pub fn is_guarded(self) -> bool {
        !self.0.is_empty()
    }

    #[inline(always)]
    pub fn has(self, action: Action) -> bool {
        self.0.get(action) != Some(&0)
    }

    pub fn is_none(self) -> bool {
        self.is_guarded() && !self.0.contains(&1)
    }

    /// In a task without guards, this lists nothing.
    pub fn listed(self) -> impl Iterator<Item = Action> + Clone {
        (0..self.0.len()).filter(move |action| self.has(*action))
    }

    /// Each allowed action is as likely as any other.
    #[inline(always)]
    pub fn draw(self, actions: usize, stream: &mut Stream) -> Action {
        if self.is_guarded() { self.draw_listed(stream) } else { stream.below(actions) }
    }

    #[inline(never)]
    fn draw_listed(self, stream: &mut Stream) -> Action {
        self.listed().nth(stream.below(self.listed().count())).unwrap_or(0)
    }

    /// The action itself, or else its substitute: the first that is allowed. The planner's models give it that meaning.
    pub fn or_substitute(self, action: Action) -> Action {
        if self.has(action) { action } else { self.listed().next().unwrap_or(action) }
    }

    /// Makes `mask` that of a choice among only these actions.
    #[inline]
    pub fn restrict(self, actions: &[Action], mask: &mut Vec<Reading>) {
        mask.clear();
        if self.is_guarded() {
            mask.extend(actions.iter().map(|action| self.0[*action]));
        }
    }
}
