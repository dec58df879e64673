#![no_main]

mod mutator;
mod swap;

use hidden_state::fuzzing::{curves, log};

libfuzzer_sys::fuzz_target!(|text: &str| {
    log(text);
    curves(text);
});
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutator::mutate(data, size, most, seed, swap::change)
});
