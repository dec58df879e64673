//! How long `lint` takes on small files, start-up included, beside start-up alone: `cargo bench --bench lint`.

mod support;

use std::process::Command;

use support::seconds;

const ROUNDS: usize = 21;

fn median_milliseconds(arguments: &[&str]) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hidden-state"));
    command.args(arguments).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/examples"));
    let mut times: Vec<f64> = (0..ROUNDS).map(|_| seconds(&mut command)).collect();
    times.sort_by(f64::total_cmp);
    1000.0 * times[ROUNDS / 2]
}

fn main() {
    let start_up = median_milliseconds(&["--version"]);
    println!("{:14} {start_up:5.1} ms", "--version");
    for name in ["cheese", "corridor", "cups", "doors", "tiger", "tmaze"] {
        let time = median_milliseconds(&["lint", &format!("{name}.task")]);
        println!("{name:14} {time:5.1} ms, {:.1} times that", time / start_up);
    }
}
