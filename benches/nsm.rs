//! NSM's index beside the paper's scan, and as its memory grows. Run it with `cargo bench --bench nsm`.
//!
//! Times are CPU times of the whole command, and memory is its peak. Both come from GNU time (`apt install time`).

use std::path::Path;
use std::process::Command;

const ROUNDS: usize = 3;
const SMALL: u64 = 1000;
const LARGE: u64 = 1_000_000;

/// Almost no evaluation, so that the time is that of training.
const EXPERIMENT: &str = "experiment Timed { seeds 1; evaluate at 1 step; evaluate 1 episode }";

/// Each with the paper's settings.
const TASKS: [(&str, &str, &str); 2] = [
    ("Cheese", include_str!("../tasks/cheese.task"), "k = 4, learning_rate = 0.9"),
    ("Docking", include_str!("../tasks/docking.task"), "k = 8, learning_rate = 0.2, discount = 0.9"),
];

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    bytes: f64,
}

fn cost(file: &Path, task: &str, agent: &str, steps: u64) -> Cost {
    let mut command = Command::new("time");
    command.args(["--format", "%U %S %M", env!("CARGO_BIN_EXE_hidden-state"), "run"]).arg(file);
    command.args(["--experiment", "Timed", "--task", task, "--agent", agent, "--jobs", "1"]);
    let output = command.args(["--steps", &steps.to_string()]).output().expect("GNU time is installed");
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{report}");
    let numbers: Vec<f64> =
        report.lines().last().into_iter().flat_map(str::split_whitespace).flat_map(str::parse).collect();
    Cost { seconds: numbers[0] + numbers[1], bytes: numbers[2] * 1024.0 }
}

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("timed.task");
    println!("          microseconds a step with a full memory");
    println!("task      scan 1000  index 1000  index 10^6  scan/index  10^6/1000  bytes an instance");
    for (task, text, settings) in TASKS {
        std::fs::write(&file, format!("{text}{EXPERIMENT}"))?;
        // A run that stops at the index's first rebuilding is taken from one that goes on through whole cycles of it.
        let cases = [("scan", SMALL, LARGE / 2), ("index", SMALL, 2 * LARGE), ("index", LARGE, 2 * LARGE)];
        let mut best = [[Cost { seconds: f64::INFINITY, bytes: 0.0 }; 2]; 3];
        for _ in 0..ROUNDS {
            for ((search, capacity, more), best) in cases.iter().zip(&mut best) {
                let agent = format!("nsm({settings}, capacity = {capacity}, search = {search})");
                for (steps, best) in [2 * capacity, 2 * capacity + more].into_iter().zip(best) {
                    let Cost { seconds, bytes } = cost(&file, task, &agent, steps);
                    *best = Cost { seconds: seconds.min(best.seconds), bytes: bytes.max(best.bytes) };
                }
            }
        }
        let [scan, small, large] =
            [0, 1, 2].map(|case| (best[case][1].seconds - best[case][0].seconds) / cases[case].2 as f64 * 1e6);
        let bytes = (best[2][1].bytes - best[1][1].bytes) / (LARGE - SMALL) as f64;
        let (gain, growth) = (scan / small, large / small);
        println!("{task:8}  {scan:9.2}  {small:10.2}  {large:10.2}  {gain:10.1}  {growth:9.1}  {bytes:17.0}");
    }
    Ok(())
}
