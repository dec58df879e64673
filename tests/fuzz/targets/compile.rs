#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| hidden_state::fuzzing::compile(text));
