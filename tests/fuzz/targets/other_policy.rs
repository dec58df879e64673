#![no_main]

mod mutator;
mod swap;

libfuzzer_sys::fuzz_target!(|text: &str| {
    hidden_state::fuzzing::other_policy(text);
});
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutator::mutate(data, size, most, seed, swap::change)
});
