//! A single value, as a variable holds it or a sensor shows it.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// A name, symbol or piece of text that is cheap to copy.
pub(crate) type Word = Arc<str>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scalar {
    Bool(bool),
    Int(i64),
    Real(f64),
    Symbol(Word),
    Text(Word),
}

impl Scalar {
    pub fn as_real(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Real(value) => Some(value),
            _ => None,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Real(value) => write!(f, "{value:?}"),
            Self::Symbol(name) => name.fmt(f),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}

/// The name of a family's member: `open(left)` or `cup[2]`, or the bare name without arguments.
pub(crate) fn applied(family: &str, arguments: &[Scalar], [open, close]: [char; 2]) -> Word {
    if arguments.is_empty() {
        return family.into();
    }
    let arguments: Vec<String> = arguments.iter().map(Scalar::to_string).collect();
    format!("{family}{open}{}{close}", arguments.join(",")).into()
}
