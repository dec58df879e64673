use crate::support::{Desk, assert_near, read};

fn doors() -> String {
    read("tests/examples/doors.task")
}

#[test]
fn lion_finds_the_prize_and_suppresses_just_the_inputs_that_hide_it() {
    let desk = Desk::new(doors());
    let result = &desk.results(&["--agent", "lion", "--seeds", "5"])[0];
    assert_near(&result["success_rate"], 1.0, 0.0);
    let mut suppressed: Vec<String> = serde_json::from_value(result["attention"]["suppressed"].clone()).unwrap();
    suppressed.sort();
    assert_eq!(suppressed, ["looking_at=0", "looking_at=1", "looking_at=2"]);
    assert_near(&result["attention"]["looks"]["look(1)"], 0.5, 0.1);
    for fact in ["suppressed_inputs", "inconsistent_inputs", "rightly_suppressed_inputs"] {
        assert_near(&result["runs"][0]["learned"][fact], 3.0, 0.0);
    }
}

#[test]
fn lion_repeats_a_look_to_reach_a_distant_sign() {
    let desk = Desk::new(
        "task Sign {
          var answer: bool = bernoulli(0.5)
          var said: bool = false
          attention gaze: 0..3 = 0
          perceive back { gaze = max(gaze - 1, 0) }
          perceive on { gaze = min(gaze + 1, 3) }
          action say(guess in {true, false}) { reward 1 when guess == answer; said = true }
          terminal when said
          sensor gaze = gaze
          sensor sign = gaze == 3 and answer
        }",
    );
    assert_near(&desk.results(&["--agent", "lion"])[0]["success_rate"], 1.0, 0.0);
}

#[test]
fn the_statistical_monitor_copes_with_negative_rewards() {
    let desk = Desk::new(doors().replace("reward 1 when door == prize", "reward if door == prize then -1 else -5"));
    let result = &desk.results(&["--agent", "lion(monitor = statistical)", "--steps", "50000"])[0];
    assert!(result["mean_return"].as_f64().unwrap() >= -1.0, "{}", result["mean_return"]);
}

#[test]
fn lion_needs_both_kinds_of_action() {
    let run = |task: &str| Desk::new(task).command(&["run", "a.task", "--agent", "lion"]);
    run(&read("tests/examples/corridor.task")).fails(1, "it needs `perceive` actions");
    run("task T { attention on: bool = false; perceive flip { on = not on } }").fails(1, "it needs an overt action");
}
