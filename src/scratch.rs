//! A stand-in for `solve` until the command line exists. Its timeout counts processor time.

use crate::diagnostic::Source;
use crate::model::import::{Options, read};
use crate::plan::{Settings, solve};

fn processor_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    stat.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9
}

pub fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let option = |name| arguments.iter().position(|a| a == name).map(|at| arguments[at + 1].parse::<f64>().unwrap());
    let text = String::from_utf8_lossy(&std::fs::read(&arguments[2]).unwrap()).into_owned();
    let options = Options { discount: option("--discount"), first_observation: false };
    let pomdp = read(&Source::new(&arguments[2], text), options).unwrap().pomdp;
    let settings = Settings {
        precision: option("--precision").unwrap_or(1e-3),
        horizon: option("--horizon").map(|horizon| horizon as u32),
        work: option("--work").map(|work| work as u64),
    };
    let (begun, timeout) = (processor_seconds(), option("--timeout").unwrap_or(f64::INFINITY));
    let (mut work, mut last, mut pause) = (0, begun, 0.0_f64);
    let result = solve(&pomdp, &settings, &mut |progress| {
        let now = processor_seconds();
        (work, pause, last) = (progress.work, pause.max(now - last), now);
        now - begun >= timeout
    });
    let solution = result.unwrap_or_else(|cause| {
        eprintln!("{cause}");
        std::process::exit(1)
    });
    let mut report = serde_json::json!({
        "lower": solution.lower, "upper": solution.upper, "seconds": processor_seconds() - begun,
        "ending": format!("{:?}", solution.ending), "work": work, "pause": pause,
    });
    if let Some(most) = option("--controller") {
        let begun = processor_seconds();
        let controller = solution.controller(&pomdp, most as usize);
        report["controller"] =
            serde_json::json!(controller.map(|c| (c.nodes.len(), c.value, processor_seconds() - begun)));
    }
    println!("{report}");
}
