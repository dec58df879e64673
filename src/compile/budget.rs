//! A short text can expand without end, so the compiler charges for all that takes time or memory.
//!
//! The unit is the time that one expression takes, or about ten bytes kept.

use super::{Compiler, Value};
use crate::capacity::Quota;
use crate::diagnostic::{Diagnostic, Span};

/// One element of an array, or one member of a family of actions or sensors.
pub(super) const COST_OF_A_MEMBER: usize = 60;
/// One item that a loop gathers, besides what is inside it.
const COST_OF_AN_ITEM: usize = 8;

/// How deep calls, constants that need each other, and lists inside lists may go.
pub(super) const DEEPEST_CALLS: usize = 200;
pub(super) const DEEPEST_CONSTANTS: usize = 10_000;
const DEEPEST_VALUE: usize = 100;
/// How many tasks may extend each other, or agents be defined by each other.
pub(super) const MOST_LAYERS: usize = 100;

/// After this many errors, more would help nobody, and each takes time to word.
const MOST_ERRORS: usize = 200;
/// Each suggestion looks at every name.
pub(super) const MOST_SUGGESTIONS: usize = 40;

impl Compiler<'_> {
    /// Charges for work, and says whether it may go ahead.
    #[inline]
    pub(super) fn spend(&mut self, amount: usize, span: &Span) -> bool {
        let was_exhausted = self.exhausted();
        self.work = self.work.saturating_add(amount);
        if self.exhausted() && !was_exhausted {
            self.refuse(span);
        }
        !self.exhausted()
    }

    #[cold]
    fn refuse(&mut self, span: &Span) {
        let span = self.calls.first().map_or(span, |(_, call)| call);
        let error = Diagnostic::error("too-large", "this expands to more than the compiler can hold").at(span);
        let error = error.help("use smaller ranges, or fewer nested loops and calls");
        self.errors.push(error.help(Quota::Expansion.remedy()));
    }

    #[inline]
    pub(super) fn exhausted(&self) -> bool {
        self.work > self.library.capacity.of(Quota::Expansion) || self.errors.len() >= MOST_ERRORS
    }

    /// Charges for an item that a loop gathers.
    pub(super) fn charge_item(&mut self, item: &Value, span: &Span) -> bool {
        self.spend(COST_OF_AN_ITEM, span) && self.charge_nested(std::slice::from_ref(item), span)
    }

    /// Charges for all that lies inside the items of a new group.
    /// They are shared and not copied, so `[a, a]` costs nothing to make, but it doubles every later walk.
    pub(super) fn charge_nested(&mut self, items: &[Value], span: &Span) -> bool {
        self.charge_nested_at(1, items, span)
    }

    fn charge_nested_at(&mut self, depth: usize, items: &[Value], span: &Span) -> bool {
        items.iter().all(|item| match item {
            Value::Group(..) | Value::OneOf(..) if depth == DEEPEST_VALUE => {
                let message = format!("lists and tuples go more than {DEEPEST_VALUE} deep here");
                self.error(Diagnostic::error("too-large", message).at(span));
                false
            }
            Value::Group(_, inner) => self.spend(inner.len(), span) && self.charge_nested_at(depth + 1, inner, span),
            // What changes as the task runs is copied whenever it is named, and so takes memory too.
            Value::OneOf(_, inner) => {
                self.spend(COST_OF_AN_ITEM + inner.len(), span) && self.charge_nested_at(depth + 1, inner, span)
            }
            Value::Runtime(..) if depth > 1 => self.spend(2 * COST_OF_AN_ITEM, span),
            _ => true,
        })
    }

    /// Whether an array or a family may have this many members.
    pub(super) fn admits(&mut self, members: usize, name: &str, span: &Span) -> bool {
        let most = self.library.capacity.of(Quota::Members);
        if members > most {
            let error = Diagnostic::error("too-large", format!("`{name}` has more than {most} elements")).at(span);
            self.error(error.help(Quota::Members.remedy()));
        }
        members <= most
    }
}
