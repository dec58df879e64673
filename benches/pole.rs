//! The cart and pole sampled through the ordinary command, beside the same equations in Rust and in pyRDDLGym.
//!
//! `cargo bench --bench pole -- [PYTHON]`, where `PYTHON` has pyRDDLGym.

mod support;

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};
use support::seconds;

const STEPS: u32 = 20_000_000;
const ROUNDS: usize = 5;

const DEGREE: f64 = std::f64::consts::PI / 180.0;
const POLE_MASS: f64 = 0.1;
const MASS: f64 = 1.0 + POLE_MASS;
const HALF_LENGTH: f64 = 0.5;
const TICK: f64 = 0.02;

fn plain_seconds() -> f64 {
    let (start, mut generator) = (Instant::now(), Xoshiro256PlusPlus::seed_from_u64(0));
    let mut within = |bound: f64| bound * ((generator.next_u64() >> 11) as f64 / (1u64 << 52) as f64 - 1.0);
    let mut steps = 0;
    while steps < STEPS {
        let (mut x, mut angle, mut speed, mut spin) = (within(2.0), within(3.0) * DEGREE, 0.0, 0.0);
        for _ in 0..200 {
            let (sine, cosine) = angle.sin_cos();
            let drive = (10f64.copysign(within(1.0)) + POLE_MASS * HALF_LENGTH * spin * spin * sine) / MASS;
            let swing =
                (9.8 * sine - cosine * drive) / (HALF_LENGTH * (4.0 / 3.0 - POLE_MASS * cosine * cosine / MASS));
            x += TICK * speed;
            angle += TICK * spin;
            speed += TICK * (drive - POLE_MASS * HALF_LENGTH * swing * cosine / MASS);
            spin += TICK * swing;
            steps += 1;
            black_box((x, angle));
            if angle.abs() > 12.0 * DEGREE || x.abs() > 2.4 {
                break;
            }
        }
    }
    start.elapsed().as_secs_f64()
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hidden-state"));
    command.args(["run", concat!(env!("CARGO_MANIFEST_DIR"), "/tasks/long/pole.task")]);
    command.args(["--agent", "random", "--seeds", "1", "--jobs", "1", "--steps", &STEPS.to_string()]);

    let (mut theirs, mut ours) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        theirs = theirs.min(plain_seconds());
        ours = ours.min(seconds(&mut command));
    }
    let rate = |seconds: f64| f64::from(STEPS) / seconds;
    println!("hidden-state  {:10.0} steps a second", rate(ours));
    println!("plain Rust    {:10.0} steps a second, {:.2} times ours", rate(theirs), ours / theirs);
    if let Some(python) = std::env::args_os().skip(1).find(|argument| argument != "--bench") {
        let output =
            Command::new(python).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/pole_rddl.py")).output()?;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let peer: f64 = String::from_utf8(output.stdout)?.lines().last().unwrap_or_default().parse()?;
        println!("pyRDDLGym     {peer:10.0} steps a second, and ours is {:.0} times that", rate(ours) / peer);
    }
    Ok(())
}
