//! A real client drives the language server in `editors/tests/`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{command, read};

#[test]
fn the_textmate_grammar_has_the_keywords_of_the_parser() {
    let mut keywords = BTreeSet::new();
    for rule in read("grammar/task.pest").lines().filter(|line| line.starts_with("kw_")) {
        keywords.insert(rule.split('"').nth(1).unwrap().to_owned());
        keywords.insert(rule.split(' ').next().unwrap()["kw_".len()..].to_owned());
    }
    let grammar: Value = serde_json::from_str(&read("editors/vscode/syntaxes/task.tmLanguage.json")).unwrap();
    let patterns = grammar["patterns"].as_array().unwrap().iter().filter_map(|pattern| pattern["match"].as_str());
    // Keywords, and only they, are listed in a capturing group.
    let lists = patterns.filter_map(|pattern| pattern.split_once(r"\b(")?.1.split(')').next());
    let words = lists.filter(|list| !list.starts_with('?')).flat_map(|list| list.split('|'));
    assert_eq!(words.map(str::to_owned).collect::<BTreeSet<_>>(), keywords);
}

#[test]
fn completions_name_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = command(&["completions", shell]).ok().stdout;
        assert!(script.contains("analyze") && script.contains("observe-reward"), "{shell}");
    }
    command(&["completions", "cmd"]).fails(2, "bash");
}
