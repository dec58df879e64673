//! Mixes changes that suit a format with libFuzzer's own.

/// It is given a function that draws a number below a bound.
type Change = fn(&str, &mut dyn FnMut(usize) -> usize) -> Option<String>;

/// Changes the text in `data[..size]`, and gives its new size.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32, change: Change) -> usize {
    let mut state = u64::from(seed);
    let mut below = |count: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % count.max(1)
    };
    let text = str::from_utf8(&data[..size]).ok().filter(|_| !seed.is_multiple_of(4));
    match text.and_then(|text| change(text, &mut below)).filter(|text| text.len() <= most) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
}
