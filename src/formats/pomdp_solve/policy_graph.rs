//! pomdp-solve's `.pg` file: for each node of a controller, its action and its next node on each observation.

use std::fmt::Write;

use crate::model::{Outcome, Pomdp};
use crate::plan::Controller;

/// `-` marks an observation that never follows the node's action. Any other without an edge stays at the node.
pub(crate) fn policy_graph(controller: &Controller, pomdp: &Pomdp) -> String {
    let follows: Vec<Vec<bool>> = (0..pomdp.actions.len())
        .map(|action| observable(pomdp, (0..pomdp.states.len()).flat_map(|state| pomdp.outcomes(state, action))))
        .collect();
    // A model read from a file gains a last observation, seen only at the start, which has no column there.
    let first = observable(pomdp, pomdp.start.iter());
    let is_only_first = |seen: &usize| first[*seen] && follows.iter().all(|follows| !follows[*seen]);
    let columns = first.len().checked_sub(1).filter(is_only_first).unwrap_or(first.len());

    let mut text = String::new();
    for (number, node) in controller.nodes.iter().enumerate() {
        let _ = write!(text, "{number} {} ", node.action);
        for (seen, &possible) in (0..).zip(&follows[node.action as usize][..columns]) {
            let _ = if possible {
                write!(text, " {}", node.next(seen).unwrap_or(number as u32))
            } else {
                write!(text, " -")
            };
        }
        text.push('\n');
    }
    text
}

/// For each observation, whether it can come with one of `outcomes`.
fn observable<'a>(pomdp: &Pomdp, outcomes: impl Iterator<Item = &'a Outcome>) -> Vec<bool> {
    let mut observable = vec![false; pomdp.observations.len()];
    for outcome in outcomes.filter(|outcome| outcome.probability > 0.0) {
        for &(seen, probability) in &pomdp.emissions[outcome.emission as usize] {
            observable[seen as usize] |= probability > 0.0;
        }
    }
    observable
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Source;
    use crate::formats::pomdp_solve::{alpha, most_alpha_vectors};
    use crate::formats::{ReadOptions, pomdp::read};
    use crate::plan::{Settings, solve};

    const PEEK_THEN_PICK: &str = "
        discount: 0.5  values: reward  states: left right done  actions: peek go-left go-right  observations: l r dark
        start: 0.5 0.5 0
        T: * : * : done 1  T: peek identity
        O: * : * : dark 1  O: peek 1 0 0  0 1 0  0 0 1
        R: go-left : left : * : * 4  R: go-left : right : * : * -8
        R: go-right : right : * : * 4  R: go-right : left : * : * -8";

    #[test]
    fn both_files_list_the_same_nodes() {
        let options = ReadOptions::default();
        let pomdp = read(&Source::new("peek.POMDP", PEEK_THEN_PICK), options).unwrap().pomdp;
        let solution = solve(&pomdp, &Settings { precision: 1e-9, horizon: None, work: None }, &mut |_| false).unwrap();
        let controller = solution.controller(&pomdp, most_alpha_vectors(&pomdp), u64::MAX).unwrap();
        assert_eq!(policy_graph(&controller, &pomdp), "0 0  1 2 -\n1 1  - - 1\n2 2  - - 2\n");
        let vectors = "0\n2.0 2.0 0.0\n\n1\n4.0 -8.0 0.0\n\n2\n-8.0 4.0 0.0\n\n";
        assert_eq!(alpha(&controller, &pomdp, None).unwrap(), vectors);
    }
}
