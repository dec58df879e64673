//! A command that repeats some work, ready to paste into a shell or into Python.

use serde::Serialize;
use serde_json::Value as Json;

use super::LoadOptions;

#[derive(Serialize)]
pub(crate) struct Command {
    text: String,
    is_python: bool,
}

/// The value of a flag.
pub(crate) enum Argument {
    Switch(bool),
    Number(String),
    Text(String),
    /// The flag is given once for each.
    Each(Vec<String>),
}

impl Argument {
    const ABSENT: Self = Self::Switch(false);

    pub fn number(number: Option<impl ToString>) -> Self {
        number.map_or(Self::ABSENT, |number| Self::Number(number.to_string()))
    }

    pub fn text(text: Option<impl ToString>) -> Self {
        text.map_or(Self::ABSENT, |text| Self::Text(text.to_string()))
    }
}

impl Command {
    pub(super) fn in_shell(verb: &str, file: &str, arguments: &[(&str, Argument)]) -> Self {
        Self { text: format!("hidden-state {verb} {} {}", quoted(file), flags(arguments)), is_python: false }
    }

    /// The caller's own agents stand by their names, and an environment as `env`.
    pub(super) fn in_python(file: &str, reading: &LoadOptions, arguments: &[(&str, Argument)]) -> Self {
        let string = |text: &str| Json::from(text.trim()).to_string();
        let is_own = |agent: &String| reading.externals.iter().any(|own| own.is_python() && own.name == *agent);
        let keywords = arguments.iter().filter_map(|(flag, argument)| {
            let each =
                |items: &[String], item: &dyn Fn(&String) -> String| Vec::from_iter(items.iter().map(item)).join(", ");
            let (name, value) = match (*flag, argument) {
                (_, Argument::Switch(is_on)) => (*flag, is_on.then(|| "True".to_owned())?),
                (_, Argument::Number(number)) => (*flag, number.clone()),
                (_, Argument::Text(text)) => (*flag, string(text)),
                (_, Argument::Each(items)) if items.is_empty() => return None,
                ("agent", Argument::Each(agents)) => (
                    "agents",
                    format!("[{}]", each(agents, &|agent| if is_own(agent) { agent.clone() } else { string(agent) })),
                ),
                ("set", Argument::Each(constants)) => {
                    let pair = |constant: &String| Vec::from_iter(constant.splitn(2, '=').map(string)).join(": ");
                    ("constants", format!("{{{}}}", each(constants, &pair)))
                }
                (_, Argument::Each(items)) => (*flag, format!("[{}]", each(items, &|item| string(item)))),
            };
            Some(format!(", {}={value}", name.replace('-', "_")))
        });
        let values = reading.environment.iter().flat_map(|own| {
            [("random", own.random_value), ("memoryless", own.memoryless_value), ("optimal", own.optimal_value)]
        });
        let values = values.filter_map(|(name, value)| Some(format!(", {name}_value={}", value?)));
        let world = if reading.environment.is_some() { "env".to_owned() } else { string(file) };
        Self {
            text: format!("hidden_state.run({world}{})", String::from_iter(keywords.chain(values))),
            is_python: true,
        }
    }
}

pub(super) fn flags(arguments: &[(&str, Argument)]) -> String {
    let each = arguments.iter().flat_map(|(flag, argument)| {
        let valued = |value: &String| format!("--{flag} {}", quoted(value));
        match argument {
            Argument::Switch(is_on) => Vec::from_iter(is_on.then(|| format!("--{flag}"))),
            Argument::Number(value) | Argument::Text(value) => vec![valued(value)],
            Argument::Each(values) => values.iter().map(valued).collect(),
        }
    });
    Vec::from_iter(each).join(" ")
}

pub(crate) fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}
