//! Planning benchmarks sampled through the ordinary command, beside DESPOT's hand-written C++ steps.
//!
//! `cargo bench --bench despot_steps -- [FOLDER]`. The folder holds `peers/despot_steps.cpp` as three programs, named
//! `rock_sample`, `laser_tag` and `pocman`.

mod support;

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

use support::seconds;

const ROUNDS: usize = 3;

/// Each with its file and the steps to take.
const TASKS: [(&str, &str, u32); 3] = [
    ("RockSample15x15", "rock_sample", 50_000_000),
    ("LaserTag", "laser_tag", 5_000_000),
    ("Pocman", "pocman", 5_000_000),
];

fn main() -> Result<(), Box<dyn Error>> {
    let peers = std::env::args_os().skip(1).find(|argument| argument != "--bench").map(PathBuf::from);
    for (task, file, steps) in TASKS {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hidden-state"));
        command.args(["run", &format!("{}/tasks/benchmarks/{file}.task", env!("CARGO_MANIFEST_DIR")), "--task", task]);
        command.args(["--agent", "random", "--seeds", "1", "--jobs", "1", "--max-states", "1"]);
        command.args(["--steps", &steps.to_string()]);

        let (mut theirs, mut ours) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..ROUNDS {
            if let Some(peers) = &peers {
                let output = Command::new(peers.join(file)).arg(steps.to_string()).output()?;
                theirs = theirs.min(String::from_utf8(output.stdout)?.lines().last().unwrap_or_default().parse()?);
            }
            ours = ours.min(seconds(&mut command));
        }
        let nanoseconds = |seconds: f64| 1e9 * seconds / f64::from(steps);
        print!("{task:16} hidden-state {:6.1} ns a step", nanoseconds(ours));
        if peers.is_some() {
            print!(", DESPOT {:6.1} ns: ours takes {:.2} times as long", nanoseconds(theirs), ours / theirs);
        }
        println!();
    }
    Ok(())
}
