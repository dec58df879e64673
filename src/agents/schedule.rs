//! A rate that may change as training goes on.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub(super) enum Schedule {
    Constant(f64),
    /// Moves by equal differences, and then stays.
    Linear {
        from: f64,
        to: f64,
        steps: f64,
    },
    /// Moves by equal ratios, and then stays.
    Exponential {
        from: f64,
        to: f64,
        steps: f64,
    },
    /// `1 / n ^ power` at the `n`th update of a value.
    Visits {
        power: f64,
    },
}

impl Schedule {
    /// `visit` counts this update of the value at hand, and gives the count.
    #[inline(always)]
    pub fn at(&self, step: u64, visit: impl FnOnce() -> u64) -> f64 {
        match *self {
            Self::Constant(rate) => rate,
            Self::Linear { from, to, steps } => from + (to - from) * (step as f64 / steps).min(1.0),
            Self::Exponential { from, to, steps } => from * libm::pow(to / from, (step as f64 / steps).min(1.0)),
            Self::Visits { power } => libm::pow(visit() as f64, -power),
        }
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let (form, numbers) = text.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or(("", text));
        let number = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
        match (form, &numbers.split(", ").map(number).collect::<Option<Vec<_>>>()?[..]) {
            ("", &[rate]) => Some(Self::Constant(rate)),
            ("linear", &[from, to, steps]) => Some(Self::Linear { from, to, steps }),
            ("exponential", &[from, to, steps]) => Some(Self::Exponential { from, to, steps }),
            ("visits", &[power]) => Some(Self::Visits { power }),
            _ => None,
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(rate) => rate.fmt(f),
            Self::Linear { from, to, steps } => write!(f, "linear({from}, {to}, {steps})"),
            Self::Exponential { from, to, steps } => write!(f, "exponential({from}, {to}, {steps})"),
            Self::Visits { power } => write!(f, "visits({power})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_pass_through_their_means_and_then_stay() {
        let at = |schedule: Schedule| [0, 50, 100, 999].map(|step| schedule.at(step, || 4));
        assert_eq!(at(Schedule::Linear { from: 1.0, to: 0.25, steps: 100.0 }), [1.0, 0.625, 0.25, 0.25]);
        assert_eq!(at(Schedule::Exponential { from: 1.0, to: 0.25, steps: 100.0 }), [1.0, 0.5, 0.25, 0.25]);
        assert_eq!(at(Schedule::Visits { power: 0.5 }), [0.5; 4]);
    }
}
