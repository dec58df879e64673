//! Recurrent-Q acting and learning on a T-maze, beside the same networks wholly inside one JAX jit.
//!
//! `cargo bench --bench recurrent_q -- [PYTHON SCRIPT]`. Without `SCRIPT`, the JAX program, ours runs alone.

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

/// The peer's steps for each second of processor time, from its line with this name.
fn peers_rate(report: &str, name: &str) -> Option<f64> {
    let line = report.lines().find(|line| line.contains(&format!(" {name} compile=")))?;
    line.split_whitespace().find_map(|word| word.strip_prefix("cpu="))?.replace(',', "").parse().ok()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).filter(|argument| argument != "--bench").collect();
    let mut report = String::new();
    if !arguments.is_empty() {
        let output = Command::new("taskset").args(["--cpu-list", "0"]).args(&arguments).output()?;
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
        for (peer, suffix) in [("JAX", ""), ("JAX with 32 seeds at once", " vmap32seeds")] {
            if let Some(theirs) = peers_rate(&report, &format!("{cell}{units} act+learn tmaze{suffix}")) {
                println!("  {:.1} times {peer} ({theirs:.0})", ours / theirs);
            }
        }
    }
    Ok(())
}
