use crate::support::{Desk, assert_near, command, read};

#[test]
fn memory_solves_the_cheese_maze_on_any_number_of_threads() {
    let [one, two] =
        ["1", "2"].map(|jobs| command(&["run", "tests/examples/cheese.task", "--json", "--jobs", jobs]).ok());
    assert_eq!(one.stdout, two.stdout);
    let json = one.json();
    let [reactive, nearest] = [0, 1].map(|agent| &json["results"][agent]);
    assert!(reactive["mean_return"].as_f64().unwrap() < 0.0);
    assert_near(&nearest["mean_return"], 0.4255, 0.1255);
    assert_eq!(
        (&nearest["task"], &nearest["agent"], &nearest["steps"]),
        (&"Cheese".into(), &"Nearest".into(), &5000.into())
    );
    assert_eq!((&json["format"], &nearest["runs"][19]["seed"]), (&1.into(), &19.into()));
}

#[test]
fn a_random_agent_earns_the_exact_random_value() {
    // Episodes are cut off with a thousandth of the weight left, which Tiger's endless one feels.
    for (example, value, tolerance) in [("tiger", -606.67, 5.0), ("doors", 0.30303, 0.01), ("cheese", -4.9946, 0.06)] {
        let results = Desk::new(read(&format!("tests/examples/{example}.task")))
            .results(&["--agent", "random", "--steps", "0", "--seeds", "20"]);
        assert_near(&results[0]["mean_return"], value, tolerance);
    }
}

#[test]
fn evaluation_does_not_change_training() {
    let last = |checkpoints: &str| {
        let experiment = format!(
            "experiment E {{ task NoisyCups; agents q_learning, sarsa_lambda, nsm; seeds 2; train 900 steps; evaluate 20 episodes; {checkpoints} }}"
        );
        let results = Desk::new(read("tests/examples/cups.task") + &experiment).results(&[]);
        [0, 1, 2].map(|agent| results[agent]["runs"].clone())
    };
    assert_eq!(last("evaluate at 900 steps"), last("evaluate every 70 steps with 3 episodes"));
}

#[test]
fn every_learner_finds_the_optimum_where_nothing_is_hidden() {
    let desk = Desk::new(read("tests/examples/corridor.task").replace("alias s2, s5", "limit 500 steps"));
    let agents = [
        "q_learning(explore = boltzmann(exponential(1000, 10, 5000)))",
        "q_learning(learning_rate = visits(0.6))",
        "sarsa_lambda(traces = accumulating)",
        "nsm",
    ];
    for agent in agents {
        assert_near(
            &desk.results(&["--agent", agent, "--seeds", "3"])[0]["mean_return"],
            5000.0 * 0.8f64.powi(6),
            1e-6,
        );
    }
}

#[test]
fn traces_carry_reward_past_the_aliasing_that_misleads_one_step_backups() {
    let results = Desk::new(read("tests/examples/corridor.task")).results(&[
        "--agent",
        "sarsa_lambda(lambda = 1, learning_rate = 0.02)",
        "--steps",
        "3e4",
    ]);
    assert_near(&results[0]["mean_return"], 1310.72, 1e-6);
}

#[test]
fn flags_pick_the_task_and_leave_out_claims() {
    let desk = Desk::new(read("tests/examples/tmaze.task") + "experiment E { agents random; expect false }");
    desk.command(&["run", "a.task"]).fails(1, "this claim does not hold");
    let results = desk.results(&["--task", "TMaze(length = 2)", "--steps", "50", "--seeds", "3"]);
    assert_eq!((&results[0]["task"], &results[0]["steps"]), (&"TMaze(length = 2)".into(), &50.into()));
    assert_eq!(results[0]["runs"].as_array().unwrap().len(), 3);
    desk.command(&["run", "a.task", "--task", "TMaze(lenght = 2)"]).fails(1, "did you mean `length`?");
    desk.command(&["run", "a.task", "--agent", "nsm(capacty = 2)"]).fails(1, "did you mean `capacity`?");
    desk.command(&["run", "a.task", "--experiment", "F"]).fails(1, "has no experiment `F`");
    desk.command(&["run", "a.task", "--seeds", "0"]).fails(2, "--seeds");
    desk.command(&["run", "b.task"]).fails(1, "cannot read b.task");
}

#[test]
fn a_flag_that_sets_what_a_sweep_would_replaces_the_sweep() {
    let desk = Desk::new(read("tests/examples/tmaze.task") + "experiment E { agents random; sweep length in [1, 2] }");
    assert_eq!(desk.results(&["--steps", "0"])[1]["sweep"]["length"], 2);
    let results = desk.results(&["--steps", "0", "--task", "TMaze(length = 4)"]);
    assert_eq!((results.as_array().unwrap().len(), &results[0]["sweep"]), (1, &serde_json::json!({})));
}

#[test]
fn out_writes_csv_that_agrees_with_the_json_and_keeps_text_as_text() {
    let experiment = r#"experiment E { agents nsm(k = 2, capacity = 50); seeds 5..6; train 100 steps; evaluate every 50 steps
                          table "=cmd, \"quoted\"" { "-x": "@y", "n": -1 } }"#;
    let desk = Desk::new(read("tests/examples/doors.task") + experiment);
    let printed = desk.command(&["run", "a.task", "--json", "--out", "deep/out"]).ok();
    assert_eq!(desk.read("deep/out/results.json"), printed.stdout);
    let rows = |name: &str| -> Vec<csv::StringRecord> {
        csv::Reader::from_path(desk.path(name)).unwrap().records().map(Result::unwrap).collect()
    };
    let (runs, tables) = (rows("deep/out/runs.csv"), rows("deep/out/tables.csv"));
    assert_eq!((runs.len(), rows("deep/out/curves.csv").len()), (2, 4));
    assert_eq!((&runs[1][2], &runs[1][3]), ("nsm(k = 2, capacity = 50)", "6"));
    assert_near(&printed.json()["results"][0]["runs"][1]["mean_return"], runs[1][6].parse().unwrap(), 0.0);
    assert_eq!([&tables[0][1], &tables[0][3], &tables[0][4], &tables[1][4]], ["'=cmd, \"quoted\"", "'-x", "'@y", "-1"]);
}

#[test]
fn a_huge_task_is_sampled_and_says_so() {
    let desk = Desk::new(
        "task T { limit 1 step; var bit[i in 1..100]: bool = bernoulli(0.25); action tally { reward count(bit) } }",
    );
    let output = desk.command(&["run", "a.task", "--agent", "random", "--steps", "10", "--json"]).ok();
    assert!(output.stderr.contains("`T` is sampled from its code"));
    assert_near(&output.json()["results"][0]["mean_return"], 25.0, 0.2);
}
