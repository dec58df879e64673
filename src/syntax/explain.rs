//! Puts pest's account of a syntax error into the user's words.

use std::ops::Range;
use std::sync::Arc;

use pest::error::{Error, ErrorVariant, InputLocation};

use super::keywords::{CLAUSE_WORDS, ITEM_WORDS, MEMBER_WORDS, POLICY_WORDS, STATEMENT_WORDS};
use super::scan::{code_characters, is_word_character};
use super::{Rule, error::SyntaxError, limits::too_deep, pasted};
use crate::diagnostic::{Diagnostic, Source, closest, listed};

/// What people bring from other languages, and what to write instead.
const FOREIGN_SYNTAX: &[(&str, &str)] = &[
    ("&&", "write `and`"),
    ("||", "write `or`"),
    ("=>", "an arrow is `->`, and an arm of `match` or `choose` uses `:`"),
    ("//", "a comment starts with `#`, and whole-number division is `div`"),
    ("/*", "a comment starts with `#`"),
    ("**", "a power is written `^`"),
    ("!", "write `not`"),
    ("?", "write `if condition then this else that`"),
    ("'", "text goes in double quotes"),
    ("elif", "write `else if`"),
    ("while", "every loop has a bound: write `for i in 1..n { … }`"),
];

pub(super) fn explain(error: &Error<Rule>, source: &Arc<Source>, text: &str) -> SyntaxError {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
        return SyntaxError::new(too_deep(&source.span(offset..offset)), true);
    };
    let context = ErrorContext {
        source,
        text,
        previous: token_before(text, offset),
        found: token_at(text, offset),
        wanted: positives,
    };
    let diagnostic =
        context.pasted_character().or_else(|| context.unfinished_line()).or_else(|| context.misspelt_statement());
    SyntaxError::new(diagnostic.unwrap_or_else(|| context.unexpected()), false)
}

/// The tokens around an error, and what the grammar would have accepted there.
struct ErrorContext<'a> {
    source: &'a Arc<Source>,
    text: &'a str,
    previous: Range<usize>,
    found: Range<usize>,
    wanted: &'a [Rule],
}

impl ErrorContext<'_> {
    fn error(&self, at: &Range<usize>, message: String) -> Diagnostic {
        Diagnostic::error("syntax", message).at(&self.source.span(at.clone()))
    }

    fn wants(&self, rule: Rule) -> bool {
        self.wanted.contains(&rule)
    }

    /// The line of the last token that was understood, without its indentation.
    fn line(&self) -> &str {
        let start = self.text[..self.previous.start].rfind('\n').map_or(0, |newline| newline + 1);
        self.text[start..].lines().next().unwrap_or_default().trim_start()
    }

    fn word(&self, range: &Range<usize>) -> &str {
        &self.text[range.clone()]
    }

    /// A typographic minus serves only as a sign or in a subtraction, and a non-breaking space only between tokens.
    fn pasted_character(&self) -> Option<Diagnostic> {
        let is_number = |range| self.word(range).starts_with(|first: char| first.is_ascii_digit());
        let refusal = |offset| pasted::refusal(self.source, offset, "the language");
        let gap = &self.text[self.previous.end.min(self.found.start)..self.found.start];
        if is_number(&self.previous) && is_number(&self.found) && gap.parse().is_ok_and(pasted::is_odd) {
            return Some(refusal(self.previous.end).help("a number has no space in it: write thousands as `5_000`"));
        }
        let rest = &self.text[self.found.start..];
        let (at, character) = rest.char_indices().find(|(_, next)| !next.is_ascii_alphanumeric())?;
        let is_at_fault = if is_number(&self.found) {
            matches!(character, '−' | '·')
        } else {
            at == 0 && pasted::is_odd(character)
        };
        let follows_minus = self.word(&self.previous) == "−" && rest.starts_with(['=', '>']);
        let offset = is_at_fault.then_some(self.found.start + at).or(follows_minus.then_some(self.previous.start));
        offset.map(refusal)
    }

    /// Line breaks are plain space, so a line that stops short takes the next line's keyword for a name.
    fn unfinished_line(&self) -> Option<Diagnostic> {
        let keyword = self.word(&self.previous);
        let before = token_before(self.text, self.previous.start);
        let (dangling, new_line) = (self.word(&before), self.text[before.end..self.previous.start].contains('\n'));
        let is_keyword =
            [MEMBER_WORDS, POLICY_WORDS, CLAUSE_WORDS, ITEM_WORDS, STATEMENT_WORDS].concat().contains(&keyword);
        let dangles = dangling.ends_with([',', '=', '+', '-', '*', '/', '<', '>'])
            || ["when", "and", "or", "start", "discount", "optimum"].contains(&dangling);
        (is_keyword && new_line && dangles).then(|| {
            let error = self.error(&before, format!("nothing follows this `{dangling}`"));
            let error =
                error.label(&self.source.span(self.previous.clone()), format!("so `{keyword}` was read as a name"));
            if dangling == "," { error.help("a trailing comma is allowed only inside brackets") } else { error }
        })
    }

    /// Any word can start an assignment, so a wrong one shows only at the token after it.
    fn misspelt_statement(&self) -> Option<Diagnostic> {
        let word = self.word(&self.previous);
        let follows_targets = self.wants(Rule::comma) && self.wants(Rule::equals);
        if follows_targets && self.text[self.found.start..].starts_with("->") {
            return Some(
                self.error(&self.found, "an arrow leaves one state".to_owned()).help("write an arrow for each"),
            );
        }
        if !self.wants(Rule::add_equals) || word == "]" {
            return None;
        }
        let rest = &self.text[self.found.start..];
        if rest.starts_with("*=") || rest.starts_with("/=") {
            let (error, mark) = (self.error(&self.found, format!("there is no `{}`", &rest[..2])), &rest[..1]);
            return Some(error.help(format!("write `{word} = {word} {mark} …`")));
        }
        let error = self.error(&self.previous, format!("`{word}` does not start a statement"));
        if self.word(&self.found).starts_with("==") {
            return Some(
                self.error(&self.found, "`==` compares, and a statement must do something".to_owned())
                    .help("write `=` to assign"),
            );
        }
        Some(match (closest(word, STATEMENT_WORDS), FOREIGN_SYNTAX.iter().find(|(foreign, _)| *foreign == word)) {
            (_, Some((_, advice))) => error.help(advice),
            _ if word == "var" || word == "const" => {
                error.help("declare a local with `let`, or move this out of the block")
            }
            _ if word == "act" => error.help("`act` belongs in the policy itself, outside this block"),
            _ if MEMBER_WORDS.contains(&word) && (word != "rewards" || is_visibility(self.word(&self.found))) => {
                error.help(format!("`{word}` belongs in the task itself, outside this block"))
            }
            (Some(keyword), _) => error.help(format!("did you mean `{keyword}`?")),
            _ => error.help(format!(
                "assign with `{word} = …`, draw an arrow with `{word} -> …`, or call a `proc` with `{word}(…)`"
            )),
        })
    }

    fn unexpected(&self) -> Diagnostic {
        let word = self.word(&self.found);
        let (wanted, keywords) = self.expectation();
        let (previous, rest) = (self.word(&self.previous), &self.text[self.found.start..]);
        let error = match word {
            "" => self.error(&self.previous, format!("expected {wanted} after this, but the text ends")),
            _ => self.error(&self.found, format!("expected {wanted}, but found `{word}`")),
        };
        let joined = &self.text[if self.previous.end == self.found.start && !is_word(previous) {
            self.previous.start
        } else {
            self.found.start
        }..];
        if let Some((_, advice)) =
            FOREIGN_SYNTAX.iter().find(|(foreign, _)| [joined, rest].iter().any(|text| text.starts_with(foreign)))
        {
            error.help(advice)
        } else if word == "=" && self.wants(Rule::operator) {
            error.help("write `==` to compare")
        } else if matches!(word, "," | "(")
            && self.wants(Rule::statement)
            && self.line().contains(',')
            && self.line().contains(" = ")
        {
            error.help("to assign several variables at once, write `x, y = (1, 2)`")
        } else if word == "then" && self.wants(Rule::block) {
            error.help("a statement reads `if condition { … }`; `then` is for an `if` that gives a value")
        } else if self.wants(Rule::kw_else) && keywords == ["else"] {
            error.help("an `if` that gives a value needs an `else`, and `require` needs `else \"message\"`")
        } else if previous == "->" || word == "(" && self.word(&token_before(self.text, self.previous.start)) == "->" {
            error
                .help("an arrow leads to a state or a `choose { 0.5: b, else: c }`, and may stand inside an `if … { }`")
        } else if self.wants(Rule::kw_hidden) && closest(word, ["hidden", "visible"]).is_none() {
            error.help("`rewards` says whether a policy may depend on them; to pay one, write `reward amount`")
        } else if previous == "rewards" && is_visibility(word) {
            error.help("`drop rewards` removes what a task pays; to replace the rule, write it without `drop`")
        } else if word == "overt" && self.line().starts_with("horizon") {
            error.help("a horizon counts every step; only a `limit` can leave perceptual steps out")
        } else if previous == "exploration" && self.wants(Rule::kw_episodes)
            || previous == "control" && word == "variates"
        {
            error.help(format!("give it a clause of its own: `evaluate with {previous} …`"))
        } else if word == "cost" && self.line().starts_with("sensor") {
            error.help("the cost comes before the `=`: `sensor s cost 1 = …`")
        } else if self.line().starts_with("reward") && self.line().contains(" if ") && !self.line().contains(" then ") {
            error.help("write `reward amount when condition`")
        } else if is_word(word) && is_word(previous) && self.line().starts_with("states") {
            error.help("put commas between the names")
        } else if word == "=" && wanted == "`:`" && (self.line().contains("var ") || self.line().contains("attention "))
        {
            error.help("a variable needs a type, such as `: bool`, `: 0..9`, `: {left, right}` or `: real`")
        } else if self.wants(Rule::name) && ["if", "else", "not", "true", "false"].contains(&word) {
            error.help(format!("`{word}` is reserved, so choose another name"))
        } else if self.wants(Rule::item) && MEMBER_WORDS.contains(&word) {
            error.help(format!("`{word}` belongs inside a task: `task Name {{ … }}`"))
        } else {
            error.suggest(word, keywords)
        }
    }

    /// What could stand here, leaving out what would merely prolong the thing before.
    fn expectation(&self) -> (String, Vec<String>) {
        let openings = [
            (Rule::statement, "a statement", STATEMENT_WORDS),
            (Rule::member, "a part of the task, such as `var`, `action` or `sensor`", MEMBER_WORDS),
            (Rule::policy_part, "a part of the policy, such as `var`, `observe` or `act`", POLICY_WORDS),
            (Rule::clause, "a part of the experiment, such as `agents`, `train` or `expect`", CLAUSE_WORDS),
            (Rule::item, "`task`, `policy`, `agent`, `experiment`, `const`, `fn` or `use`", ITEM_WORDS),
            (Rule::file, "`task`, `policy`, `agent`, `experiment`, `const`, `fn` or `use`", ITEM_WORDS),
        ];
        let names = self.wanted.iter().map(|rule| format!("{rule:?}"));
        let mut keywords: Vec<String> = names.filter_map(|name| name.strip_prefix("kw_").map(str::to_owned)).collect();
        if let Some((_, phrase, words)) = openings.iter().find(|(rule, ..)| self.wants(*rule)) {
            keywords.extend(words.iter().map(|word| (*word).to_owned()));
            return ((*phrase).to_owned(), keywords);
        }
        let mut phrases: Vec<String> = keywords
            .iter()
            .filter(|word| !["for", "if", "not"].contains(&word.as_str()))
            .map(|word| format!("`{word}`"))
            .collect();
        for phrase in self.wanted.iter().filter_map(|rule| phrase(*rule)) {
            if !phrases.iter().any(|known| known == phrase) {
                phrases.push(phrase.to_owned());
            }
        }
        if phrases.iter().any(|phrase| phrase == "a value") {
            return ("a value".to_owned(), keywords);
        }
        (if phrases.is_empty() { "something else".to_owned() } else { listed(phrases, "or") }, keywords)
    }
}

fn phrase(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::expression
        | Rule::operand
        | Rule::argument
        | Rule::number
        | Rule::arm
        | Rule::fork_arm
        | Rule::column => "a value",
        Rule::evaluate_last => "a number of episodes",
        Rule::name
        | Rule::names
        | Rule::pattern
        | Rule::binder
        | Rule::parameter
        | Rule::reference
        | Rule::destination
        | Rule::lone_reference => "a name",
        Rule::rule_name => "the name of a lint rule",
        Rule::text => "text in quotes",
        Rule::block | Rule::open_brace => "`{`",
        Rule::close_brace => "`}`",
        Rule::inputs => "`(`",
        Rule::close_paren => "`)`",
        Rule::close_bracket => "`]`",
        Rule::annotation | Rule::colon => "`:`",
        Rule::comma => "`,`",
        Rule::end_of_let => "`;`",
        Rule::dot => "`.`",
        Rule::equals => "`=`",
        Rule::EOI => "nothing more",
        _ => return None,
    })
}

fn is_visibility(word: &str) -> bool {
    matches!(word, "hidden" | "visible")
}

fn is_word(token: &str) -> bool {
    token.starts_with(is_word_character)
}

fn token_at(text: &str, offset: usize) -> Range<usize> {
    let rest = &text[offset..];
    let length = match rest.chars().next() {
        None => 0,
        Some(_) if is_word(rest) => rest.len() - rest.trim_start_matches(is_word_character).len(),
        Some(_) if ["==", "->", "&&", "||", ".."].iter().any(|mark| rest.starts_with(mark)) => 2,
        Some(character) => character.len_utf8(),
    };
    offset..offset + length
}

fn token_before(text: &str, offset: usize) -> Range<usize> {
    let last = code_characters(&text[..offset]).filter(|(_, character)| !character.is_whitespace()).last();
    let Some((at, character)) = last else { return 0..0 };
    let start = if is_word_character(character) { text[..at].trim_end_matches(is_word_character).len() } else { at };
    start..at + character.len_utf8()
}
