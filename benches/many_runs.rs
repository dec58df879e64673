//! Memory and threads on an experiment of many short runs: `cargo bench --bench many_runs`. It needs GNU time.

mod support;

use std::error::Error;
use std::process::Command;

use support::seconds;

const ROUNDS: usize = 3;
const EXPERIMENT: &str = "experiment Short { agents Reactive; train 10_000 steps; evaluate every 1000 steps with 20 episodes; evaluate 200 episodes }";

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let (out, peak) = (folder.path().join("out"), folder.path().join("peak"));
    let task = folder.path().join("short.task");
    std::fs::write(&task, format!("{}{EXPERIMENT}", include_str!("../tasks/cheese.task")))?;
    let measure = |seeds: &str, jobs: &str, keeps: bool| -> Result<(f64, f64), Box<dyn Error>> {
        let mut command = Command::new("time");
        command.args(["--format", "%M", "--output"]).arg(&peak).arg(env!("CARGO_BIN_EXE_hidden-state"));
        command.arg("run").arg(&task).args(["--experiment", "Short", "--seeds", seeds, "--jobs", jobs]);
        if keeps {
            command.arg("--out").arg(&out);
        }
        _ = std::fs::remove_dir_all(&out);
        Ok((seconds(&mut command), std::fs::read_to_string(&peak)?.trim().parse::<f64>()? / 1024.0))
    };
    for keeps in [false, true] {
        let (mut one, mut two, mut many) = (f64::INFINITY, f64::INFINITY, 0.0);
        for _ in 0..ROUNDS {
            one = one.min(measure("10000", "1", keeps)?.0);
            let (time, memory) = measure("10000", "2", keeps)?;
            (two, many) = (two.min(time), memory);
        }
        let few = measure("1000", "2", keeps)?.1;
        println!("{}:", if keeps { "with --out" } else { "without --out" });
        println!(
            "  10,000 runs take {one:.1} s on one thread and {two:.1} s on two, which is {:.2} times as fast",
            one / two
        );
        println!("  the peak memory is {few:.1} MB for 1000 runs and {many:.1} MB for 10,000");
    }
    Ok(())
}
