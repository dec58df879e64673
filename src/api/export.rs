//! Writes a finished result folder's figures and tables in the formats that papers take.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::files::Writing;
use super::host::Host;
use super::merge::gather;
use super::reply::{Reply, reply};
use crate::diagnostic::{Diagnostic, counted};
use crate::formats::folder::EXPORT;
use crate::present::figure::{self, Style};
use crate::present::{markup, raster, svg};

#[derive(Clone, Copy, PartialEq)]
pub enum ExportFormat {
    Pdf,
    Png,
    Svg,
    Latex,
    Markdown,
}

impl FromStr for ExportFormat {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.to_lowercase() {
            "pdf" => Ok(Self::Pdf),
            "png" => Ok(Self::Png),
            "svg" => Ok(Self::Svg),
            "latex" | "tex" => Ok(Self::Latex),
            "markdown" | "md" => Ok(Self::Markdown),
            _ => Err("expected `pdf`, `png`, `svg`, `latex` or `markdown`"),
        }
    }
}

pub struct ExportOptions {
    /// With none, all of them.
    pub formats: Vec<ExportFormat>,
    /// By default, a folder inside the results'.
    pub out: Option<PathBuf>,
    pub style: Style,
}

/// Gives the files that it wrote.
pub(crate) fn export(host: &Host<'_>, folder: &Path, options: &ExportOptions) -> Reply<Vec<PathBuf>> {
    reply(|remarks| {
        let (outcomes, ..) = gather(host, &[folder.to_owned()], None, remarks)?;
        let (out, mut written) = (options.out.clone().unwrap_or_else(|| folder.join(EXPORT)), Vec::new());
        let mut write = |format, name: String, contents: &dyn Fn() -> Result<Vec<u8>, String>| {
            if options.formats.is_empty() || options.formats.contains(&format) {
                let bytes =
                    contents().map_err(|cause| Diagnostic::error("io", format!("cannot draw {name}: {cause}")))?;
                host.files.create_folder(&out)?;
                host.files.write_with(&out.join(&name), Writing::Replace, &|output| output.write_all(&bytes))?;
                written.push(out.join(name));
            }
            Ok::<_, Diagnostic>(())
        };
        for (name, mut figure) in figure::all(&outcomes) {
            let left_out = figure.restyle(&options.style);
            if left_out > 0 {
                let message = format!("{name} leaves out {} that a log axis cannot show", counted(left_out, "point"));
                remarks.warn(vec![Diagnostic::warning("log-axis", message)]);
            }
            let svg = svg::draw(&figure);
            write(ExportFormat::Pdf, format!("{name}.pdf"), &|| raster::pdf(&svg))?;
            write(ExportFormat::Png, format!("{name}.png"), &|| raster::png(&svg))?;
            write(ExportFormat::Svg, format!("{name}.svg"), &|| Ok(svg.clone().into()))?;
        }
        write(ExportFormat::Latex, "tables.tex".to_owned(), &|| Ok(markup::latex(&outcomes).into()))?;
        write(ExportFormat::Markdown, "tables.md".to_owned(), &|| Ok(markup::markdown(&outcomes).into()))?;
        Ok(written)
    })
}
