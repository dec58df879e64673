//! What an evaluation measures, and the ways to make one.

use serde_json::Value;

use crate::support::{Desk, assert_near, read};

#[test]
fn control_variates_estimate_the_same_return_with_a_fifth_of_the_error_or_less() {
    let desk = Desk::new(read("tests/examples/tiger.task"));
    let flags =
        ["--agent", "planner", "--agent", "belief_learner", "--agent", "random", "--steps", "3000", "--seeds", "1"];
    let [plain, reduced] = [&[][..], &["--control-variates"]].map(|more| desk.results(&[&flags, more].concat()));
    let error = |result: &Value| result["standard_error"].as_f64().unwrap();
    for (agent, least_ratio) in [5.0, 5.0, 1.5].into_iter().enumerate() {
        let (plain, reduced) = (&plain[agent], &reduced[agent]);
        assert_eq!(plain["undiscounted_return"], reduced["undiscounted_return"], "the episodes are the same");
        assert!(error(plain) > least_ratio * error(reduced), "{} against {}", error(plain), error(reduced));
        assert_near(&reduced["mean_return"], plain["mean_return"].as_f64().unwrap(), 4.0 * error(plain));
    }
    // The published optimum, less the 0.1% that the cut-off takes.
    assert_near(&reduced[0]["mean_return"], 19.371368, 0.03);
}

#[test]
fn a_sampled_task_says_that_it_gets_no_control_variates() {
    let desk = Desk::new(
        "task T { limit 1 step; action draw { reward normal(0, 1) } } experiment E { agents random; evaluate with control variates }",
    );
    let output = desk.command(&["run", "a.task"]).ok();
    assert!(output.stderr.contains("plain means") && !output.stdout.contains("control variates"));
}

#[test]
fn training_returns_and_regret_follow_from_a_policy_that_never_changes() {
    let desk = Desk::new(
        "task T { discount 0.5; horizon 2 steps; action good { reward 4 } action poor { reward 1 } }
         experiment E {
           agents q_learning(policy = poor, explore = epsilon(0)); seeds 2; train 41 steps
           expect regret(q_learning) == 20 * (6 - 1.5) and training_return(q_learning) == 1.5
           expect undiscounted_return(q_learning) == 2
         }",
    );
    let result = &desk.results(&[])[0];
    for (key, value) in
        [("regret", 90.0), ("training_return", 1.5), ("undiscounted_return", 2.0), ("cut_off_rate", 1.0)]
    {
        assert_near(&result[key], value, 1e-6);
        assert_near(&result["runs"][1][key], value, 1e-6);
    }
    assert_eq!(result["curve"][3]["recent_training_return"], 1.5);
}

/// Left and right are swapped in the middle cell, so every deterministic policy loops.
const SWAPPED: &str = "task Swapped { discount 1; limit 100 steps; var x: 0..3 = 0; sensor blank = 0
    action go(way in {-1, 1}) { x = max(0, x + (if x == 1 then -way else way)) }
    reward -1; terminal when x == 3 }";

#[test]
fn a_greedy_policy_that_loops_is_pointed_out_and_exploration_frees_it() {
    let desk = Desk::new(SWAPPED);
    let flags = ["--agent", "q_learning(explore = epsilon(0.5))", "--agent", "random", "--seeds", "3"];
    let results = desk.results(&flags);
    assert_eq!((&results[0]["looping_runs"], &results[1]["looping_runs"]), (&Value::from(3), &Value::from(0)));
    assert!(
        desk.command(&[&["run", "a.task"], &flags[..]].concat())
            .ok()
            .stdout
            .contains("seems to loop when greedy, in 3 of 3")
    );

    // Acting at random takes 12 steps on average (Sutton and Barto's short corridor).
    let freed = desk.results(&[&flags[..], &["--evaluation-exploration", "1"]].concat());
    assert_near(&freed[0]["mean_return"], -12.0, 0.7);
    assert_eq!(freed[0]["looping_runs"], 0);
}

#[test]
fn an_agent_remembers_the_action_that_exploration_took_in_place_of_its_own() {
    // The second action pays if it repeats the first, which only the agent's memory of that can tell.
    let agents = "nsm, usm, u_tree, belief_learner, recurrent_q, window_q(explore = epsilon(0.3)), window_q(tabular = true), udm";
    let desk = Desk::new(format!(
        "task Again {{ discount 0.9; var first: -1..1 = -1; var over: bool = false; terminal when over; sensor begun = first >= 0
           action take(n in 0..1) {{ if first < 0 {{ first = n }} else {{ reward 1 when n == first; over = true }} }} }}
         experiment E {{ agents {agents}; seeds 1; train 6000 steps; evaluate 4000 episodes; evaluate with exploration 0.5 }}"
    ));
    // Only exploration's second action can be wrong. An agent that took its own choice for the first would earn 0.5625.
    for result in desk.results(&[]).as_array().unwrap() {
        assert!(
            (result["mean_return"].as_f64().unwrap() - 0.9 * 0.75).abs() < 0.03,
            "{}: {}",
            result["agent"],
            result["mean_return"]
        );
    }
}

#[test]
fn an_ending_that_pays_only_what_every_step_pays_is_no_success() {
    let success = |reward: &str| {
        let desk = Desk::new(format!(
            "task T {{ var x: 0..3 = 0; action on {{ x += 1 }} reward {reward}; terminal when x == 3 }}"
        ));
        desk.results(&["--agent", "random", "--steps", "0", "--seeds", "1"])[0]["success_rate"].take()
    };
    assert_eq!([success("1"), success("1 when x == 3"), success("x")], [0.0, 1.0, 1.0]);
}
