#![no_main]

mod mutator;
mod rewrite;

libfuzzer_sys::fuzz_target!(|text: &str| {
    hidden_state::fuzzing::written_policy(text);
});
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutator::mutate(data, size, most, seed, rewrite::change)
});
