//! The distribution of the first state.

use super::distribution::{check_sum, probability, rescale};
use super::findings::Findings;
use super::preamble::{List, Preamble, is_index};
use crate::diagnostic::counted;
use crate::syntax::pomdp::{Declaration, numbers, words};

/// The states with a positive probability, in order.
pub(super) fn read(preamble: &Preamble<'_>, findings: &mut Findings<'_>) -> Option<Vec<(u32, f64)>> {
    let states = &preamble.states;
    let is_mdp = preamble.observations.is_none();
    let Some(Declaration { heading, body }) = preamble.start else {
        if is_mdp {
            findings.warn("no start", |findings| {
                let message = "this MDP has no `start:` line, so it starts in any state with equal chance";
                findings.error("nonstandard-pomdp", states.heading, message).help("add `start:` and a state")
            });
        }
        return Some(uniform(0..states.count as u32));
    };
    if body.is_empty() {
        let error = findings.error("bad-value", heading, "the start is empty");
        return findings.refuse(error.help("give a probability for each state, the name of one, or `uniform`"));
    }
    if heading != "start" {
        return listed(body, states, heading.ends_with("include"), findings);
    }
    if body == "uniform" {
        return Some(uniform(0..states.count as u32));
    }
    let advice = "write `start include:`";
    if numbers(body).any(|number| number.value.is_nan()) {
        if words(body).nth(1).is_some() {
            findings.departure(body, "several states after `start:` are taken to be equally likely", advice);
        }
        return listed(body, states, true, findings);
    }
    // With one state, `start: 1` is a whole vector.
    if is_index(body) && (states.count, body) != (1, "1") {
        if !is_mdp {
            findings.departure(body, "one whole number after `start:` is taken for the index of a state", advice);
        }
        return listed(body, states, true, findings);
    }
    vector(heading, body, states, findings)
}

fn uniform(states: impl Iterator<Item = u32> + Clone) -> Vec<(u32, f64)> {
    let share = 1.0 / states.clone().count() as f64;
    states.map(|state| (state, share)).collect()
}

fn listed(body: &str, states: &List<'_>, included: bool, findings: &mut Findings<'_>) -> Option<Vec<(u32, f64)>> {
    let mut is_listed = vec![false; states.count];
    for word in words(body) {
        if word == "*" {
            let error = findings.error("bad-value", word, "`*` cannot stand for the states of a start");
            return findings.refuse(error.help("write `start: uniform` to start anywhere"));
        }
        is_listed[states.find(word, findings)? as usize] = true;
    }
    let start = uniform((0..states.count as u32).filter(|state| is_listed[*state as usize] == included));
    if start.is_empty() {
        return findings.refuse(findings.error("bad-value", body, "every state is excluded from the start"));
    }
    Some(start)
}

fn vector(heading: &str, body: &str, states: &List<'_>, findings: &mut Findings<'_>) -> Option<Vec<(u32, f64)>> {
    let count = numbers(body).count();
    if count != states.count {
        let message =
            format!("the start has {}, but there are {}", counted(count, "number"), counted(states.count, "state"));
        let advice = "give a probability for each state, or list some states after `start include:`";
        return findings.refuse(findings.error("wrong-size", heading, message).help(advice));
    }
    let mut start = Vec::new();
    for (state, number) in (0..).zip(numbers(body)) {
        start.extend(Some((state, probability(number, findings)?)).filter(|(_, probability)| *probability > 0.0));
    }
    check_sum(&start, findings, |findings, complaint| {
        findings.error("probability-sum", heading, format!("the start {complaint}"))
    });
    rescale(&mut start);
    Some(start)
}
