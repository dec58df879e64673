//! Lays out a diagram for the report.

use std::io::{self, Seek, Write};
use std::process::Command;

use layout::backends::svg::SVGWriter;
use layout::gv::{DotParser, GraphBuilder};

/// Past these counts of edges, each engine can take minutes.
const MOST_FOR_GRAPHVIZ: usize = 400;
const MOST_WITHOUT_GRAPHVIZ: usize = 60;

/// An error says why the diagram is left out.
pub(super) fn svg(dot: &str) -> Result<String, String> {
    let edges = dot.matches(" -> ").count();
    if edges > MOST_FOR_GRAPHVIZ {
        return Err(format!(
            "it has {edges} edges, and at most {MOST_FOR_GRAPHVIZ} are drawn; `hidden-state dot FILE | dot -Tsvg` draws any number"
        ));
    }
    match by_graphviz(dot) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(format!("Graphviz failed: {error}")),
        Err(_) => {
            let drawn = (1..=MOST_WITHOUT_GRAPHVIZ).contains(&edges).then(|| unaided(dot));
            drawn.flatten().ok_or("it needs Graphviz's `dot`, which is not installed".to_owned())
        }
        Ok(svg) => Ok(svg),
    }
}

fn by_graphviz(dot: &str) -> io::Result<String> {
    let mut input = tempfile::tempfile()?;
    input.write_all(dot.as_bytes())?;
    input.rewind()?;
    let output = Command::new("dot").arg("-Tsvg").stdin(input).output()?;
    match output.status.success() {
        true => String::from_utf8(output.stdout).map_err(io::Error::other),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim())),
    }
}

fn unaided(dot: &str) -> Option<String> {
    let (mut builder, mut svg) = (GraphBuilder::new(), SVGWriter::new());
    builder.visit_graph(&DotParser::new(dot).process().ok()?);
    builder.get().do_it(false, false, false, &mut svg);
    Some(svg.finalize())
}
