//! The online planner as an agent and a policy, and in `advise` and `analyze`.

use serde_json::{Value, json};

use crate::support::{Desk, assert_near, command, read};

/// Forty doors, each with a prize or a tiger behind it, have 2^40 states. The game is one peek and one door.
const DOORS: &str = "task Doors(n = 40) {
  horizon 2 steps
  discount 1
  rewards hidden
  var prize[i in 1..n]: bool = bernoulli(0.5)
  action peek(i in 1..n) { }
  action open(i in 1..n) when elapsed == 1 { reward if prize[i] then 10 else -10 }
  sensor glint = any(last_action == peek(i) and prize[i] == bernoulli(0.9) for i in 1..n)
}";

/// Only particles can follow a real. With the whole mean to go by, the best guess is right 5 times in 6.
const SIGN: &str = "task Sign {
  horizon 3 steps
  discount 1
  rewards hidden
  var x: real = normal(0, 1)
  action wait when elapsed < 2 { }
  action guess(above in {false, true}) when elapsed == 2 { reward int(above == (x > 0)) }
  sensor y = normal(x, 1)
}
policy Last for Sign { act if allowed[wait] then wait else guess(y > 0) }";

fn evaluated(desk: &Desk, planner: &str, flags: &[&str]) -> Value {
    desk.json(&[&["evaluate", planner, "a.task"], flags].concat())
}

/// Within four standard errors.
#[track_caller]
fn assert_earns(evaluated: &Value, expected: f64) {
    assert_near(&evaluated["mean_return"], expected, 1e-9 + 4.0 * evaluated["standard_error"].as_f64().unwrap());
}

#[test]
fn it_makes_long_detours_for_information_in_tasks_that_are_not_listed() {
    for (file, task, optimum) in [
        ("heaven_and_hell", "HeavenAndHell", 0.99_f64.powi(9)),
        ("t_mazes", "ActiveTMaze(length = 50)", 4.0 * 0.9_f64.powi(52)),
        ("tiger", "Tiger", 19.371368),
    ] {
        let desk = Desk::new(read(&format!("tasks/{file}.task")));
        assert_earns(&evaluated(&desk, "online_planner", &["--task", task, "--max-states", "1"]), optimum);
    }
}

#[test]
fn it_plans_with_a_file_of_tables() {
    let desk = Desk::new(read("tasks/tiger.task"));
    desk.command(&["convert", "a.task", "-o", "a.POMDP"]).ok();
    assert_earns(&desk.json(&["evaluate", "online_planner", "a.POMDP"]), 19.371368);
}

#[test]
fn independent_variables_have_exact_beliefs_however_many() {
    let desk = Desk::new(DOORS);
    let output = desk.command(&["evaluate", "online_planner(simulations = 100)", "a.task", "--json"]).ok();
    assert!(output.stderr.contains("exact beliefs over 40 independent factors"), "{}", output.stderr);
    // Half of the peeks glint, and such a door is worth 9 - 1.
    assert_earns(&output.json(), 4.0);

    let advice = desk.json(&["advise", "a.task", "--history", "peek(7): true", "--timeout", "0.1"]);
    assert_eq!((&advice["action"], &advice["estimated"]), (&json!("open(7)"), &json!(true)));
    assert_eq!((&advice["regret_bound"], &advice["particles"]), (&Value::Null, &Value::Null));
    assert_eq!(advice["action_values"]["open(7)"], json!([null, null]));
    assert_near(&advice["marginals"]["prize[7]"]["true"], 0.9, 1e-12);
    assert_near(&advice["marginals"]["prize[8]"]["true"], 0.5, 1e-12);
    assert_near(&advice["action_estimates"]["open(7)"], 8.0, 0.01);
}

#[test]
fn advice_names_a_step_that_cannot_have_happened() {
    let desk = Desk::new(DOORS.replace("horizon 2", "horizon 4"));
    let advise = |history| desk.command(&["advise", "a.task", "--history", history, "--timeout", "0.01"]);
    advise("open(3): false").fails(1, "step 1 of the history is impossible: `open(3)` is not allowed here");
    advise("peek(1): true, open(3): true").fails(1, "step 2 of the history is impossible");
    desk.command(&["advise", "a.task", "--belief", "1"]).fails(1, "has no exact belief");
}

#[test]
fn advice_asks_for_a_reading_that_an_exact_belief_needs() {
    let drift = "var at: 0..1 = 0\n step { at = uniform(0..1) }\n sensor place = at\n sensor glint = at == 0 and";
    let desk = Desk::new(DOORS.replace("sensor glint =", drift).replace("horizon 2", "horizon 4"));
    let advise = |history| desk.command(&["advise", "a.task", "--history", history, "--timeout", "0.01"]);
    advise("peek(1): (0, false)").ok();
    advise("peek(1): (?, false)").fails(1, "step 1 of the history needs more of its readings");
}

#[test]
fn particles_weigh_real_readings_by_their_density() {
    let desk = Desk::new(SIGN);
    let found = evaluated(&desk, "online_planner(simulations = 300)", &["--episodes", "2000"]);
    assert_earns(&found, 5.0 / 6.0);
    assert_eq!(found["lost_beliefs"], 0);

    // After three readings with a sum of 1, x is normal with a mean of 1/4 and a deviation of 1/2.
    let flags = ["advise", "a.task", "--history", "start: 2.5, wait: -1, wait: -0.5", "--timeout", "1"];
    let advice = desk.json(&flags);
    assert_eq!(advice["action"], "guess(true)");
    assert_near(&advice["action_estimates"]["guess(true)"], 0.6915, 0.15);
    let text = desk.command(&flags).ok().stdout;
    assert!(text.contains("estimated from 500 particles") && text.contains("not proved best"), "{text}");
}

#[test]
fn results_are_the_same_on_any_number_of_threads() {
    let desk = Desk::new(format!(
        "{SIGN}\nexperiment E {{ agents online_planner(simulations = 30); seeds 2; evaluate 40 episodes }}"
    ));
    let [one, three] = ["1", "3"].map(|jobs| desk.json(&["run", "a.task", "--jobs", jobs]));
    assert_eq!(one, three);
    let runs = &one["results"][0]["runs"];
    assert!(runs[0]["mean_return"] != runs[1]["mean_return"] && runs[0]["learned"]["lost_beliefs"] == 0.0);
}

#[test]
fn variables_that_affect_nothing_change_no_advice() {
    let idle =
        "var idle[i in 1..40]: 0..9 = uniform(0..9)\n step { for i in 1..40 { idle[i] = uniform(0..9) } }\n sensor y";
    for (text, history) in [(SIGN, "start: 0.4"), (&DOORS.replace("glint", "y"), "peek(2): false")] {
        let [plain, padded] = [text.to_owned(), text.replace("sensor y", idle)]
            .map(|text| Desk::new(text).json(&["advise", "a.task", "--history", history, "--timeout", "0.2"]));
        assert_eq!(plain, padded);
    }
}

#[test]
fn a_written_policy_may_play_the_rollouts() {
    // Only 30 right steps in a row pay, which no search by chance would find.
    let desk = Desk::new(
        "task Lock { horizon 30 steps; discount 1; rewards hidden; var x: real = normal(0, 1); var run: 0..30 = 0
          action press(key in 0..2) { run = if key == run % 3 then run + 1 else 0 }
          reward 1 + 0.001 * x when run == 30; sensor progress = run }
        policy Key(shift = 0) for Lock { act press((progress + shift) % 3) }",
    );
    for (policy, earned) in [("Key", 1.0), ("Key(shift = 1)", 0.0)] {
        let found =
            evaluated(&desk, &format!("online_planner(simulations = 30, policy = {policy})"), &["--episodes", "4"]);
        assert_near(&found["mean_return"], earned, 0.01);
    }
}

#[test]
fn mistaken_settings_are_errors() {
    let desk = Desk::new(SIGN);
    for (settings, complaint) in [
        ("policy = Lats", "`Lats` is not a written policy"),
        ("seconds = 0", "expected a number above 0"),
        ("seconds = 1, simulations = 5", "give `simulations` or `seconds`, and not both"),
    ] {
        let planner = format!("online_planner({settings})");
        desk.command(&["run", "a.task", "--agent", &planner]).fails(1, complaint);
        desk.command(&["evaluate", &planner, "a.task"]).fails(1, complaint);
    }
}

#[test]
fn a_budget_of_time_is_left_out_of_test() {
    let desk = Desk::new(format!(
        "{SIGN}\nexperiment E {{ agents online_planner(seconds = 0.0005); seeds 1; expect mean_return() > 2 }}"
    ));
    desk.command(&["test", "a.task"]).ok();
    desk.command(&["run", "a.task"]).fails(1, "this claim does not hold");
}

#[test]
fn the_best_policy_evaluated_gives_a_scale_that_is_not_called_optimal() {
    let desk = Desk::new(format!(
        "{SIGN}\nexperiment E {{ agents online_planner(simulations = 100), Last, random; seeds 2; evaluate 1000 episodes
          expect best_known_score(online_planner) == 1 and best_known_value(Last) == mean_return(online_planner) }}"
    ));
    let output = desk.command(&["run", "a.task", "--out", "folder", "--save-agents"]).ok().stdout;
    assert!(output.contains("best known about 0.8") && !output.contains("optim"), "{output}");
    let last = &serde_json::from_str::<Value>(&desk.read("folder/results.json")).unwrap()["results"][1];
    assert_eq!((&last["score"], &last["optimal_value"]), (&Value::Null, &Value::Null));
    // One reading is right 3 times in 4.
    assert_near(&last["best_known_score"], (0.75 - 0.5) / (5.0 / 6.0 - 0.5), 0.15);
}

#[test]
fn a_snapshot_from_before_the_best_known_value_still_passes() {
    let task = "task T { limit 1 step; var x: real = normal(0, 1); action win { reward 1 } }
        policy P for T { act win }
        experiment E { agents P; seeds 1; train 0 steps; evaluate 2 episodes }";
    let desk = Desk::new(task);
    desk.command(&["test", "a.task", "--update"]).ok();
    let pinned = desk.read("snapshots/a.snap");
    assert!(pinned.contains(", best known about 1"), "{pinned}");
    desk.write("snapshots/a.snap", pinned.replace(", best known about 1", ""));
    desk.command(&["test", "a.task"]).ok();
    desk.write("a.task", task.replace("reward 1", "reward 2"));
    assert!(desk.command(&["test", "a.task"]).fails(1, "").stdout.contains("the snapshot differs"));
}

#[test]
fn analyze_estimates_what_it_cannot_list() {
    let desk = Desk::new(SIGN);
    let found = desk.json(&["analyze", "a.task", "--planning-effort", "0.3"]);
    assert_eq!((&found["estimated"], &found["best_known"]), (&json!(true), &json!("online_planner")));
    for (player, value) in [("random", 0.5), ("memoryless", 0.75), ("online_planner", 5.0 / 6.0)] {
        let Value::Array(ends) = &found["estimates"][player]["interval"] else { panic!("{found}") };
        let width = ends[1].as_f64().unwrap() - ends[0].as_f64().unwrap();
        assert!(width < 0.1);
        assert_near(&found["estimates"][player]["mean_return"], value, width);
    }
}

#[test]
fn it_can_be_watched_and_logged() {
    let flags = ["simulate", "tasks/heaven_and_hell.task", "--agent", "online_planner", "--episodes", "2", "-o", "-"];
    assert_eq!(command(&flags).ok().stdout.lines().count(), 1 + 2 * 11);
}
