//! Most changes of a byte only break a table or a tag. This puts another word in place of one, once or wherever it stands.

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "", "0", "1", "2", "-1", "0.5", "1e308", "-1e308", "1e-320", "9223372036854775807", "*", "-", "?", "NA", "true",
    "false", "none", "null", "uniform", "identity", "state", "else", "elapsed", "min", "a(1)", "a(b)", "a-b", "é", "木",
];

pub fn change(text: &str, below: &mut dyn FnMut(usize) -> usize) -> Option<String> {
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let is_value = |word: &&str| !word.is_empty() && !word.ends_with('=') && !text[..start(word)].ends_with('<');
    let words = Vec::from_iter(text.split([' ', '\n', ',', '<', '>', '"']).filter(is_value));
    let old = *words.get(below(words.len()))?;
    let new = [words[below(words.len())], WORDS[below(WORDS.len())]][below(2)];
    let (mut changed, is_everywhere) = (text.to_owned(), below(2) == 0);
    for word in words.iter().rev().filter(|word| **word == old && (is_everywhere || start(word) == start(old))) {
        changed.replace_range(start(word)..start(word) + word.len(), new);
    }
    Some(changed)
}
