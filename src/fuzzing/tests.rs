//! Keeps the entry points working between one spell of fuzzing and the next.

use super::*;

#[test]
fn every_beginning_of_a_file_is_survived() {
    let task = include_str!("../../tests/examples/doors.task");
    let samples = [
        (parse as fn(&str), task),
        (compile, task),
        (format, task),
        (pomdp, include_str!("../../tests/pomdp/start_include.POMDP")),
        (snapshot, &crate::formats::snapshot::write("a report")),
    ];
    for (entry, text) in samples {
        text.char_indices().for_each(|(offset, _)| entry(&text[..offset]));
    }
}

#[test]
fn a_good_file_is_accepted_and_its_beginning_is_not() {
    let samples = [
        (agent as fn(&str) -> bool, include_str!("../../tests/stored/agents-1/q_learning-usual-returned_0.9000.agent")),
        (written_policy, SUBJECTS),
        (saved_policy, include_str!("../../tests/fuzz/seeds/coin.json")),
        (other_policy, include_str!("../../tests/fuzz/seeds/coin.alpha")),
        (other_policy, include_str!("../../tests/fuzz/seeds/coin.pg")),
        (other_policy, include_str!("../../tests/fuzz/seeds/coin.policy")),
        (history, include_str!("../../tests/fuzz/seeds/pump.history")),
        (belief, include_str!("../../tests/fuzz/seeds/pump.belief")),
        (log, include_str!("../../tests/fuzz/seeds/pump.csv")),
        (learn, include_str!("../../tests/fuzz/seeds/pump.csv")),
        (curves, include_str!("../../tests/stored/results-1/curves.csv")),
        (pomdpx, include_str!("../../tests/pomdp/lamp.pomdpx")),
        (native, include_str!("../../tests/fuzz/seeds/mixed.task")),
    ];
    for (entry, text) in samples {
        assert!(entry(text) && !entry(&text[..3]), "{text}");
    }
}
