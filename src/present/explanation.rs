//! What `explain` says of the lint rules and the algorithms.

use super::table;
use crate::agents::{ALGORITHMS, Algorithm, Paper};
use crate::lint::{RULES, Rule};

const WIDTH: usize = 100;

pub(crate) fn overview() -> String {
    let rules: Vec<_> = RULES
        .iter()
        .map(|rule| vec![rule.name.to_owned(), rule.severity.to_string(), rule.summary.to_owned()])
        .collect();
    let algorithms: Vec<_> =
        ALGORITHMS.iter().map(|algorithm| vec![algorithm.name.to_string(), algorithm.summary.to_owned()]).collect();
    let unheaded: [&str; 0] = [];
    format!("Lint rules\n{}\nAlgorithms\n{}", table(&unheaded, &rules), table(&unheaded, &algorithms))
}

pub(crate) fn about_rule(Rule { name, severity, summary, explanation, example, .. }: &Rule) -> String {
    let example: String = example.lines().map(|line| format!("    {line}\n")).collect();
    let allow = format!("To allow it, write `allow {name}` in the task or the file, or pass `--allow {name}`.");
    format!(
        "{name} ({severity}): {summary}\n\n{}\n\nExample:\n\n{example}\n{}\n",
        filled(explanation, ""),
        filled(&allow, "")
    )
}

pub(crate) fn about_algorithm(algorithm: &Algorithm) -> String {
    let Algorithm { name, summary, explanation, hyperparameters, .. } = algorithm;
    let settings = hyperparameters
        .iter()
        .map(|one| format!("  {} (default: {})\n{}\n", one.name, one.default(), filled(one.meaning, "      ")));
    let settings =
        Some(settings.collect::<String>()).filter(|settings| !settings.is_empty()).unwrap_or("  none\n".to_owned());
    let paper = algorithm.paper().map(about_paper).unwrap_or_default();
    format!("{name}: {summary}\n\n{}\n\nSettings:\n{settings}{paper}", filled(explanation, ""))
}

fn about_paper(Paper { sets, leaves_open }: &Paper) -> String {
    let sets = sets.iter().map(|(name, value, reason)| format!("  {name} = {value}\n{}\n", filled(reason, "      ")));
    let open = leaves_open.iter().map(|point| format!("  - {}\n", filled(point, "    ").trim_start()));
    format!("\n`paper = true` sets:\n{}\nThe text leaves open:\n{}", sets.collect::<String>(), open.collect::<String>())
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
