//! Pairs of states that look alike, side by side, like figure 8 of Whitehead & Lin (1992).

use std::cmp::Reverse;

use super::dot::{PALETTE, left_aligned, quoted, with_body, wrapped};
use super::scene;
use crate::analysis::{Group, Verdict, Witness};
use crate::diagnostic::{listed, rounded};
use crate::model::{Finite, Model, Pomdp};

const MOST_GROUPS: usize = 3;

/// One pair from each of the groups that matter most. `pomdp` lists the states of `finite`, in its order.
pub(crate) fn diagram(groups: &[Group], pomdp: &Pomdp, finite: &Finite, model: &Model) -> String {
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|group| Reverse(group.verdict));
    let label = |witness: &Witness| {
        let state = pomdp.states.iter().position(|name| *name == witness.state).map(|node| finite.state(node));
        let picture = state.and_then(|state| scene::picture(&state, model));
        let worth = witness.value.map(|value| {
            let best = textwrap::fill(&format!("best: {}", listed(witness.best_actions.iter(), "or")), 28);
            format!("\n \nworth {}\n{best}", rounded(value, 3))
        });
        left_aligned(&(picture.unwrap_or_else(|| wrapped(&witness.state)) + &worth.unwrap_or_default()))
    };
    let mut body = String::new();
    for (number, group) in groups.iter().take(MOST_GROUPS).enumerate() {
        let (verdict, colour) = match group.verdict {
            Some(Verdict::Conflicting) => ("no action is best in all", PALETTE[5]),
            Some(Verdict::Misleading) => ("their values differ", PALETTE[0]),
            Some(Verdict::Harmless) => ("it does no harm", PALETTE[2]),
            None => ("not judged", "white"),
        };
        let seen = group.witness[0].history.observations.last().map(|seen| wrapped(seen)).unwrap_or_default();
        let text = format!("{seen}\n\n{} states look alike:\n{verdict}", group.states.len());
        body += &format!("    seen{number} [ label = {}, fillcolor = \"{colour}\" ]\n", quoted(&text));
        for (side, witness) in group.witness.iter().enumerate() {
            body += &format!("    state{number}_{side} [ label = {}, fontname = Courier ]\n", label(witness));
            body += &format!("    state{number}_{side} -> seen{number} [ label = \" shows\" ]\n");
        }
    }
    with_body(&model.name, "TB", &body)
}
