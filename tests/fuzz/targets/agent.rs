#![no_main]

mod checksum;

use hidden_state::fuzzing::agent;

const PARTS: &[&str] = &["settings", "state"];

libfuzzer_sys::fuzz_target!(
    init: {
        let sample = include_str!("../../stored/agents-1/q_learning-usual-returned_0.9000.agent");
        assert!(checksum::refreshed(sample, PARTS).is_some_and(|text| agent(&text)), "the checksum has changed");
    },
    |text: &str| {
        agent(checksum::refreshed(text, PARTS).as_deref().unwrap_or(text));
    }
);
