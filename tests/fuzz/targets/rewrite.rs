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

pub fn change(text: &str, below: &mut dyn FnMut(usize) -> usize) -> Option<String> {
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
