//! What the compiler knows about an expression: its value, or where that will be and its type.

use std::{fmt, sync::Arc};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::bytecode::register::Register;
use crate::interface::{Scalar, Values, Word};
use crate::syntax::ast::Grouping;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    /// Stands where an error has been reported, or after a sure fault. It fits anywhere, so one mistake is one error.
    Unknown,
    Known(Scalar),
    Runtime(Register, Type),
    Group(Grouping, Arc<[Value]>),
    Range(Arc<[Value; 2]>),
    /// One of several groups or ranges. The register says which.
    OneOf(Register, Arc<[Value]>),
    Array(Arc<Array>),
    Family(Arc<Family>),
}

/// A variable, with as many dimensions as it has indices.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Array {
    pub name: Word,
    pub dimensions: Vec<Values>,
    pub values: Values,
    pub kind: Type,
    pub first: Register,
    pub length: usize,
    pub attention: bool,
}

/// Values found by their arguments, as the action `open(left)` is.
#[derive(Debug, PartialEq)]
pub(crate) struct Family {
    pub name: Word,
    pub members: Vec<(Vec<Scalar>, Value)>,
}

/// The words that a register may hold. `None` is any.
pub(crate) type Words = Option<Arc<[Word]>>;

/// Integers and words carry what they might be, which gives a sensor its values without a declaration.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Bool,
    Int(i64, i64),
    Real,
    Symbol(Words),
    Text(Words),
}

impl Type {
    pub const ANY_INT: Self = Self::Int(i64::MIN, i64::MAX);

    pub fn of(scalar: &Scalar) -> Self {
        match scalar {
            Scalar::Bool(_) => Self::Bool,
            Scalar::Int(value) => Self::Int(*value, *value),
            Scalar::Real(_) => Self::Real,
            Scalar::Symbol(word) => Self::Symbol(Some(Arc::new([word.clone()]))),
            Scalar::Text(word) => Self::Text(Some(Arc::new([word.clone()]))),
        }
    }

    pub fn holding(values: &Values) -> Self {
        match values {
            Values::Listed(listed) => Self::join(listed.iter().map(Self::of)).unwrap_or(Self::Bool),
            Values::Integers(least, most) => Self::Int(*least, *most),
            Values::Reals => Self::Real,
        }
    }

    pub fn between(least: i128, most: i128) -> Self {
        let fit = |bound: i128| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        Self::Int(fit(least), fit(most))
    }

    /// The least type that holds them all, if there is one.
    pub fn join(types: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut words = Some(IndexSet::<Word, FxBuildHasher>::default());
        let mut joined: Option<Self> = None;
        for next in types {
            if let Self::Symbol(more) | Self::Text(more) = &next {
                match (&mut words, more) {
                    (Some(words), Some(more)) => words.extend(more.iter().cloned()),
                    _ => words = None,
                }
            }
            joined = Some(match (joined, next) {
                (Some(Self::Int(a, b)), Self::Int(c, d)) => Self::Int(a.min(c), b.max(d)),
                (Some(before), next) if before.is_number() && next.is_number() => Self::Real,
                (Some(before), next) if !before.same_kind(&next) => return None,
                (_, next) => next,
            });
        }
        let words = words.map(|words| words.into_iter().collect());
        Some(match joined? {
            Self::Symbol(_) => Self::Symbol(words),
            Self::Text(_) => Self::Text(words),
            other => other,
        })
    }

    /// The same kind of thing, with nothing known of its value.
    pub fn widened(&self) -> Self {
        match self {
            Self::Int(..) => Self::ANY_INT,
            Self::Symbol(_) => Self::Symbol(None),
            Self::Text(_) => Self::Text(None),
            other => other.clone(),
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(..) | Self::Real)
    }

    pub fn same_kind(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    pub fn accepts(&self, other: &Self) -> bool {
        self.same_kind(other) || (*self == Self::Real && other.is_number())
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Self::Bool => "true or false",
            Self::Int(..) => "an integer",
            Self::Real => "a real",
            Self::Symbol(_) => "a symbol",
            Self::Text(_) => "text",
        }
    }
}

impl Value {
    pub fn int(value: i64) -> Self {
        Self::Known(Scalar::Int(value))
    }

    pub fn real(value: f64) -> Self {
        Self::Known(Scalar::Real(value))
    }

    pub fn bool(value: bool) -> Self {
        Self::Known(Scalar::Bool(value))
    }

    pub fn symbol(word: impl Into<Word>) -> Self {
        Self::Known(Scalar::Symbol(word.into()))
    }

    pub fn text(word: impl Into<Word>) -> Self {
        Self::Known(Scalar::Text(word.into()))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Group(Grouping::List, items.into_iter().collect())
    }

    /// The type of a single value.
    pub fn kind(&self) -> Option<Type> {
        match self {
            Self::Known(scalar) => Some(Type::of(scalar)),
            Self::Runtime(_, kind) => Some(kind.clone()),
            _ => None,
        }
    }

    /// As `kind`, but with nothing said of the value, which makes it cheap.
    pub fn broad_kind(&self) -> Option<Type> {
        match self {
            Self::Known(Scalar::Symbol(_)) => Some(Type::Symbol(None)),
            Self::Known(Scalar::Text(_)) => Some(Type::Text(None)),
            Self::Known(scalar) => Some(Type::of(scalar).widened()),
            Self::Runtime(_, kind) => Some(kind.widened()),
            _ => None,
        }
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        if let Self::Known(scalar) = self { Some(scalar) } else { None }
    }

    pub fn as_real(&self) -> Option<f64> {
        self.scalar()?.as_real()
    }

    /// A whole number, however it is written: people write a million as `1e6`.
    pub fn as_whole(&self) -> Option<i64> {
        match *self.scalar()? {
            Scalar::Int(value) => Some(value),
            Scalar::Real(value) if value.fract() == 0.0 && value.abs() < 9e18 => Some(value as i64),
            _ => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    /// Whether nothing in it waits for the task to run.
    pub fn is_constant(&self) -> bool {
        match self {
            Self::Unknown | Self::Known(_) | Self::Family(_) => true,
            Self::Group(_, items) => items.iter().all(Self::is_constant),
            Self::Range(ends) => ends.iter().all(Self::is_constant),
            Self::Runtime(..) | Self::OneOf(..) | Self::Array(_) => false,
        }
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Known(scalar) => Type::of(scalar).noun(),
            Self::Runtime(_, kind) => kind.noun(),
            Self::Group(Grouping::Tuple, _) => "a tuple",
            Self::Group(Grouping::List, _) => "a list",
            Self::Group(Grouping::Set, _) => "a set",
            Self::Range(_) => "a range",
            Self::OneOf(_, options) => options.iter().find(|option| !option.is_unknown()).map_or("unknown", Self::noun),
            Self::Array(_) | Self::Family(_) => "a whole array",
        }
    }
}

/// A constant, as it would be written.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(scalar) => scalar.fmt(f),
            Self::Range(ends) => write!(f, "{}..{}", ends[0], ends[1]),
            Self::Group(grouping, items) => {
                let (open, close) = match grouping {
                    Grouping::Tuple => ('(', ')'),
                    Grouping::List => ('[', ']'),
                    Grouping::Set => ('{', '}'),
                };
                write!(f, "{open}{}{close}", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            _ => f.write_str(self.noun()),
        }
    }
}
