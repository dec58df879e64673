#![no_main]

mod checksum;

use hidden_state::fuzzing::saved_policy;

const PARTS: &[&str] = &["policy_graph"];

libfuzzer_sys::fuzz_target!(
    init: {
        let sample = include_str!("../seeds/coin.json");
        assert!(checksum::refreshed(sample, PARTS).is_some_and(|text| saved_policy(&text)), "the checksum has changed");
    },
    |text: &str| {
        saved_policy(checksum::refreshed(text, PARTS).as_deref().unwrap_or(text));
    }
);
