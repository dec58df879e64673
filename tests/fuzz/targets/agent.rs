#![no_main]

use std::collections::BTreeMap;

use hidden_state::fuzzing::agent;
use serde_json::Value;

/// Without this, the checksum would turn away every change to what was learned.
fn with_fresh_checksum(text: &str) -> Option<String> {
    let mut file: Value = serde_json::from_str(text).ok()?;
    let mut hasher = crc32fast::Hasher::new();
    for part in ["settings", "state"] {
        for (name, numbers) in file[part].as_object()?.iter().collect::<BTreeMap<_, _>>() {
            hasher.update(format!("{name}={}\n", numbers.as_str()?).as_bytes());
        }
    }
    file["checksum"] = hasher.finalize().into();
    Some(file.to_string())
}

libfuzzer_sys::fuzz_target!(
    init: {
        let sample = include_str!("../../stored/agents-1/q_learning-usual-returned_0.9000.agent");
        assert!(with_fresh_checksum(sample).is_some_and(|text| agent(&text)), "the checksum has changed");
    },
    |text: &str| {
        agent(with_fresh_checksum(text).as_deref().unwrap_or(text));
    }
);
