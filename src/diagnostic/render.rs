//! Draws any miette diagnostic with ariadne.

use std::fmt;

use ariadne::{Color, Config, IndexType, Label, Report, ReportKind};
use miette::{Diagnostic, LabeledSpan, ReportHandler, Severity};

use super::source::line_and_column;

/// A longer line would flood the terminal, so only its position is given.
const LONGEST_LINE_SHOWN: usize = 400;
/// In bytes. To draw one line, ariadne lists them all, which can take thirty times the memory of the text.
const LARGEST_FILE_SHOWN: usize = 32_000_000;

#[derive(Clone, Copy)]
pub(crate) struct Renderer {
    pub colour: bool,
}

impl Renderer {
    pub fn render(self, diagnostic: &dyn Diagnostic) -> String {
        fmt::from_fn(|f| self.debug(diagnostic, f)).to_string()
    }

    fn snippet(
        self,
        name: &str,
        text: &str,
        mut labels: Vec<LabeledSpan>,
        kind: ReportKind<'_>,
        title: &str,
        help: &str,
    ) -> Result<String, fmt::Error> {
        let place = |label: &LabeledSpan| {
            // Only a label's first line is marked: a whole block would bury the message.
            let marked = &text[label.offset()..][..label.len()];
            (name, label.offset()..label.offset() + marked.find('\n').unwrap_or(marked.len()))
        };
        let primary = labels[0].clone();
        let config = Config::default().with_color(self.colour).with_index_type(IndexType::Byte);
        let mut report = Report::build(kind, place(&primary)).with_config(config).with_message(title);
        labels.sort_by_key(LabeledSpan::offset);
        for label in &labels {
            let colour = match kind {
                ReportKind::Custom(_, colour) if *label == primary => colour,
                _ => Color::Blue,
            };
            report
                .add_label(Label::new(place(label)).with_message(label.label().unwrap_or_default()).with_color(colour));
        }
        report.with_helps(help.lines());
        let mut drawn = Vec::new();
        report.finish().write((name, ariadne::Source::from(text)), &mut drawn).map_err(|_| fmt::Error)?;
        Ok(String::from_utf8_lossy(&drawn).into_owned())
    }
}

impl ReportHandler for Renderer {
    fn debug(&self, diagnostic: &dyn Diagnostic, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (severity, colour) = match diagnostic.severity().unwrap_or_default() {
            Severity::Error => ("error", Color::Red),
            Severity::Warning => ("warning", Color::Yellow),
            Severity::Advice => ("note", Color::Cyan),
        };
        let heading = match diagnostic.code() {
            Some(code) => format!("{severity}[{code}]"),
            None => severity.to_owned(),
        };
        let help = diagnostic.help().map(|help| help.to_string()).unwrap_or_default();
        let labels: Vec<_> = diagnostic.labels().into_iter().flatten().collect();
        let whole = diagnostic.source_code().and_then(|source| source.read_span(&(0, 0).into(), 0, usize::MAX).ok());
        let file = whole
            .as_ref()
            .map(|whole| (whole.name().unwrap_or_default(), str::from_utf8(whole.data()).unwrap_or_default()));

        match file {
            Some((name, text)) if !labels.is_empty() && labels.iter().all(|label| can_show(text, label)) => {
                // ariadne colours a custom heading even when told not to, so ours replaces it.
                let kind = ReportKind::Custom(&heading, colour);
                let drawn = self.snippet(name, text, labels, kind, &diagnostic.to_string(), &help)?;
                let mut lines = drawn.lines();
                if !self.colour {
                    lines.next();
                    writeln!(f, "{heading}: {diagnostic}")?;
                }
                lines.try_for_each(|line| writeln!(f, "{}", line.trim_end()))?;
            }
            _ => {
                writeln!(f, "{heading}: {diagnostic}")?;
                if let (Some((name, text)), Some(label)) = (file, labels.first()) {
                    let (line, column) = line_and_column(text, label.offset().min(text.len()));
                    writeln!(f, "  at {name}:{line}:{column}")?;
                }
                help.lines().try_for_each(|line| writeln!(f, "  Help: {line}"))?;
            }
        }
        diagnostic.related().into_iter().flatten().try_for_each(|related| self.debug(related, f))
    }
}

fn can_show(text: &str, label: &LabeledSpan) -> bool {
    let Some((before, after)) = text.split_at_checked(label.offset()) else { return false };
    let line = before.rsplit('\n').take(1).chain(after.split('\n').take(1));
    (1..=LARGEST_FILE_SHOWN).contains(&text.len()) && line.map(str::len).sum::<usize>() <= LONGEST_LINE_SHOWN
}
