//! `hidden-state explain`.

use super::{Status, terminal};
use crate::agents::{ALGORITHMS, Algorithm};
use crate::diagnostic::Diagnostic;
use crate::export::table;
use crate::lint::{RULES, Rule};

const WIDTH: usize = 100;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Such as `trap-state` or `nsm`
    #[arg(value_name = "RULE_OR_ALGORITHM")]
    name: Option<String>,
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let Some(name) = &arguments.name else { return terminal::print(&overview()) };
    let rule = RULES.iter().find(|rule| rule.name == name).map(|rule| about_rule(rule));
    let algorithm =
        ALGORITHMS.iter().find(|algorithm| algorithm.name == *name).map(|algorithm| about_algorithm(algorithm));
    terminal::print(&rule.or(algorithm).ok_or_else(|| {
        let names = RULES.iter().map(|rule| rule.name).chain(ALGORITHMS.iter().map(|algorithm| &*algorithm.name));
        let error = Diagnostic::error("unknown-name", format!("there is no lint rule or algorithm `{name}`"));
        error.suggest(name, names).help("`hidden-state explain` lists them all")
    })?)
}

fn overview() -> String {
    let rules: Vec<_> = RULES
        .iter()
        .map(|rule| vec![rule.name.to_owned(), rule.severity.to_string(), rule.summary.to_owned()])
        .collect();
    let algorithms: Vec<_> =
        ALGORITHMS.iter().map(|algorithm| vec![algorithm.name.to_string(), algorithm.summary.to_owned()]).collect();
    let unheaded: [&str; 0] = [];
    format!("Lint rules\n{}\nAlgorithms\n{}", table(&unheaded, &rules), table(&unheaded, &algorithms))
}

fn about_rule(Rule { name, severity, summary, explanation, example, .. }: &Rule) -> String {
    let example: String = example.lines().map(|line| format!("    {line}\n")).collect();
    let allow = format!("To allow it, write `allow {name}` in the task or the file, or pass `--allow {name}`.");
    format!(
        "{name} ({severity}): {summary}\n\n{}\n\nExample:\n\n{example}\n{}\n",
        filled(explanation, ""),
        filled(&allow, "")
    )
}

fn about_algorithm(Algorithm { name, summary, explanation, hyperparameters, .. }: &Algorithm) -> String {
    let hyperparameters = hyperparameters.iter().map(|hyperparameter| {
        format!(
            "  {} (default: {})\n{}\n",
            hyperparameter.name,
            hyperparameter.default(),
            filled(hyperparameter.meaning, "      ")
        )
    });
    let settings = Some(hyperparameters.collect::<String>())
        .filter(|settings| !settings.is_empty())
        .unwrap_or("  none\n".to_owned());
    format!("{name}: {summary}\n\n{}\n\nSettings:\n{settings}", filled(explanation, ""))
}

fn filled(text: &str, indent: &str) -> String {
    textwrap::fill(
        text,
        textwrap::Options::new(WIDTH)
            .initial_indent(indent)
            .subsequent_indent(indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}
