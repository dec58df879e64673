//! Choosing an action from its values.

use std::fmt;

use super::ranking::Ranking;
use super::schedule::Schedule;
use crate::interface::{Action, Allowed};
use crate::random::Stream;

#[derive(Clone, Copy, Debug)]
pub(super) enum Explore {
    Greedy,
    /// With this probability, any allowed action.
    Epsilon(Schedule),
    /// In proportion to `exp(value / temperature)`.
    Boltzmann(Schedule),
}

impl Explore {
    /// `usual` stands in for the best action, where a policy is preset.
    #[inline(always)]
    pub fn choose(
        &self,
        values: &[f64],
        allowed: Allowed<'_>,
        usual: Option<Action>,
        step: u64,
        stream: &mut Stream,
    ) -> Action {
        match (self, usual) {
            (Self::Epsilon(rate), _) if stream.coin(rate.at(step, || 1)) => allowed.draw(values.len(), stream),
            (_, Some(usual)) if allowed.has(usual) => usual,
            (Self::Boltzmann(temperature), _) => boltzmann(values, allowed, temperature.at(step, || 1), stream),
            _ => greedy(values, allowed, stream),
        }
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        match text.strip_suffix(')').and_then(|call| call.split_once('(')) {
            Some(("epsilon", rate)) => Schedule::parse(rate).map(Self::Epsilon),
            Some(("boltzmann", temperature)) => Schedule::parse(temperature).map(Self::Boltzmann),
            _ => (text == "greedy").then_some(Self::Greedy),
        }
    }
}

#[inline(always)]
pub(super) fn best_value(values: &[f64]) -> f64 {
    values.iter().fold(f64::NEG_INFINITY, |best, value| if *value > best { *value } else { best })
}

#[inline(always)]
pub(super) fn best_allowed(values: &[f64], allowed: Allowed<'_>) -> f64 {
    if allowed.is_guarded() { best_among(values, allowed.listed()) } else { best_value(values) }
}

#[inline(never)]
pub(super) fn best_among(values: &[f64], actions: impl Iterator<Item = Action>) -> f64 {
    actions.map(|action| values[action]).fold(f64::NEG_INFINITY, f64::max)
}

/// Breaks ties at random.
#[inline(always)]
pub(super) fn greedy(values: &[f64], allowed: Allowed<'_>, stream: &mut Stream) -> Action {
    match Ranking::of(values).sole() {
        Some(best) if allowed.has(best) => best,
        _ => among_ties(values, allowed, stream),
    }
}

#[inline(never)]
pub(super) fn among_ties(values: &[f64], allowed: Allowed<'_>, stream: &mut Stream) -> Action {
    let best = best_allowed(values, allowed);
    let mut ties = (0..values.len()).filter(|action| values[*action] == best && allowed.has(*action));
    let chosen = stream.below(ties.clone().count());
    ties.nth(chosen).unwrap_or_else(|| allowed.or_substitute(0))
}

#[inline(never)]
fn boltzmann(values: &[f64], allowed: Allowed<'_>, temperature: f64, stream: &mut Stream) -> Action {
    if temperature == 0.0 {
        return greedy(values, allowed, stream);
    }
    let best = best_allowed(values, allowed);
    let weight = |(action, value): (Action, &f64)| {
        if allowed.has(action) { libm::exp((value - best) / temperature) } else { 0.0 }
    };
    let weights = values.iter().enumerate().map(weight);
    stream.weighted(weights.clone(), weights.sum())
}

impl fmt::Display for Explore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Greedy => f.write_str("greedy"),
            Self::Epsilon(rate) => write!(f, "epsilon({rate})"),
            Self::Boltzmann(temperature) => write!(f, "boltzmann({temperature})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Purpose;

    #[test]
    fn each_rule_chooses_with_its_probabilities() {
        let values = [2f64.ln(), 0.0, 2f64.ln()];
        let cases = [
            (Explore::Greedy, [0.5, 0.0, 0.5]),
            (Explore::Epsilon(Schedule::Constant(0.3)), [0.45, 0.1, 0.45]),
            (Explore::Boltzmann(Schedule::Constant(1.0)), [0.4, 0.2, 0.4]),
        ];
        let mut stream = Stream::new(0, Purpose::Learner);
        for (rule, expected) in cases {
            let mut shares = [0.0; 3];
            (0..50_000)
                .for_each(|_| shares[rule.choose(&values, Allowed::ALL, None, 0, &mut stream)] += 1.0 / 50_000.0);
            assert!(
                shares.iter().zip(expected).all(|(share, expected): (&f64, f64)| (share - expected).abs() < 0.01),
                "{rule}: {shares:?}"
            );
        }
    }
}
