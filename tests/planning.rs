use crate::diagrams::{drawn, labels};
use crate::support::{Desk, assert_near, command, read};

fn example(name: &str) -> Desk {
    Desk::new(read(&format!("tests/examples/{name}.task")))
}

/// Random, memoryless, optimal and fully observed, by exact enumeration; Tiger's optimum is pomdp-solve's.
pub const EXAMPLES: [(&str, u64, [f64; 4]); 6] = [
    ("corridor", 7, [73.239952, 1310.72, 1310.72, 1310.72]),
    ("tiger", 2, [-606.666667, -20.0, 19.371368, 200.0]),
    ("tmaze", 14, [0.044243, 1.062882, 2.125764, 2.125764]),
    ("cups", 21, [0.041168, 0.0, 0.531441, 0.531441]),
    ("doors", 9, [0.303030, 0.933333, 0.933333, 1.0]),
    ("cheese", 10, [-4.994605, -0.3122, 0.425456, 0.494236]),
];

#[test]
fn the_examples_have_their_known_values() {
    for (name, states, [random, memoryless, optimal, fully_observed]) in EXAMPLES {
        let desk = example(name);
        let [analysis, solution] = ["analyze", "solve"].map(|job| desk.command(&[job, "a.task", "--json"]).ok().json());
        let values = &analysis["values"];
        assert_eq!(analysis["states"], states);
        assert_near(&values["random"], random, 1e-6);
        assert_near(&values["memoryless"], memoryless, 1e-4);
        assert_near(&values["fully_observed"], fully_observed, 1e-6);
        for bounds in [&values["optimal"], &solution] {
            ["lower", "upper"].iter().for_each(|bound| assert_near(&bounds[bound], optimal, 3e-6));
        }
    }
}

#[test]
fn an_open_verdict_says_what_is_known_and_more_effort_settles_it() {
    let desk = Desk::new("");
    let hurried = ["analyze", "@tasks/rock_sample.task", "--planning-effort", "1e-5"];
    let text = desk.command(&hurried).ok().stdout.replace('\n', " ");
    assert!(
        text.contains("without memory earns at most 22.41007") && text.contains("A larger `--planning-effort`"),
        "{text}"
    );
    assert!(desk.json(&hurried)["needs_memory"].is_null());
    assert_eq!(desk.json(&["analyze", "@tasks/rock_sample.task", "--planning-effort", "0.03"])["needs_memory"], true);
    desk.command(&["analyze", "a.task", "--planning-effort", "0"]).fails(2, "above 0");
}

#[test]
fn memory_depth_and_aliasing_are_the_papers() {
    let analysis =
        |name, flags: &[&str]| example(name).command(&[&["analyze", "a.task", "--json"], flags].concat()).ok().json();
    let corridor = analysis("corridor", &[]);
    assert_eq!((&corridor["memory_depth"], &corridor["aliased"]), (&0.into(), &serde_json::json!([["s2", "s5"]])));
    let cups = analysis("cups", &[]);
    assert_eq!(cups["memory_depth"], 2);
    assert_near(&cups["values"]["memoryless_stochastic"], 0.161, 1e-3);
    assert_eq!(analysis("tmaze", &["--task", "TMaze(length = 9)"])["memory_depth"], 9);
    assert!(analysis("tiger", &[])["memory_depth"].is_null());
}

#[test]
fn analysis_is_put_in_plain_words() {
    insta::assert_snapshot!(command(&["analyze", "tests/examples/corridor.task", "--policy", "right"]).ok().stdout);
    example("corridor").command(&["analyze", "a.task", "--policy", "rigth"]).fails(1, "did you mean `right`?");
    example("corridor")
        .command(&["analyze", "a.task", "--policy", "match state { s0: right }"])
        .fails(1, "no action for `s1`");
}

#[test]
fn scores_place_a_return_between_random_or_memoryless_and_optimal() {
    let results = example("tmaze").results(&[
        "--agent",
        "planner",
        "--agent",
        "q_learning(policy = east)",
        "--steps",
        "0",
        "--seeds",
        "1",
    ]);
    assert_near(&results[0]["score"], 1.0, 1e-6);
    assert_near(&results[0]["runs"][0]["memory_gain"], 1.0, 1e-6);
    assert_near(&results[1]["score"], -0.044243 / (2.125764 - 0.044243), 1e-6);
    assert_near(&results[1]["memory_gain"], -1.0, 1e-6);
    assert!(example("corridor").results(&["--agent", "random", "--steps", "0"])[0]["memory_gain"].is_null());
}

#[test]
fn the_ceiling_sees_rewards_and_solve_does_not_unless_asked() {
    let desk = Desk::new(
        "task Guess { discount 0.5; var coin: bool = bernoulli(0.5); sensor blind = 0
           action say(side in {false, true}) { reward 1 when side == coin } }",
    );
    assert_near(&desk.command(&["solve", "a.task", "--json"]).ok().json()["lower"], 1.0, 1e-5);
    assert_near(&desk.command(&["solve", "a.task", "--json", "--observe-reward"]).ok().json()["lower"], 1.5, 1e-5);
    let results = desk.results(&["--agent", "planner", "--steps", "0"]);
    assert_near(&results[0]["optimal_value"], 1.5, 1e-5);
    assert_near(&results[0]["mean_return"], 1.5, 0.03);
}

#[test]
fn an_unbounded_value_asks_for_a_horizon() {
    let desk = Desk::new("task T { discount 1; limit 5 steps; action earn { reward 2 } }");
    desk.command(&["solve", "a.task"]).fails(1, "--horizon");
    assert_eq!(desk.command(&["solve", "a.task", "--horizon", "7", "--json"]).ok().json()["upper"], 14.0);
    assert_eq!(desk.results(&["--agent", "planner"])[0]["optimal_value"], 10.0, "a run stops at the limit");
}

#[test]
fn a_continuous_task_is_not_solved() {
    let desk = Desk::new("task T { var x: real = normal(0, 1); action wait { reward x } }");
    for arguments in [&["solve", "a.task"][..], &["convert", "a.task", "-o", "a.POMDP"]] {
        desk.command(arguments).fails(1, "it has continuous values");
    }
}

#[test]
fn tigers_controller_listens_until_two_growls_agree() {
    let desk = example("tiger");
    let mut nodes = labels(&drawn(&desk, &["a.task", "--view", "policy"])["objects"]);
    nodes.sort();
    assert_eq!(nodes, ["listen", "listen", "listen", "open(left)", "open(right)"]);

    desk.command(&["solve", "a.task", "-o", "tiger.95"]).ok();
    let alpha = desk.read("tiger.95.alpha");
    let vectors = alpha.lines().filter(|line| line.contains(' '));
    let at_start =
        vectors.map(|vector| vector.split_whitespace().map(|value| value.parse::<f64>().unwrap() / 2.0).sum());
    assert_near(&at_start.fold(f64::MIN, f64::max).into(), 19.371368, 1e-5);
    assert_eq!(desk.read("tiger.95.pg").lines().count(), 5);
}

#[cfg(unix)]
#[test]
fn ctrl_c_gives_the_bounds_so_far() {
    use std::process::{Command, Stdio};
    let task = crate::support::root().join("tasks/rock_sample.task");
    let flags = ["--task", "RockSample(n = 6, k = 7)", "--precision", "0", "--json"];
    // An interrupt that comes while the task is still loading kills it, so a later one is tried.
    let interrupted = (1..7).find_map(|attempt| {
        let child = Command::new(env!("CARGO_BIN_EXE_hidden-state"))
            .arg("solve")
            .arg(&task)
            .args(flags)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        std::thread::sleep(std::time::Duration::from_millis(250 << attempt));
        Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap();
        serde_json::from_slice::<serde_json::Value>(&child.wait_with_output().unwrap().stdout).ok()
    });
    let json = interrupted.unwrap();
    assert_eq!(json["stopped"], "interrupt");
    assert!(json["lower"].as_f64().unwrap() < json["upper"].as_f64().unwrap());
}

#[test]
fn a_trap_that_can_be_avoided_leaves_the_value_finite() {
    let pit = |safe: &str| {
        Desk::new(format!(
            "task Pit {{ discount 1; states road, pit, home; start road; reward -1; terminal when state == home
               action safe {{ road -> choose {{ 0.8: home, else: {safe} }} }}
               action jump {{ road -> pit }} }}"
        ))
    };
    let solution = pit("road").command(&["solve", "a.task", "--json"]).ok().json();
    ["lower", "upper"].iter().for_each(|bound| assert_near(&solution[bound], -1.25, 1e-6));
    let analysis = pit("road").command(&["analyze", "a.task", "--json"]).ok().json();
    assert_near(&analysis["values"]["memoryless"], -1.25, 1e-9);
    assert_eq!(analysis["infinite"], serde_json::json!({ "random": "-inf" }));
    pit("pit").command(&["solve", "a.task"]).fails(1, "the value is minus infinity");
}

#[test]
fn minus_infinity_is_said_as_such() {
    let desk = Desk::new(
        "task Switch { discount 1; limit 1000 steps; var x: 0..3 = 0; reward -1; terminal when x == 3; sensor nothing = 0
           action go(d in {-1, 1}) { x = max(0, x + (if x == 1 then -d else d)) } }",
    );
    insta::assert_snapshot!(desk.command(&["analyze", "a.task"]).ok().stdout);
    // Sutton and Barto's short corridor, example 13.1.
    let analysis = desk.command(&["analyze", "a.task", "--json"]).ok().json();
    assert_near(&analysis["values"]["memoryless_stochastic"], -6.0 - 4.0 * 2_f64.sqrt(), 1e-6);
    assert_near(&analysis["memoryless_policy"][0]["actions"]["go(1)"], 2.0 - 2_f64.sqrt(), 1e-3);
    assert_eq!(analysis["infinite"], serde_json::json!({ "memoryless": "-inf" }));
}

#[test]
fn a_memoryless_policy_can_use_noise_as_a_coin() {
    let analysis = |sensors: &str, flags: &[&str]| {
        let desk = Desk::new(format!(
            "task T {{ discount 0.9; var x: 0..1 = uniform(0..1); {sensors}
               action pick(k in 0..1) {{ if k == x {{ reward 1; x = 1 - x }} }} }}"
        ));
        desk.command(&[&["analyze", "a.task", "--json"], flags].concat()).ok().json()
    };
    let fair = analysis("sensor coin = bernoulli(0.5)", &["--policy", "if coin then pick(0) else pick(1)"]);
    assert_near(&fair["q_learning"]["value"], 5.0, 1e-6);
    assert_near(&fair["values"]["memoryless"], 5.0, 1e-9);
    assert_eq!(fair["exact"]["memoryless"], true);

    // Too many to keep, so the best deterministic policy is not settled. The one that is given is still followed.
    let many = analysis(
        "sensor rare[k in 1..8] = bernoulli(0.01); sensor coin = bernoulli(0.5)",
        &["--policy", "if coin then pick(0) else pick(1)"],
    );
    assert_near(&many["q_learning"]["value"], 5.0, 1e-6);
    assert_eq!(many["exact"]["memoryless"], false);
}

#[test]
fn under_a_horizon_every_figure_is_of_episodes_that_long() {
    let tiger = read("tests/examples/tiger.task").replace("discount 0.95", "discount 1; horizon 3 steps");
    let analysis = Desk::new(tiger).command(&["analyze", "a.task", "--json"]).ok().json();
    let values = &analysis["values"];
    for (key, value) in [("random", -91.0), ("memoryless", -3.0), ("fully_observed", 30.0)] {
        assert_near(&values[key], value, 1e-9);
    }
    assert_near(&values["optimal"]["lower"], 2.72, 1e-9);
    assert_near(&analysis["q_learning"]["value"], -3.0, 1e-9);
    assert_eq!((&analysis["states"], &analysis["groups"][0]["verdict"]), (&2.into(), &"conflicting".into()));
}

#[test]
fn the_witnesses_of_a_long_ring_do_not_grow_with_its_square() {
    let desk = Desk::new(
        "task Ring { var x: 0..1999 = 0; action go { x = (x + 1) % 2000 }; action stay { reward 1 when x == 3 }
           sensor pair = x div 2 }",
    );
    let analysis = desk.command(&["analyze", "a.task", "--json"]).ok().json();
    let history = &analysis["groups"][999]["witness"][1]["history"];
    let kept = history["actions"].as_array().unwrap().len() as u64;
    assert_eq!((kept, kept + history["earlier_steps"].as_u64().unwrap()), (100, 1999));
}

#[test]
fn bounds_that_have_not_met_are_not_called_optimal() {
    // Its beliefs never repeat, and so near a discount of 1 the planner's budget cannot close the gap.
    let desk = Desk::new(
        "task Drift { discount 0.999; var x: 0..6 = uniform(0..6); sensor near = bernoulli(0.2 + 0.1 * x)
           action bet(k in 0..2) { reward 1 when x % 3 == k; if bernoulli(0.2) { x = (x + uniform(1..2)) % 7 } } }",
    );
    let text = desk.command(&["analyze", "a.task"]).ok().stdout;
    let row = |heading: &str| text.lines().find(|line| line.trim_start().starts_with(heading)).unwrap_or("");
    assert!(row("best policy found").ends_with("lower bound") && row("any policy").ends_with("upper bound"), "{text}");
    assert_eq!(row("optimal  "), "");
}
