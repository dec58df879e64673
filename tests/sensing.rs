use crate::diagrams::{drawn, labels};
use crate::support::{Desk, assert_near};

/// Only `dial` matters, and it has three values.
const DIAL: &str = "task Dial {
  var dial: 0..2 = uniform(0..2)
  action pick(n in 0..2) { reward 1 when n == dial }
  terminal when true
  sensor dear cost 10 = dial == 0
  sensor dial cost 2 = dial
  sensor idle cost 1 = false
}";

#[test]
fn cs_ql_pays_only_for_the_tests_on_its_path() {
    let agents = [
        "--agent",
        "cs_ql",
        "--agent",
        "cs_ql(split = power_for_cost)",
        "--agent",
        "g_algorithm",
        "--agent",
        "q_learning",
    ];
    let results = Desk::new(DIAL).results(&[&agents[..], &["--seeds", "3"]].concat());
    (0..4).for_each(|agent| assert_near(&results[agent]["mean_return"], 1.0, 0.0));
    // The cheapest test comes first, useless though it is, unless power counts too.
    for (agent, cost) in [(0, 3.0), (1, 2.0), (3, 13.0)] {
        assert_near(&results[agent]["sensing_cost"], cost, 0.0);
    }
    assert_eq!(
        results[0]["runs"][0]["learned"],
        serde_json::json!({ "leaves": 3.0, "splits": 2.0, "irrelevant_splits": 1.0 })
    );
    assert_near(&results[1]["runs"][0]["training_sensing_cost"], 13.0 * 10_000.0, 0.0);
}

#[test]
fn a_learned_tree_is_drawn() {
    let desk = Desk::new(DIAL);
    let tree = drawn(&desk, &["a.task", "--view", "learned", "--agent", "cs_ql", "--steps", "1000"]);
    let mut nodes = labels(&tree["objects"]);
    nodes.sort();
    assert_eq!(nodes, ["dial?|cost 2", "idle?|cost 1", "pick(0)|worth 1", "pick(1)|worth 1", "pick(2)|worth 1"]);
    desk.command(&["run", "a.task", "--agent", "random", "--agent", "cs_ql", "--out", "out"]).ok();
    assert!(desk.read("out/learned-1.dot").contains("dial?") && !desk.path("out/learned-0.dot").exists());
    desk.command(&["dot", "a.task", "--view", "learned", "--agent", "nsm", "--steps", "10"])
        .fails(1, "no tree or model");
}

#[test]
fn a_tree_needs_discrete_sensors() {
    let desk = Desk::new("task T { var x: real = normal(0, 1); action wait { } }");
    for agent in ["cs_ql", "g_algorithm"] {
        desk.command(&["run", "a.task", "--agent", agent]).fails(1, "cut `x` into bins");
    }
}

#[test]
fn a_run_warns_of_a_broken_assumption_unless_the_monitor_is_statistical() {
    let desk = Desk::new(DIAL.replace("reward 1 when n == dial", "reward if n == dial then 1 else -1"));
    let run = |agent| desk.command(&["run", "a.task", "--agent", agent, "--seeds", "1"]).ok().stderr;
    assert!(run("cs_ql").contains("has negative rewards") && !run("cs_ql(monitor = statistical)").contains("warning"));
}
