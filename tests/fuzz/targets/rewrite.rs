//! Most changes of a byte only break the syntax. This puts an expression in place of a word, and so gets further.

#[rustfmt::skip]
const FORMS: &[&str] = &[
    "0", "1", "(-1)", "0.5", "1e308", "9223372036854775807", "(-9223372036854775807 - 1)", "true", "none", "bool",
    "last_action", "\"\"", "\"ab\"", "[]", "{}", "(@ + @)", "(@ - @)", "(@ * @)", "(@ / @)", "(@ div @)", "(@ % @)",
    "(@ ^ @)", "(-@)", "(not @)", "(@ and @)", "(@ == @)", "(@ < @)", "(@ in @)", "(@..@)", "(@, @)", "[@, @]",
    "{@, @}", "@[@]", "@[@, @]", "[@, @][@]", "(if @ then @ else @)", "(if bernoulli(0.5) then @ else @)",
    "match @ { @: @, else: @ }", "choose { @: @, else: @ }", "[@ for i in @]", "{i for i in @..@ if @}",
    "sum(@ for i in @..@)", "first(@ for i in @ if @)", "max(i for i in @, default = @)", "mean(@)", "median(@)",
    "count(@)", "any(@ for (i, j) in @)", "uniform(@)", "uniform(@..@)", "uniform(@ for i in @ if @)", "bernoulli(@)",
    "normal(@, @)", "uniform_real(@, @)", "len(@)", "abs(@)", "int(@)", "clamp(@, @, @)", "rows(@)", "text(@, @)",
    "join(@, @)", "@(@)",
];

/// Changes the text in `data[..size]`, and gives its new size.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let text = str::from_utf8(&data[..size]).ok().filter(|_| !seed.is_multiple_of(4));
    match text.and_then(|text| rewritten(text, seed.into())).filter(|text| text.len() <= most) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
}

fn rewritten(text: &str, mut state: u64) -> Option<String> {
    let mut below = |count: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % count.max(1)
    };
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    // What follows an operator or an opening bracket is most often an operand.
    let is_operand = |word: &&str| {
        let before = text[..start(word)].trim_end();
        !["", "if", "not", "choose", "match"].contains(word)
            && (before.ends_with(['=', '+', '-', '*', '/', '%', '<', '(', '[', ':'])
                || [" when", " then", " if", " in", " reward"].iter().any(|keyword| before.ends_with(keyword)))
    };
    let words = text.split(|next: char| !next.is_alphanumeric() && !"_.".contains(next));
    let operands: Vec<&str> = words.filter(is_operand).collect();
    let old = *operands.get(below(operands.len()))?;
    let mut new = FORMS[below(FORMS.len())].to_owned();
    while new.contains('@') {
        let part = [old, old, operands[below(operands.len())], FORMS[below(FORMS.len())]][below(4)];
        new = new.replacen('@', part, 1);
    }
    Some([&text[..start(old)], &new, &text[start(old) + old.len()..]].concat())
}
