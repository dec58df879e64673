//! NSM, its rivals and its successors, on small tasks whose answers are plain. The papers' tasks are in `tasks/`.

use crate::support::{Desk, assert_near, command};

/// A cue, a wait, and a choice that the cue decides. Beside the cue are coins that mean nothing.
const CUE: &str = "task Cue(wait = 2, coins = 0) {
  discount 0.9
  var side: {left, right} = uniform({left, right})
  var time: 0..wait + 1 = 0
  action go(way in {left, right}) {
    if time == wait { reward if way == side then 1 else -1 }
    time += 1
  }
  terminal when time > wait
  sensor sign: {left, right, blank} = if time == 0 then side else blank
  sensor due = time == wait
  sensor coin[i in 1..coins] = bernoulli(0.5)
}
task Blurred extends Cue {
  sensor sign = (if time > 0 then 0 else if side == left then -1 else 1) + normal(0, 0.2)
}
";

fn result(task: &str, agent: &str, steps: &str) -> serde_json::Value {
    Desk::new(CUE).results(&["--task", task, "--agent", agent, "--steps", steps, "--seeds", "3"])[0].take()
}

#[test]
fn the_index_and_the_scan_give_the_same_runs_and_so_does_a_graded_match_without_leniency() {
    let runs = |settings: &str| {
        let agent = format!("nsm(capacity = 150, {settings})");
        let flags = ["run", "tasks/cheese.task", "--json", "--seeds", "2", "--steps", "1500", "--agent", &agent];
        command(&flags).json()["results"][0].take()
    };
    let index = runs("search = index");
    assert!(index["curve"].is_array());
    assert_eq!(index["curve"], runs("search = scan")["curve"]);
    assert_eq!(index["curve"], runs("metric = graded, leniency = 0")["curve"]);
    assert_ne!(index["curve"], runs("metric = graded")["curve"]);
}

#[test]
fn a_graded_match_recalls_a_real_valued_cue_and_an_exact_one_cannot() {
    assert_near(&result("Blurred", "nsm", "2000")["mean_return"], 0.81, 0.08);
    assert_near(&result("Blurred", "nsm(metric = exact)", "2000")["mean_return"], 0.0, 0.08);
}

#[test]
fn the_trees_recall_a_cue_only_within_their_reach() {
    for (agent, expected) in [
        ("usm", 0.81),
        ("usm(statistic = kolmogorov_smirnov)", 0.81),
        ("usm(fringe = 2)", 0.0),
        ("usm(most_lag = 1)", 0.0),
        ("usm(most_nodes = 4)", 0.0),
        ("u_tree", 0.81),
        ("u_tree(capacity = 500)", 0.81),
        ("u_tree(most_lag = 1)", 0.0),
    ] {
        let found = result("Cue", agent, "3000")["mean_return"].as_f64().unwrap();
        assert!((found - expected).abs() < 0.4, "{agent} gets {found}");
    }
}

#[test]
fn u_tree_ignores_coins_that_swamp_usm() {
    let [u_tree, usm] = ["u_tree(significance = 0.001)", "usm"].map(|agent| result("Cue(coins = 16)", agent, "3000"));
    assert_near(&u_tree["mean_return"], 0.81, 1e-9);
    assert_near(&u_tree["runs"][0]["learned"]["irrelevant_splits"], 0.0, 0.0);
    assert_near(&usm["mean_return"], 0.0, 0.1);
}

#[test]
fn udm_splits_the_state_that_hides_a_cue() {
    assert_near(&result("Cue(wait = 1)", "udm", "2000")["mean_return"], 0.9, 1e-9);
    assert_near(&result("Cue(wait = 1)", "udm(significance = 0)", "2000")["mean_return"], 0.0, 0.1);
}

#[test]
fn what_is_learned_is_drawn_in_the_words_of_the_task() {
    let desk = Desk::new(CUE);
    for (agent, words) in [
        ("u_tree", ["sign\\n2 steps ago?", "go(left)\\nworth 1"]),
        ("usm", ["observation\\n2 steps ago?", "sign=right"]),
        ("udm", ["sign=left", "go(right)"]),
        ("pda", ["sign=left", "go(right)"]),
    ] {
        let drawn =
            desk.command(&["dot", "a.task", "--view", "learned", "--agent", agent, "--steps", "3000"]).ok().stdout;
        assert!(words.iter().all(|word| drawn.contains(word)), "{drawn}");
    }
}

#[test]
fn unsuitable_tasks_are_refused_and_extreme_settings_run() {
    let desk =
        Desk::new(format!("{CUE}experiment Brief {{ task Cue; seeds 2; train 400 steps; evaluate 5 episodes }}"));
    for agent in ["u_tree", "pda", "udm"] {
        desk.command(&["run", "a.task", "--task", "Blurred", "--agent", agent]).fails(1, "`sign`");
    }
    let agents = [
        "nsm(k = 1000, capacity = 1)",
        "nsm(metric = graded, leniency = 1, capacity = 2)",
        "usm(capacity = 1, most_lag = 0, significance = 0)",
        "usm(significance = 1, tolerance = 0, fringe = 100, discount = 1)",
        "u_tree(significance = 1, tolerance = 0, fringe = 100, most_lag = 1000)",
        "u_tree(most_nodes = 1, capacity = 2)",
        "pda(batch = 1, capacity = 10, significance = 1)",
        "pda(batch = 100000)",
        "udm(batch = 1, capacity = 10, significance = 1, replay = false)",
        "udm(most_states = 1)",
    ];
    for result in desk.results(&agents.map(|agent| ["--agent", agent]).concat()).as_array().unwrap() {
        assert_near(&result["mean_return"], 0.0, 0.811);
    }
}
