//! How each command's processor time and peak memory grow when one dimension of its input is made ten times larger.
//! A ratio near 10 is linear. `cargo bench --bench scaling [-- DIMENSION…]`; it needs GNU `time` and `prlimit`.
//!
//! `HIDDEN_STATE` may name another build of the command to measure.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A command that passes either is stopped.
const MOST_SECONDS: u32 = 20;
const MOST_BYTES: u64 = 4_000_000_000;

/// GNU `time` counts in hundredths of a second, so a shorter time than this gives only a lower bound on a ratio.
const LEAST_SECONDS: f64 = 0.02;
const SUSPECT_RATIO: f64 = 20.0;

struct Dimension {
    name: &'static str,
    usual: usize,
    /// The text of `a.task` at a size.
    file: fn(usize) -> String,
    /// They run in order in one folder, so one may read what another wrote. `AGENT` stands for a saved agent.
    commands: &'static [&'static str],
}

const ON_A_TASK: &[&str] = &[
    "lint a.task",
    "analyze a.task",
    "solve a.task",
    "convert a.task -o a.POMDP",
    "convert a.POMDP -o b.task",
    "play a.task --agent random --steps 0 --belief",
    "run a.task --agent q_learning --seeds 1 --out out --save-agents",
    "evaluate AGENT a.task",
];
const ON_AN_EXPERIMENT: &[&str] =
    &["lint a.task", "run a.task", "test a.task --update", "run a.task --out out", "merge out -o merged"];
const ON_TEXT: &[&str] = &["lint a.task", "fmt a.task", "run a.task --agent random --seeds 1"];

const DIMENSIONS: &[Dimension] = &[
    Dimension { name: "states", usual: 1500, file: |n| ring(n, 2, "sensor s = x % 4"), commands: ON_A_TASK },
    Dimension { name: "actions", usual: 50, file: |n| ring(100, n, "sensor s = x % 4"), commands: ON_A_TASK },
    Dimension {
        name: "observations",
        usual: 200,
        file: |n| ring(20, 2, &format!("sensor s = x % 2 + 2 * uniform(1..{n} div 2)")),
        commands: ON_A_TASK,
    },
    Dimension {
        name: "sensors",
        usual: 200,
        file: |n| ring(200, 2, &format!("sensor s[i in 1..{n}] = (x + i) % 4 == 0")),
        commands: ON_A_TASK,
    },
    Dimension {
        name: "variables",
        usual: 200,
        file: |n| ring(200, 2, &format!("var v[i in 1..{n}]: 0..1 = i % 2; sensor s = v[x % {n} + 1]")),
        commands: ON_A_TASK,
    },
    Dimension {
        name: "horizon",
        usual: 100,
        file: |n| ring(20, 2, &format!("sensor s = x % 4; discount 1; horizon {n} steps")),
        commands: ON_A_TASK,
    },
    Dimension {
        name: "elapsed",
        usual: 50,
        file: |n| ring(20, 2, &format!("sensor s = (x + elapsed) % 4; discount 1; horizon {n} steps")),
        commands: ON_A_TASK,
    },
    Dimension {
        name: "nodes",
        usual: 190,
        file: |n| ring(n, 4, "sensor s = x div 2"),
        commands: &["dot a.task", "dot a.task --view perceived", "dot a.task --view policy"],
    },
    Dimension {
        name: "steps",
        usual: 500_000,
        file: |n| experiment(&format!("seeds 2; train {n} steps")),
        commands: ON_AN_EXPERIMENT,
    },
    Dimension { name: "seeds", usual: 100, file: |n| experiment(&format!("seeds {n}")), commands: ON_AN_EXPERIMENT },
    Dimension {
        name: "checkpoints",
        usual: 500,
        file: |n| experiment(&format!("train {n} steps; evaluate every 1 step with 2 episodes")),
        commands: ON_AN_EXPERIMENT,
    },
    Dimension {
        name: "claims",
        usual: 500,
        file: |n| experiment(&lines(n, |i| format!("expect mean_return(q_learning) < {i} + 100"))),
        commands: ON_AN_EXPERIMENT,
    },
    Dimension {
        name: "sweep",
        usual: 50,
        file: |n| experiment(&format!("seeds 1; sweep learning_rate in [i / {n} for i in 1..{n}]")),
        commands: ON_AN_EXPERIMENT,
    },
    Dimension {
        name: "variants",
        usual: 50,
        file: |n| experiment(&format!("seeds 1; sweep prize in 1..{n}")),
        commands: ON_AN_EXPERIMENT,
    },
    Dimension {
        name: "constants",
        usual: 5000,
        file: |n| lines(n, |i| format!("const c{i} = {i} + 1")) + &ring(4, 2, ""),
        commands: ON_TEXT,
    },
    Dimension {
        name: "tasks",
        usual: 300,
        file: |n| ring(4, 2, "") + &lines(n, |i| format!("task T{i} extends Ring {{ sensor s = x < {i} }}")),
        commands: ON_TEXT,
    },
    Dimension {
        name: "statements",
        usual: 2000,
        file: |n| {
            ring(4, 2, &format!("step {{\n{}}}", lines(n, |i| format!("if x < {i} {{ let v = x + 1; reward v }}"))))
        },
        commands: ON_TEXT,
    },
    Dimension {
        name: "declarations",
        usual: 500,
        file: |n| {
            ring(4, 2, &lines(n, |i| format!("var v{i}: 0..1 = 0; action a{i} {{ reward v{i} }} sensor s{i} = v{i}")))
        },
        commands: ON_TEXT,
    },
    Dimension { name: "arrows", usual: 2000, file: chain, commands: ON_TEXT },
    Dimension {
        name: "list",
        usual: 10_000,
        file: |n| ring(4, 2, &format!("const table = [{}]; reward table[x]", "1, ".repeat(n))),
        commands: ON_TEXT,
    },
];

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// The start is known and nothing is left to chance, so the planner finishes, and is not stopped by its budget.
fn ring(states: usize, actions: usize, parts: &str) -> String {
    format!(
        "task Ring(prize = 1) {{
           var x: 0..{states} - 1 = 0
           action jump(by in 1..{actions}) {{ x = (x + by) % {states} }}
           reward prize when x == 3
           {parts}
         }}\n"
    )
}

fn experiment(clauses: &str) -> String {
    ring(10, 2, "sensor s = x % 4")
        + &format!("experiment E {{ agents q_learning; evaluate 10 episodes\n{clauses} }}\n")
}

fn chain(states: usize) -> String {
    let names: Vec<String> = (0..states).map(|state| format!("s{state}")).collect();
    let arrows = lines(states, |state| format!("s{state} -> s{} pays {}", (state + 1) % states, state % 2));
    let aliases = lines(states / 2, |pair| format!("alias s{}, s{}", 2 * pair, 2 * pair + 1));
    format!("task Chain {{ states {}; start s0\naction on {{\n{arrows}}}\n{aliases}}}\n", names.join(", "))
}

fn saved_agent(folder: &Path) -> PathBuf {
    let first = std::fs::read_dir(folder.join("out/agents")).ok().and_then(|mut entries| entries.next()?.ok());
    first.map(|entry| entry.path()).unwrap_or_default()
}

/// The seconds of processor time and the peak megabytes, or why the command failed.
fn measure(folder: &Path, words: &str) -> Result<[f64; 2], String> {
    let program = std::env::var_os("HIDDEN_STATE").unwrap_or(env!("CARGO_BIN_EXE_hidden-state").into());
    let mut command = Command::new("time");
    command.args(["--format=%U %S %M", "--output=usage", "prlimit", "--core=0"]);
    command.args([format!("--cpu={MOST_SECONDS}"), format!("--as={MOST_BYTES}")]);
    command.arg(std::path::absolute(program).expect("the command has a path"));
    command.args(words.split(' ').map(|word| if word == "AGENT" { saved_agent(folder) } else { word.into() }));
    let output = command.current_dir(folder).stdout(Stdio::null()).output().expect("GNU time starts");
    let usage = std::fs::read_to_string(folder.join("usage")).expect("GNU time writes its figures");
    let figures = usage.lines().last().unwrap_or_default().split(' ').filter_map(|figure| figure.parse().ok());
    let [user, system, kilobytes]: [f64; 3] = figures.collect::<Vec<_>>().try_into().expect("there are three figures");
    let errors = String::from_utf8_lossy(&output.stderr);
    match errors.lines().find(|line| line.starts_with("error") || line.starts_with("memory allocation")) {
        _ if output.status.success() => Ok([user + system, kilobytes / 1000.0]),
        Some(error) => Err(error.to_owned()),
        None => Err(format!("stopped after {:.0} s, at {:.0} MB", user + system, kilobytes / 1000.0)),
    }
}

fn row(usual: Result<[f64; 2], String>, large: Result<[f64; 2], String>) -> String {
    let cost = |[seconds, megabytes]: [f64; 2]| format!("{seconds:6.2} s {megabytes:5.0} MB");
    match (usual, large) {
        (Err(cause), _) => format!("at the usual size: {cause}"),
        (Ok(usual), Err(cause)) => format!("{}   {cause}  <--", cost(usual)),
        (Ok(usual), Ok(large)) => {
            let (time, memory) = (large[0] / usual[0].max(LEAST_SECONDS), large[1] / usual[1]);
            let shown = match usual[0] < LEAST_SECONDS {
                true if time <= 1.0 => "-".to_owned(),
                true => format!(">{time:.1}"),
                false => format!("{time:.1}"),
            };
            let mark = if time.max(memory) > SUSPECT_RATIO { "  <--" } else { "" };
            format!("{}  {}  {shown:>6} {memory:6.1}{mark}", cost(usual), cost(large))
        }
    }
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    for name in &wanted {
        assert!(DIMENSIONS.iter().any(|dimension| dimension.name == name), "there is no dimension {name}");
    }
    let top = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scaling");
    println!("{:36}{:>17}  {:>17}  {:>6} {:>6}", "", "usual", "ten times", "time", "memory");
    for Dimension { name, usual, file, commands } in DIMENSIONS {
        if !wanted.is_empty() && !wanted.iter().any(|wanted| wanted == name) {
            continue;
        }
        println!("{name}: {usual}");
        _ = std::fs::remove_dir_all(&top);
        let folders = [*usual, 10 * usual].map(|size| {
            let folder = top.join(size.to_string());
            std::fs::create_dir_all(&folder).expect("the folder can be made");
            std::fs::write(folder.join("a.task"), file(size)).expect("the file can be written");
            folder
        });
        for words in *commands {
            let [usual, large] = folders.each_ref().map(|folder| measure(folder, words));
            println!("  {:34.33}{}", words.replace(" a.task", ""), row(usual, large));
        }
    }
}
