//! How the G-algorithm's cost grows with the number of input bits. Run it with `cargo bench --bench g_algorithm`.

mod support;

use std::process::Command;

use support::seconds;

const STEPS: f64 = 3e5;
const ROUNDS: usize = 3;

/// Almost no evaluation, so that the time is that of training.
const EXPERIMENT: &str = "experiment Timed { seeds 1; evaluate at 1 step; evaluate 1 episode }";

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("timed.task");
    std::fs::write(&file, format!("{}{EXPERIMENT}", include_str!("../tasks/align_and_shoot.task")))?;
    let time = |agent: &str, bits: u32| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hidden-state"));
        command.arg("run").arg(&file).args(["--experiment", "Timed", "--task", &format!("Shoot(bits = {bits})")]);
        command.args(["--agent", agent, "--jobs", "1", "--steps", &STEPS.to_string()]);
        (0..ROUNDS).map(|_| seconds(&mut command)).fold(f64::INFINITY, f64::min) / STEPS * 1e6
    };
    // A random agent shows how much of the time goes to drawing the bits.
    println!("bits  g_algorithm  growth  random   (microseconds a step)");
    let least = time("g_algorithm", 100);
    for bits in [100, 300, 1000] {
        let ours = if bits == 100 { least } else { time("g_algorithm", bits) };
        println!("{bits:4}  {ours:11.2}  {:6.1}  {:6.2}", ours / least, time("random", bits));
    }
    Ok(())
}
