//! What is known of a register while code is translated.

use cranelift_codegen::ir::Value;

/// The least and the greatest value.
pub(super) type Range = (i64, i64);

/// That a value lies in a range.
pub(super) type Fact = (Value, Range);

pub(super) const ANY: Range = (i64::MIN, i64::MAX);
pub(super) const BOOLEAN: Range = (0, 1);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Held {
    Constant(i64),
    /// What the interpreter's register would hold.
    Bits(Value, Range),
    /// A float. It may be a negative zero, which becomes zero only when its bits are wanted.
    Real(Value),
}

impl Held {
    pub fn within(value: Value, range: Range) -> Self {
        if range.0 == range.1 { Self::Constant(range.0) } else { Self::Bits(value, range) }
    }

    pub fn range(self) -> Range {
        match self {
            Self::Constant(value) => (value, value),
            Self::Bits(_, range) => range,
            Self::Real(_) => ANY,
        }
    }

    pub fn constant(self) -> Option<i64> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    /// The same value, narrowed if the fact is about it.
    pub fn given(self, (subject, range): &Fact) -> Self {
        if matches!(self, Self::Bits(value, _) if value == *subject) { self.narrowed(*range) } else { self }
    }

    /// The same value, once it is known to lie in this range too. If it cannot, this is on a path that is never taken.
    pub fn narrowed(self, (least, most): Range) -> Self {
        match self {
            Self::Bits(value, range) if least.max(range.0) <= most.min(range.1) => {
                Self::Bits(value, (range.0.max(least), range.1.min(most)))
            }
            other => other,
        }
    }
}

/// The narrowest range that holds them all.
pub(super) fn hull(ranges: impl Iterator<Item = Range>) -> Range {
    ranges.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1))).unwrap_or((0, 0))
}
