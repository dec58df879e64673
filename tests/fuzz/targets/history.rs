#![no_main]

use hidden_state::fuzzing::{belief, history};

libfuzzer_sys::fuzz_target!(|text: &str| {
    history(text);
    belief(text);
});
