//! The JSON that `--json` and `--out` give. docs/commands.md describes its keys, which only ever grow.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::FORMAT;
use crate::compile::Value;
use crate::diagnostic::Diagnostic;
use crate::interface::Scalar;

#[derive(Serialize)]
pub(super) struct Document<T> {
    pub format: u32,
    #[serde(flatten)]
    pub content: T,
}

pub(crate) fn document(content: impl Serialize) -> String {
    pretty(&Document { format: FORMAT, content })
}

pub(crate) fn pretty(content: &impl Serialize) -> String {
    serde_json::to_string_pretty(content).expect("every key is text") + "\n"
}

/// Reads what the tool stored, in a format up to `newest`. An error says why it cannot.
pub(crate) fn read<T: DeserializeOwned>(text: &str, newest: u32) -> Result<T, String> {
    #[derive(serde::Deserialize)]
    struct Stamp {
        format: u32,
    }
    let foreign = |error: serde_json::Error| format!("it is damaged, or another kind of file ({error})");
    match serde_json::from_str::<Stamp>(text).map_err(foreign)?.format {
        format if format > newest => Err(format!("it has format {format}, from a newer release")),
        _ => serde_json::from_str(text).map_err(foreign),
    }
}

pub(super) fn value(constant: &Value) -> Json {
    match constant {
        Value::Known(Scalar::Bool(truth)) => Json::from(*truth),
        Value::Known(Scalar::Int(integer)) => Json::from(*integer),
        Value::Known(Scalar::Real(real)) => Json::from(*real),
        Value::Known(Scalar::Symbol(word) | Scalar::Text(word)) => Json::from(&**word),
        Value::Group(_, items) => items.iter().map(value).collect(),
        other => Json::from(other.to_string()),
    }
}

#[derive(Serialize)]
struct DiagnosticEntry<'a> {
    code: &'a str,
    severity: String,
    message: &'a str,
    file: &'a str,
    line: usize,
    column: usize,
    help: Vec<&'a str>,
}

/// Each diagnostic comes with the file that was being checked, which stands in if it has no place of its own.
pub(crate) fn diagnostics(diagnostics: &[(String, Diagnostic)]) -> String {
    let entries = diagnostics.iter().map(|(checked, diagnostic)| {
        let (line, column) = diagnostic.span().map_or((1, 1), |span| span.line_and_column());
        let file = diagnostic.span().map_or(&**checked, |span| span.source().name());
        let Diagnostic { code, severity, message, help, .. } = diagnostic;
        DiagnosticEntry {
            code,
            severity: severity.to_string(),
            message,
            file,
            line,
            column,
            help: help.lines().collect(),
        }
    });
    document(serde_json::json!({ "diagnostics": entries.collect::<Vec<_>>() }))
}
