//! Policies that are saved by `solve`, or written in the language.

use crate::support::{Desk, assert_near, read};

const TIGER: f64 = 19.371368;

fn tiger(more: &str) -> Desk {
    Desk::new(read("tasks/tiger.task") + more)
}

/// Listening until the lead is `k`, by the gambler's ruin: the discounted chances of each end, and the cost on the way.
fn counting_value(k: i32, accuracy: f64) -> f64 {
    let (up, down) = (0.95 * accuracy, 0.95 * (1.0 - accuracy));
    let root = (1.0 - 4.0 * up * down).sqrt();
    let [small, large] = [1.0 - root, 1.0 + root].map(|end| end / (2.0 * up));
    let right = 1.0 / (small.powi(k) + large.powi(k));
    let wrong = right * (down / up).powi(k);
    (10.0 * right - 100.0 * wrong - (1.0 - right - wrong) / 0.05) / (1.0 - 0.95 * (right + wrong))
}

#[test]
fn a_written_policy_is_worth_its_closed_form() {
    let desk = tiger("task Deaf extends Tiger(accuracy = 0.7) { }");
    assert_near(&desk.exact_return("Count(k = 2)", "a.task", &[]), TIGER, 1e-6);
    assert_near(&desk.exact_return("Count(1)", "a.task", &[]), counting_value(1, 0.85), 1e-9);
    assert_near(&desk.exact_return("Count(k = 3)", "a.task", &["--task", "Deaf"]), counting_value(3, 0.7), 1e-9);
    // Three steps: two growls agree with probability 0.745, and then a door is opened.
    let limited = -1.95 + 0.9025 * (0.7225 * 10.0 - 0.0225 * 100.0 - 0.255);
    assert_near(&desk.exact_return("Count", "a.task", &["--limit", "3"]), limited, 1e-12);
}

#[test]
fn a_policy_may_be_random_or_keep_a_belief_and_reads_its_tasks_parameters() {
    let desk = tiger(
        "policy Any for Tiger { act uniform({listen, open(left), open(right)}) }
         policy Jitter for Tiger { act if uniform_real(0, 1) < 2 then listen else open(left) }
         policy Bayes for Tiger {
           var tiger: real = 0.5
           fn fit(side) = if growl == side then accuracy else 1 - accuracy
           observe {
             tiger = if last_action == listen then tiger * fit(left) / (tiger * fit(left) + (1 - tiger) * fit(other(left))) else 0.5
           }
           act if tiger > 0.9 then open(right) else if tiger < 0.1 then open(left) else listen
         }",
    );
    assert_near(&desk.exact_return("Any", "a.task", &[]), (-1.0 - 45.0 - 45.0) / 3.0 / 0.05, 1e-9);
    assert_near(&desk.exact_return("Bayes", "a.task", &[]), TIGER, 1e-6);
    let sampled = desk.json(&["evaluate", "Jitter", "a.task", "--episodes", "5"]);
    assert!(sampled["exact_return"].is_null());
    assert_near(&sampled["interval"][0], -20.0, 0.03);
}

#[test]
fn a_policy_serves_as_an_agent_and_a_sweep_sets_its_parameter() {
    let desk = Desk::new(
        "use \"tiger.task\"\nagent Bold = Count(k = 1)\nexperiment E { task Tiger; agents Count, Bold(k = 2); sweep k in [1, 3]; seeds 2; train 0 steps }",
    );
    desk.write("tiger.task", read("tasks/tiger.task"));
    let results = desk.results(&["--out", "out", "--save-agents"]);
    for (result, k) in results.as_array().unwrap().iter().zip([1, 2, 3, 2]) {
        assert_near(&result["mean_return"], counting_value(k, 0.85), 4.0 * result["standard_error"].as_f64().unwrap());
    }
    assert_near(&desk.exact_return("Bold", "a.task", &[]), counting_value(1, 0.85), 1e-9);
}

#[test]
fn a_policy_is_scored_under_the_rule_that_it_was_made_for() {
    let desk = Desk::new(read("tests/faults/informative_reward.task") + "
        policy Stay for Lever { act pull(left) }
        policy Switch for Lever { act if last_action == none or last_action == pull(left) and last_reward > 0 then pull(left) else pull(right) }");
    desk.command(&["solve", "a.task", "--rewards", "visible", "--save", "seeing"]).ok();
    desk.command(&["solve", "a.task", "--rewards", "hidden", "--save", "blind"]).ok();
    for (policy, value) in [("Stay", 5.0), ("Switch", 9.5), ("seeing", 9.5), ("blind", 5.0)] {
        let found = desk.json(&["evaluate", policy, "a.task", "--episodes", "2"]);
        ["exact_return", "optimal_value"].iter().for_each(|key| assert_near(&found[key], value, 1e-6));
    }
    desk.command(&["evaluate", "Switch", "a.task", "--rewards", "hidden"]).fails(1, "rewards are hidden");
}

#[test]
fn an_exact_return_raises_an_optimum_that_the_planner_has_not_reached() {
    let desk = Desk::new(
        "task Recall {
           discount 0.9
           var card[i in 0..3]: 0..3 = uniform(0..3)
           action say(guess in 0..3) {
             reward 1 when guess == card[0]
             for i in 0..2 { card[i] = card[i + 1] }
             card[3] = uniform(0..3)
           }
           sensor top = card[3]
         }
         policy Queue(wait = 3) for Recall {
           var seen[i in 0..3]: 0..3 = 0
           observe { for i in 0..2 { seen[i] = seen[i + 1] }; seen[3] = top }
           act say(seen[3 - wait])
         }",
    );
    let best = 0.25 * (1.0 + 0.9 + 0.81) + 0.729 / 0.1;
    let quickly = ["--agent", "random", "--steps", "0", "--seeds", "1", "--planning-effort", "0.00001"];
    let result = &desk.results(&quickly)[0];
    assert_eq!(result["optimal_source"], "policy");
    assert_near(&result["optimal_bounds"][0], best, 1e-9);
    // With defaults that are no good, it takes the arguments of the run.
    desk.write("a.task", desk.read("a.task").replace("wait = 3", "wait = 0"));
    assert_eq!(desk.results(&quickly)[0]["optimal_source"], "planner");
    assert_near(&desk.results(&[&quickly[..], &["--agent", "Queue(3)"]].concat())[0]["optimal_bounds"][0], best, 1e-9);
}

#[test]
fn a_fault_counts_only_if_the_policy_can_meet_it() {
    let desk = Desk::new(
        "task T { discount 1; horizon 3 steps; action go { reward 1 } }
         policy Tally(most = 3) for T { var n: 0..most = 0; observe { n += 1 }; act go }",
    );
    assert_eq!(desk.exact_return("Tally", "a.task", &[]), 3.0);
    desk.command(&["lint", "a.task"]).ok();
    desk.command(&["evaluate", "Tally(2)", "a.task"]).fails(1, "`n` would be 3");
    desk.write("a.task", desk.read("a.task").replace("most = 3", "most = 2"));
    desk.command(&["lint", "a.task"]).fails(1, "`n` would be 3");
}

#[test]
fn a_saved_policy_earns_its_bound_however_early_planning_stops() {
    let desk = Desk::new(read("tasks/rock_sample.task"));
    desk.write(
        "walk.task",
        "task Walk { discount 1; var x: 0..3 = uniform(0..2); terminal when x == 3; sensor s = 0
        action on { reward -1; if bernoulli(0.5) { x += 1 } } action back { reward -1; x = 0 } }",
    );
    let cases = [("a.task", &[][..]), ("a.task", &["--horizon", "30"]), ("walk.task", &[])];
    for ((file, flags), timeout) in cases.into_iter().flat_map(|case| ["0", "0.01", "5"].map(|timeout| (case, timeout)))
    {
        let solved = desk.json(&[&["solve", file, "--timeout", timeout, "--save", "p"], flags].concat());
        let exact = desk.exact_return("p", file, flags).as_f64().unwrap();
        assert!(solved["lower"].as_f64().is_none_or(|lower| exact >= lower - 1e-9), "{exact} for {solved}");
    }
    assert_near(&desk.exact_return("p", "walk.task", &[]), -4.0, 1e-5);
    let planned = desk.json(&["run", "walk.task", "--agent", "planner", "--steps", "0", "--seeds", "2"]);
    assert_near(&planned["results"][0]["mean_return"], -4.0, 0.3);
    desk.command(&["run", "walk.task", "--agent", "q_learning"]).fails(1, "might never end");
}

#[test]
fn the_planner_plays_a_task_too_large_to_be_planned_for_a_score() {
    let desk = Desk::new(
        "task Far { discount 0.5; var x: 0..100_500 = 0; action on { reward 1; x = min(x + 1, 100_500) } action rest { } sensor s = 0 }",
    );
    let result = &desk.results(&["--agent", "planner", "--steps", "0", "--seeds", "1", "--planning-effort", "0.05"])[0];
    assert_near(&result["mean_return"], 2.0, 0.003);
    assert_near(&result["optimal_bounds"][0], 2.0, 1e-6);
}

#[test]
fn a_saved_policy_is_refused_with_the_cause_where_it_cannot_be_used() {
    let desk = tiger("task Wider extends Tiger { var mood: bool = false }\ntask Other { action listen { reward 1 } }");
    desk.command(&["solve", "a.task", "--save", "p.policy"]).ok();
    let saved: serde_json::Value = serde_json::from_str(&desk.read("p.policy")).unwrap();
    assert_eq!(
        [&saved["states"][0], &saved["actions"][1], &saved["observations"][1]],
        ["tiger=left", "open(left)", "right"]
    );
    assert_near(&desk.exact_return("p.policy", "a.task", &["--task", "Tiger(0.7)"]), counting_value(2, 0.7), 1e-9);
    assert!(
        desk.command(&["play", "a.task", "--load", "p.policy", "--limit", "2"])
            .ok()
            .stdout
            .contains("listen: reward -1")
    );

    desk.command(&["evaluate", "p.policy", "a.task", "--task", "Wider"])
        .fails(1, "the first has 1 variable, and the second 2");
    desk.command(&["evaluate", "p.policy", "a.task", "--task", "Other"])
        .fails(1, "only the first has the action `open(left)`");
    desk.command(&["evaluate", "Count", "a.task", "--task", "Other"]).fails(1, "a policy for `Tiger`, not for `Other`");
    desk.command(&["evaluate", "Cont", "a.task"]).fails(1, "did you mean `Count`");
    desk.command(&["solve", "a.task", "--save", "a.task"]).fails(1, "overwrite its own input");
    let text = desk.read("p.policy");
    let spoiled = [
        (text.replacen("\"format\": 1", "\"format\": 2", 1), "a newer release"),
        (text.replace("\"plan_actions\": \"1", "\"plan_actions\": \"2"), "changed or damaged"),
        (text[..text.len() / 2].to_owned(), "damaged"),
    ];
    for (text, complaint) in spoiled {
        desk.write("bad", text);
        desk.command(&["evaluate", "bad", "a.task"]).fails(1, complaint);
    }
}

#[test]
fn the_words_of_a_policy_are_still_free_as_names() {
    let desk = Desk::new(
        "const policy = 2\ntask T { discount 0.5; var act: 0..2 = policy; action observe { reward act } sensor last_reward = act }",
    );
    assert_near(&desk.json(&["solve", "a.task"])["lower"], 4.0, 1e-6);
}

#[test]
fn an_exact_return_is_given_up_within_a_step_that_is_too_much_work() {
    let desk = Desk::new(
        "task T { discount 0.5; limit 2 steps; var x: bool = true; action a { reward 1 } sensor s[i in 1..12] = x == bernoulli(0.7) }
         policy Loops for T {
           var n: int = 0
           observe { n = count(bernoulli(0.5) for i in 1..15); n = count(i % 3 == n for i in 0..n + 100000) }
           act a
         }
         policy Wide for T {
           var c[i in 0..99999]: bool = false
           observe { for i in 0..14 { c[i] = bernoulli(0.5) } }
           act a
         }
         policy Both for T {
           var n: int = 0
           observe { n = sum(2 ^ i * int(s[i]) + 2 ^ (i + 20) * int(bernoulli(0.5)) for i in 1..12) }
           act a
         }",
    );
    desk.command(&["lint", "a.task"]).ok();
}
