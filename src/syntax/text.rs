//! The value of quoted text.

use crate::diagnostic::{Diagnostic, Span};

/// Reads `"…"`, where `\"`, `\\` and `\n` are escapes.
pub(super) fn unescape(span: &Span) -> Result<String, Diagnostic> {
    let quoted = span.text();
    let mut characters = quoted[1..quoted.len() - 1].chars();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        let escaped = if character == '\\' { characters.next() } else { None };
        text.push(match escaped {
            None => character,
            Some('n') => '\n',
            Some(plain @ ('\\' | '"')) => plain,
            Some(other) => {
                let error = Diagnostic::error("syntax", format!("`\\{other}` is not an escape")).at(span);
                return Err(error.help("write `\\\\` for a backslash; in a path, write `/`"));
            }
        });
    }
    Ok(text)
}

/// Reads `"""…"""`, without trailing spaces, common indentation, or blank first and last lines.
/// A non-breaking space is the plain one that it looks like.
pub(super) fn dedent(quoted: &str) -> String {
    let lines: Vec<String> = quoted[3..quoted.len() - 3].lines().map(|line| untabbed(line.trim_end())).collect();
    let indentation = |line: &String| line.len() - line.trim_start_matches(' ').len();
    let common = lines.iter().filter(|line| !line.is_empty()).map(indentation).min().unwrap_or(0);
    let lines: Vec<&str> = lines.iter().map(|line| line.get(common..).unwrap_or_default()).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

/// Indentation as plain spaces, with a tab reaching the next multiple of four.
fn untabbed(line: &str) -> String {
    let body = line.trim_start();
    let indentation = line[..line.len() - body.len()].chars();
    let width = indentation.fold(0, |width, space| if space == '\t' { width / 4 * 4 + 4 } else { width + 1 });
    " ".repeat(width) + &body.replace(['\u{a0}', '\u{202f}'], " ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_text_loses_only_common_indentation() {
        assert_eq!(super::dedent("\"\"\"\n    #.# \n\n\t .\n  \"\"\""), "#.#\n\n .");
    }
}
