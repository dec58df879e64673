//! Recurrent-Q acting and learning on a T-maze, beside the same networks wholly inside one JAX jit.
//!
//! `cargo bench --bench recurrent_q -- [PYTHON]`, where `PYTHON` has jax and optax.

mod support;

use std::error::Error;
use std::process::Command;

use support::seconds;

/// The peer's maze and settings: 20 inputs, at most 24 steps, and one update from each episode.
const TASK: &str = "
task TMaze {
  discount 0.95
  limit 24 steps
  var prize: 0..1 = uniform(0..1)
  var x: 0..11 = 0
  var done: bool = false
  terminal when done
  action turn(arm in 0..1) { if x == 11 { reward if arm == prize then 4 else -0.1; done = true } }
  action walk(way in {1, -1}) { x = max(0, min(11, x + way)) }
  sensor seen: 0..15 = if x == 0 then prize else if x == 11 then 3 else 2
}
agent Once = recurrent_q(replays = 1, capacity = 1, lambda = 0, learning_rate = 0.003, explore = epsilon(0.1))
experiment Timed { seeds 10; train 200_000 steps; evaluate at 200_000 steps; evaluate 100 episodes }
";
const STEPS: f64 = 2e6;
const ROUNDS: usize = 5;

fn peers_rate(report: &str, cell: &str, seeds: usize) -> Option<f64> {
    report.lines().find_map(|line| line.strip_prefix(&format!("{cell} {seeds} ")))?.parse().ok()
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut report = String::new();
    if let Some(python) = std::env::args_os().skip(1).find(|argument| argument != "--bench") {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/recurrent_q_jax.py");
        let output = Command::new("taskset").args(["--cpu-list", "0"]).arg(python).arg(script).output()?;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        report = String::from_utf8(output.stdout)?;
    }
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("timed.task");
    std::fs::write(&file, TASK)?;
    for (cell, units) in [("elman", 16), ("gru", 32)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hidden-state"));
        command.arg("run").arg(&file).args([
            "--experiment",
            "Timed",
            "--jobs",
            "1",
            "--agent",
            &format!("Once(cell = {cell}, hidden = {units})"),
        ]);
        let ours = STEPS / (0..ROUNDS).map(|_| seconds(&mut command)).fold(f64::INFINITY, f64::min);
        println!("{cell}-{units}: {ours:.0} steps a second");
        for (peer, seeds) in [("JAX", 1), ("JAX with 32 seeds at once", 32)] {
            if let Some(theirs) = peers_rate(&report, cell, seeds) {
                println!("  {:.1} times {peer} ({theirs:.0})", ours / theirs);
            }
        }
    }
    Ok(())
}
