//! The word at the cursor and the marks around it. These are read from the characters, so a broken line has them too.

use std::ops::Range;

use crate::interface::Word;
use crate::syntax::{code_characters, composed, is_word_character};

pub(super) struct Spot<'a> {
    text: &'a str,
    pub range: Range<usize>,
    /// Each bracket that is open there, outermost first, with its offset.
    brackets: Vec<(usize, char)>,
    /// The last character of code before the word.
    previous: Option<char>,
}

impl<'a> Spot<'a> {
    /// `None` away from any word, and in comments and quoted text.
    pub fn at(text: &'a str, offset: usize) -> Option<Self> {
        // The name of a lint rule has hyphens.
        let is_rule = line_before(text, offset).trim_start().starts_with("allow ");
        let is_part = |character| is_word_character(character) || is_rule && character == '-';
        let range = text[..offset].trim_end_matches(is_part).len()
            ..text.len() - text[offset..].trim_start_matches(is_part).len();
        let (mut brackets, mut previous) = (Vec::new(), None);
        for (at, character) in code_characters(text).take_while(|(at, _)| *at <= range.start) {
            match character {
                _ if at == range.start => {
                    return (!range.is_empty()).then_some(Self { text, range, brackets, previous });
                }
                '(' | '[' | '{' => brackets.push((at, character)),
                // A brace also closes what was left open inside it.
                '}' => while brackets.pop().is_some_and(|(_, opener)| opener != '{') {},
                ')' | ']' => _ = brackets.pop_if(|(_, opener)| *opener != '{'),
                _ => {}
            }
            previous = Some(character).filter(|character| !character.is_whitespace()).or(previous);
        }
        None
    }

    pub fn word(&self) -> Word {
        composed(&self.text[self.range.clone()])
    }

    /// The words before it on its line.
    pub fn line(&self) -> Vec<&'a str> {
        let words = line_before(self.text, self.range.start).split(|character| !is_word_character(character));
        words.filter(|word| !word.is_empty()).collect()
    }

    pub fn follows(&self, mark: char) -> bool {
        self.previous == Some(mark)
    }

    pub fn is_called(&self) -> bool {
        self.rest().starts_with('(')
    }

    /// Whether it is the `k` of `nsm(k = 4)`, if it is in a call.
    pub fn names_argument(&self) -> bool {
        self.starts_argument() && self.rest().starts_with('=') && !self.rest().starts_with("==")
    }

    pub fn starts_argument(&self) -> bool {
        self.follows('(') || self.follows(',')
    }

    /// What is called with the nearest brackets around it.
    pub fn callee(&self) -> Option<&'a str> {
        self.word_before(self.brackets.last()?)
    }

    /// The same for every call that it is in.
    pub fn callees(&self) -> impl Iterator<Item = &'a str> {
        self.brackets.iter().filter_map(|bracket| self.word_before(bracket))
    }

    pub fn braces(&self) -> usize {
        self.brackets.iter().filter(|(_, opener)| *opener == '{').count()
    }

    fn word_before(&self, &(offset, opener): &(usize, char)) -> Option<&'a str> {
        let before = self.text[..offset].trim_end();
        (opener == '(').then(|| &before[before.trim_end_matches(is_word_character).len()..])
    }

    fn rest(&self) -> &'a str {
        self.text[self.range.end..].trim_start()
    }
}

fn line_before(text: &str, offset: usize) -> &str {
    text[..offset].rsplit(['\n', ';']).next().unwrap_or_default()
}
