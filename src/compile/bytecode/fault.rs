//! Faults that only some values bring out, and how to word them.

use crate::compile::value::Type;
use crate::diagnostic::{Diagnostic, Span, abridged, rounded};
use crate::interface::{Scalar, Values, Word};

/// Of the trials of a binomial, and of the mean of a Poisson. It bounds the work of one draw.
pub(in crate::compile) const LARGEST_COUNT: i64 = 100_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub location: u32,
    pub cause: FaultCause,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FaultCause {
    Overflow,
    DivisionByZero,
    Undefined,
    BadProbability(f64),
    BadSum(f64),
    BadTrials(i64),
    BadMean(f64),
    BadShape(f64),
    NegativeWeight(f64),
    NoWeight,
    NothingToDraw,
    NegativeDeviation(f64),
    TooManyIterations,
    SecondArrow,
    /// The register value that a lookup lacks.
    Outside(i64),
    /// Known at compile time, so the location holds the whole message.
    Static,
}

/// Where in the source an instruction's fault is reported.
#[derive(Clone)]
pub(crate) enum FaultLocation {
    Expression(Span),
    Bounds(Box<Bounds>),
    Static(Box<Diagnostic>),
}

/// A check that a value is among those allowed.
#[derive(Clone)]
pub(crate) struct Bounds {
    pub span: Span,
    pub role: Role,
    pub kind: Type,
    pub values: Values,
}

#[derive(Clone)]
pub(crate) enum Role {
    ValueOf(Word),
    IndexOf(Word),
}

impl FaultLocation {
    pub fn explain(&self, cause: FaultCause, decode: impl Fn(i64, &Type) -> Scalar) -> Diagnostic {
        match (self, cause) {
            (Self::Static(diagnostic), _) => (**diagnostic).clone(),
            (Self::Bounds(bounds), FaultCause::Outside(value)) => bounds.exceeded(&decode(value, &bounds.kind)),
            (Self::Bounds(bounds), _) => cause.at(&bounds.span),
            (Self::Expression(span), _) => cause.at(span),
        }
    }
}

impl Bounds {
    pub fn exceeded(&self, value: &Scalar) -> Diagnostic {
        let allowed = type_as_written(&self.values);
        let message = match &self.role {
            Role::ValueOf(name) => format!("`{name}` would be {value}, which is outside {allowed}"),
            Role::IndexOf(name) => format!("`{name}` has no index {value}: its indices are {allowed}"),
        };
        let error = Diagnostic::error("fault", message).label(&self.span, format!("this is {value}"));
        match (value, &self.values) {
            (Scalar::Symbol(word), Values::Listed(listed)) => error.suggest(word, listed.iter().map(Scalar::to_string)),
            _ => error,
        }
    }
}

impl FaultCause {
    pub fn at(self, span: &Span) -> Diagnostic {
        let message = match self {
            Self::Overflow => "this result is too large to hold".to_owned(),
            Self::DivisionByZero => "this divides by zero".to_owned(),
            Self::Undefined => "this has no real value".to_owned(),
            Self::BadProbability(value) => format!("a probability lies in 0 to 1, but this is {}", rounded(value, 10)),
            Self::BadSum(sum) => format!("these probabilities sum to {}, not 1", rounded(sum, 10)),
            Self::BadTrials(trials) => {
                format!("a binomial has from 0 to {LARGEST_COUNT} trials, but this has {trials}")
            }
            Self::BadMean(mean) => {
                format!("the mean of a Poisson lies in 0 to {LARGEST_COUNT}, but this is {}", rounded(mean, 10))
            }
            Self::BadShape(shape) => format!("the shapes of a beta are positive, but one is {}", rounded(shape, 10)),
            Self::NegativeWeight(weight) => format!("a weight cannot be {}", rounded(weight, 10)),
            Self::NoWeight => "these weights are all 0, so there is nothing to draw".to_owned(),
            Self::NothingToDraw => "there is nothing to draw from".to_owned(),
            Self::NegativeDeviation(value) => format!("a standard deviation cannot be {}", rounded(value, 10)),
            Self::TooManyIterations => "the loops of one step go round too many times".to_owned(),
            Self::SecondArrow => "this is the second arrow that one step follows".to_owned(),
            Self::Outside(_) | Self::Static => "this has no value".to_owned(),
        };
        let error = Diagnostic::error("fault", message).at(span);
        match self {
            Self::BadSum(sum) if sum < 1.0 => error.help("write `else` for the last one to give it what is left"),
            Self::BadTrials(1..) => {
                error.help("so large a count is close to `round(normal(n * p, sqrt(n * p * (1 - p))))`")
            }
            _ => error,
        }
    }
}

/// A type as it would be written.
pub(crate) fn type_as_written(values: &Values) -> String {
    match values {
        Values::Listed(listed) if listed.len() > 12 => abridged(listed.iter(), 12),
        Values::Listed(listed) => {
            format!("{{{}}}", listed.iter().map(Scalar::to_string).collect::<Vec<_>>().join(", "))
        }
        Values::Integers(least, most) => format!("{least}..{most}"),
        Values::Reals => "real".to_owned(),
    }
}
