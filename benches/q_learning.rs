//! Q-learning on the cheese maze through the ordinary command, beside a C loop written for that one maze.
//!
//! Run it with `cargo bench --bench q_learning`. It needs a C compiler.

mod support;

use std::path::Path;
use std::process::Command;

use support::seconds;

const STEPS: f64 = 1e8;
const ROUNDS: usize = 5;

/// The peer's own settings.
const TASK: &str = r#"
use "cheese.task"
task Limited extends Cheese(discount = 0.95) { limit 200 steps }
"#;

fn main() -> std::io::Result<()> {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir()?);
    let (peer, task) = (folder.path().join("q_limit"), folder.path().join("limited.task"));
    std::fs::copy(root.join("tasks/cheese.task"), folder.path().join("cheese.task"))?;
    std::fs::write(&task, TASK)?;
    seconds(
        Command::new("cc").args(["-O3", "-march=native", "-o"]).arg(&peer).arg(root.join("benches/peers/q_limit.c")),
    );

    // The rounds alternate, and each side keeps its best, so that a busy spell does not favour either.
    let (mut theirs, mut ours, steps) = (f64::INFINITY, f64::INFINITY, STEPS.to_string());
    for _ in 0..ROUNDS {
        theirs = theirs.min(seconds(Command::new(&peer).args(["1", &steps])));
        let flags = ["--agent", "q_learning", "--seeds", "1", "--jobs", "1", "--steps", &steps];
        ours = ours.min(seconds(Command::new(env!("CARGO_BIN_EXE_hidden-state")).arg("run").arg(&task).args(flags)));
    }
    println!("q_limit.c     {:6.1} million steps a second", STEPS / theirs / 1e6);
    println!("hidden-state  {:6.1} million steps a second, {:.0}% of that", STEPS / ours / 1e6, 100.0 * theirs / ours);
    Ok(())
}
