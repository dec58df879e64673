//! Verdicts on states that look alike, and their witnesses.

use super::{CORRIDOR, compiled, t_maze};
use crate::analysis::{Group, Verdict, judged_groups};
use crate::plan::fully_observed;

fn groups(text: &str) -> Vec<Group> {
    let (pomdp, _) = compiled(text);
    judged_groups(&pomdp, Some(&fully_observed(&pomdp, None).unwrap()))
}

/// Three states that look alike, and what each of three final actions pays in them.
fn verdict(payments: [[i32; 3]; 3]) -> Option<Verdict> {
    let actions = payments.iter().enumerate().map(|(action, [a, b, c])| {
        format!("action act{action} {{ a -> end pays {a}; b -> end pays {b}; c -> end pays {c} }}")
    });
    let opening = "task T { discount 0.9; states a, b, c, end; start uniform({a, b, c}); terminal when state == end";
    groups(&format!("{opening}; alias a, b, c; {} }}", actions.collect::<String>()))[0].verdict
}

#[test]
fn a_verdict_rests_on_the_best_actions_and_then_on_the_values() {
    assert_eq!(verdict([[5, 5, 5], [1, 2, 5], [0, 0, 0]]), Some(Verdict::Harmless));
    assert_eq!(verdict([[5, 5, 6], [1, 2, 5], [0, 0, 0]]), Some(Verdict::Misleading));
    assert_eq!(verdict([[5, 5, 4], [1, 2, 5], [0, 0, 0]]), Some(Verdict::Conflicting));
}

#[test]
fn three_states_can_conflict_though_any_two_agree() {
    assert_eq!(verdict([[1, 1, 0], [0, 1, 1], [1, 0, 1]]), Some(Verdict::Conflicting));
}

#[test]
fn the_corridor_misleads_and_the_witness_is_shortest() {
    let [group] = &groups(CORRIDOR)[..] else { panic!("the corridor has one group") };
    assert_eq!(group.verdict, Some(Verdict::Misleading));
    let lengths = group.witness.each_ref().map(|witness| (&*witness.state, witness.history.actions.len()));
    assert_eq!(lengths, [("s2", 2), ("s5", 5)]);
    assert_eq!(group.witness[0].history.observations.last(), group.witness[1].history.observations.last());
}

#[test]
fn the_junction_conflicts_even_where_dawdling_is_free() {
    for discount in [0.9, 1.0] {
        let groups = groups(&t_maze(3, discount));
        let junction = groups.iter().find(|group| group.states[0].contains("x=3")).unwrap();
        assert_eq!(junction.verdict, Some(Verdict::Conflicting));
        let [first, second] = &junction.witness;
        assert_ne!(first.history.observations[0], second.history.observations[0]);
    }
}
