//! Says what is wrong with the parts of a `.POMDP` file that are not statements.

use std::sync::Arc;

use super::{Declaration, HEADINGS, Rule, is_keyword, place, words};
use crate::diagnostic::{Diagnostic, Source, closest};
use crate::syntax::pasted;

const TABLES: [&str; 3] = ["T", "O", "R"];
const SHORTHANDS: [&str; 3] = ["uniform", "identity", "reset"];

/// Headings that other programs add to the format, and how to say the same in it.
const EXTENSIONS: [(&str, &str); 5] = [
    ("costs", "take each action's cost off its rewards, in the `R:` statements"),
    ("init_state", "name the first state with `start include:`"),
    ("OO", "an observation may depend on the action and the state arrived in, but not on the state left"),
    ("agents", "this looks like a Dec-POMDP; only models with one agent can be read"),
    ("horizon", "the format has no horizon: give it to `solve` with `--horizon`"),
];

/// `previous` is the kind of the token before.
pub(super) fn in_heading(source: &Arc<Source>, heading: &str, previous: Rule) -> Option<Diagnostic> {
    if words(heading).next().is_some_and(|first| HEADINGS.contains(&first)) {
        return None;
    }
    if previous == Rule::address && !opens_line(source, heading) {
        return Some(colon_wanted(source, heading, "before"));
    }
    let error = Diagnostic::error("syntax", format!("`{}:` is no part of the .POMDP format", shortened(heading)))
        .label(&place(source, heading), "unknown statement");
    Some(match EXTENSIONS.iter().find(|(extension, _)| *extension == heading) {
        Some((_, advice)) => error.help(advice),
        None => error.offer(&shortened(heading), HEADINGS.iter().chain(&TABLES)),
    })
}

pub(super) fn in_body(source: &Arc<Source>, declaration: &Declaration<'_>) -> Option<Diagnostic> {
    let declares_names = matches!(declaration.heading, "states" | "actions" | "observations");
    words(declaration.body).filter(|word| is_keyword(word)).find_map(|word| {
        if opens_statement(word) && opens_line(source, word) {
            return Some(colon_wanted(source, word, "after"));
        }
        declares_names.then(|| {
            let message = format!("`{word}` is a keyword, so it cannot name one of the {}", declaration.heading);
            Diagnostic::error("syntax", message)
                .at(&place(source, word))
                .help(format!("rename it throughout the file, say to `{word}_`"))
        })
    })
}

pub(super) fn in_stray(source: &Arc<Source>, stray: &str, previous: Rule) -> Diagnostic {
    let error = |word: &str, message: String| Diagnostic::error("syntax", message).at(&place(source, word));
    let first_line = stray.split(['\n', '#']).next().unwrap_or_default();
    if let Some(offset) = first_line.find(pasted::is_odd) {
        return pasted::refusal(source, place(source, stray).start() + offset, "the .POMDP format");
    }
    let after_colon = stray.starts_with(':');
    let has_word = !after_colon || previous == Rule::address && !stray[1..].trim_start().starts_with(':');
    let Some(word) = words(stray).next().filter(|_| has_word) else {
        return match previous {
            Rule::address => error(&stray[..1], "expected a name, an index or `*` after this colon".into()),
            _ => error(&stray[..1], "this colon belongs to no statement".into())
                .help("colons go between the fields of a statement, as in `T: action : state : next 0.5`"),
        };
    };
    let shown = shortened(word);
    let is_numeric = word.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first));
    let is_word = word.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    if opens_statement(word) && !after_colon {
        let rest = &source.text()[place(source, word).range().end..];
        if !rest.trim_start().starts_with(':') {
            return colon_wanted(source, word, "after");
        }
        return error(word, format!("`{word}:` must be followed by an action: a name, an index or `*`"));
    }
    if previous == Rule::file {
        return error(word, format!("expected a statement such as `discount: 0.95`, found `{shown}`"))
            .help("a comment starts with `#`");
    }
    if let Some(advice) = advice_on_marks(word, is_numeric) {
        return error(word, format!("`{shown}` is neither a name nor a number")).help(advice);
    }
    if is_numeric && word.parse::<f64>().is_err() {
        return error(word, format!("`{shown}` is neither a name nor a number"))
            .help("numbers look like `5`, `0.25` or `1e-3`, and a name starts with a letter");
    }
    if !is_word {
        return error(word, format!("`{shown}` is neither a name nor a number"))
            .help("a name has only letters, digits, `_` and `-`");
    }
    match (previous, closest(word, SHORTHANDS)) {
        (Rule::address, Some(meant)) => {
            error(word, format!("expected numbers, found `{shown}`")).help(format!("did you mean `{meant}`?"))
        }
        (Rule::address, None) if is_keyword(word) && after_colon => {
            error(word, format!("`{shown}` is a keyword, so it cannot be a field"))
        }
        (Rule::address, None) => error(word, format!("expected a colon or a number, found `{shown}`")),
        (Rule::numbers, _) => error(word, format!("expected a number or a new statement, found `{shown}`")),
        _ => error(word, format!("expected a new statement, found `{shown}`")),
    }
}

fn advice_on_marks(word: &str, is_numeric: bool) -> Option<&'static str> {
    Some(match word.chars().find(|mark| ",/%;=[]{}()\"'".contains(*mark))? {
        ',' if is_numeric => "write decimals with a point, and put only spaces between numbers",
        ',' | ';' => "put only spaces or line breaks between the parts of a file",
        '/' | '%' if is_numeric => "write it as a decimal, such as `0.25`",
        '/' | '%' => "a comment starts with `#`",
        '=' => "a heading is followed by a colon, as in `discount: 0.95`",
        _ => "the format has no brackets or quotation marks",
    })
}

fn colon_wanted(source: &Arc<Source>, word: &str, side: &str) -> Diagnostic {
    Diagnostic::error("syntax", format!("expected a colon {side} `{}`", shortened(word))).at(&place(source, word))
}

fn opens_statement(word: &str) -> bool {
    HEADINGS.contains(&word) || TABLES.contains(&word)
}

pub(super) fn opens_line(source: &Arc<Source>, word: &str) -> bool {
    let before = source.text()[..place(source, word).start()].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

/// A file of another kind may be one endless word.
pub(crate) fn shortened(word: &str) -> String {
    word.char_indices().nth(40).map_or_else(|| word.to_owned(), |(end, _)| format!("{}…", &word[..end]))
}
