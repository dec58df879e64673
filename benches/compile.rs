//! Time and memory to compile a tenth of a million states, and a million: `cargo bench --bench compile`. It needs GNU time.

mod support;

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use support::seconds;

const ROUNDS: usize = 3;
const SIDES: [usize; 2] = [316, 1000];

/// Its name, its file, its text for a square of some side, and its transitions from each state, but for the border.
type Subject = (&'static str, &'static str, fn(usize) -> String, usize);

const SUBJECTS: [Subject; 4] = [
    ("a grid of two variables", "grid.task", grid, 4),
    ("std.maze", "maze.task", |side| maze(side, ""), 4),
    ("std.maze with slip and noise", "noisy.task", |side| maze(side, "slip = 0.1, noise = 0.1, "), 8),
    ("a grid as a .POMDP file", "grid.POMDP", listed_grid, 4),
];

fn grid(side: usize) -> String {
    format!(
        "task Grid {{ const last = {side} - 1; var x: 0..last = 0; var y: 0..last = 0
           action north {{ y = max(y - 1, 0) }} action south {{ y = min(y + 1, last) }}
           action west {{ x = max(x - 1, 0) }} action east {{ x = min(x + 1, last) }}
           reward 1 when x == last and y == last; sensor border = x in {{0, last}} or y in {{0, last}} }}"
    )
}

fn maze(side: usize, arguments: &str) -> String {
    let rest = ".".repeat(side - 1);
    let middle = format!(".{rest}\n").repeat(side - 2);
    format!("use std.maze\ntask Open = Maze({arguments}layout = \"\"\"\nS{rest}\n{middle}{rest}G\n\"\"\")")
}

fn listed_grid(side: usize) -> String {
    let (states, last) = (side * side, side - 1);
    let mut text =
        format!("discount: 0.9\nvalues: reward\nstates: {states}\nactions: 4\nobservations: 2\nstart include: 0\n");
    for (state, x, y) in (0..states).map(|state| (state, state % side, state / side)) {
        let places = [(x, y.max(1) - 1), (x, last.min(y + 1)), (x.max(1) - 1, y), (last.min(x + 1), y)];
        for (action, (x, y)) in places.into_iter().enumerate() {
            _ = writeln!(text, "T: {action} : {state} : {} 1", y * side + x);
        }
        _ = writeln!(text, "O: * : {state} : {} 1", usize::from(x % last == 0 || y % last == 0));
    }
    text + &format!("R: * : * : {} : * 1\n", states - 1)
}

/// Seconds and megabytes to read a file, list its graph, build its tables and take one step.
fn measure(file: &Path) -> Result<(f64, f64), Box<dyn Error>> {
    let (peak, mut command) = (file.with_extension("peak"), Command::new("time"));
    command.args(["--format", "%M", "--output"]).arg(&peak).arg(env!("CARGO_BIN_EXE_hidden-state"));
    // `--belief` fails unless the task has been enumerated.
    command.arg("play").arg(file).args(["--actions", "1", "--belief"]);
    let time = (0..ROUNDS).map(|_| seconds(&mut command)).fold(f64::INFINITY, f64::min);
    Ok((time, std::fs::read_to_string(&peak)?.trim().parse::<f64>()? / 1024.0))
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    for (name, file, text, edges_of_a_state) in SUBJECTS {
        println!("{name}:");
        let mut by_edge = Vec::new();
        for side in SIDES {
            let (file, edges) = (folder.path().join(file), (side * side * edges_of_a_state) as f64);
            std::fs::write(&file, text(side))?;
            let (time, memory) = measure(&file)?;
            let each = [time / edges * 1e9, memory / edges * 1024.0 * 1024.0];
            println!(
                "  {} states take {time:.2} s and {memory:.0} MB: {:.0} ns and {:.0} bytes an edge",
                side * side,
                each[0],
                each[1]
            );
            by_edge.push(each);
        }
        let [time, memory] = [0, 1].map(|measure| by_edge[1][measure] / by_edge[0][measure]);
        println!("  at the larger size, an edge takes {time:.2} times the time and {memory:.2} times the memory");
    }
    Ok(())
}
