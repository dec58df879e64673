//! Compares the planner's gap after 1 s with SARSOP's after 1 s and 10 s, on one thread, and times it on two.
//!
//! `cargo bench --bench planner -- MODELS [POMDPSOL]`, where `MODELS` is a folder of `.POMDP` files.

use std::error::Error;
use std::ffi::OsStr;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use comfy_table::{Table, presets::ASCII_MARKDOWN};

const MODELS: [&str; 10] = [
    "hallway",
    "hallway2",
    "appl-TagAvoid",
    "RockSample_5_5",
    "RockSample_7_8",
    "mit",
    "cit",
    "aloha.10",
    "network",
    "tiger-grid",
];

type Fallible<T> = Result<T, Box<dyn Error>>;

struct Run {
    lower: f64,
    upper: f64,
    seconds: f64,
    /// Peak resident memory, loading included, where the system tells it.
    megabytes: Option<f64>,
}

impl Run {
    fn gap(&self) -> f64 {
        self.upper - self.lower
    }

    fn summary(&self) -> String {
        let memory = self.megabytes.map_or(String::new(), |megabytes| format!(", {megabytes:.0} MB"));
        format!("{:.4} ({:.1} s{memory})", self.gap(), self.seconds)
    }
}

/// Runs a command to its end. Returns its output and its peak memory.
fn measure(command: &mut Command) -> Fallible<(String, Option<f64>)> {
    let mut output = tempfile::tempfile()?;
    let mut child = command.stdout(output.try_clone()?).stderr(Stdio::null()).spawn()?;
    let mut megabytes = None;
    while child.try_wait()?.is_none() {
        megabytes = peak_megabytes(child.id()).or(megabytes);
        std::thread::sleep(Duration::from_millis(2));
    }
    if !child.wait()?.success() {
        return Err(format!("{command:?} failed").into());
    }
    let mut text = String::new();
    output.rewind()?;
    output.read_to_string(&mut text)?;
    Ok((text, megabytes))
}

fn peak_megabytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kilobytes.parse::<f64>().ok()? / 1024.0)
}

fn ours(model: &Path, stop: [&str; 2], jobs: &str) -> Fallible<Run> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hidden-state"));
    let (text, megabytes) = measure(command.arg("solve").arg(model).args(stop).args(["--jobs", jobs, "--json"]))?;
    let report: serde_json::Value = serde_json::from_str(&text)?;
    let number = |key: &str| report[key].as_f64().ok_or_else(|| format!("no `{key}` in {text}"));
    Ok(Run { lower: number("lower")?, upper: number("upper")?, seconds: number("seconds")?, megabytes })
}

/// To the gap that two threads reach in 2 s. Both do the same work, and the better of two tries counts.
fn speed_up(model: &Path) -> Fallible<f64> {
    let gap = ours(model, ["--timeout", "2"], "2")?.gap().to_string();
    let seconds = |jobs| ours(model, ["--precision", &gap], jobs).map(|run| run.seconds);
    Ok(seconds("1")?.min(seconds("1")?) / seconds("2")?.min(seconds("2")?))
}

fn sarsop(binary: &OsStr, model: &Path, seconds: &str) -> Fallible<Run> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(binary);
    command.args(["--timeout", seconds, "--output"]).arg(folder.path().join("out.policy")).arg(model);
    let (text, megabytes) = measure(&mut command)?;
    // Its progress rows are: time, trials, backups, lower, upper, gap, vectors, beliefs.
    let last_row = text.lines().rev().find_map(|line| {
        let numbers: Vec<f64> = line.split_whitespace().map(str::parse).collect::<Result<_, _>>().ok()?;
        (numbers.len() == 8).then(|| Run { lower: numbers[3], upper: numbers[4], seconds: numbers[0], megabytes })
    });
    Ok(last_row.ok_or("pomdpsol printed no bounds")?)
}

fn compare(folder: &Path, pomdpsol: Option<&OsStr>) -> Fallible<()> {
    let headings = ["Model", "Lower", "Upper", "Gap", "Two threads", "SARSOP's gap, 1 s", "SARSOP's gap, 10 s"];
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(&headings[..if pomdpsol.is_some() { 7 } else { 5 }]);
    let (mut beats_long, mut beats_short, mut smaller) = (0, 0, 0);
    for name in MODELS {
        eprintln!("{name}");
        let model = folder.join(format!("{name}.POMDP"));
        let run = ours(&model, ["--timeout", "1"], "1")?;
        let mut row = vec![name.to_owned(), format!("{:.4}", run.lower), format!("{:.4}", run.upper), run.summary()];
        row.push(format!("{:.2} times as fast", speed_up(&model)?));
        if let Some(binary) = pomdpsol {
            let (short, long) = (sarsop(binary, &model, "1")?, sarsop(binary, &model, "10")?);
            beats_short += usize::from(run.gap() <= short.gap());
            beats_long += usize::from(run.gap() <= long.gap());
            smaller += usize::from(run.megabytes.is_some() && run.megabytes <= short.megabytes);
            row.extend([short.summary(), long.summary()]);
        }
        table.add_row(row);
    }
    println!("{table}");
    if pomdpsol.is_some() {
        println!("\nOf {} models, our gap is no wider than SARSOP's after 10 s on {beats_long},", MODELS.len());
        println!("and than its gap after 1 s on {beats_short}. After 1 s each, we use no more memory on {smaller}.");
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).filter(|argument| argument != "--bench").collect();
    let Some(folder) = arguments.first() else {
        eprintln!("skipped; to run it: cargo bench --bench planner -- MODELS [POMDPSOL]");
        return ExitCode::SUCCESS;
    };
    match compare(Path::new(folder), arguments.get(1).map(|binary| binary.as_os_str())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
