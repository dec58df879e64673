//! What `solve` says of the policy: thresholds, rules, source and sweeps.

use crate::papers::keep_current;
use crate::support::{Desk, assert_near, read};

#[test]
fn the_crying_baby_is_fed_at_the_published_threshold() {
    let desk = Desk::new(read("tests/faults/crying_baby.task"));
    let shown = desk.command(&["solve", "a.task"]).ok().stdout;
    assert!(shown.contains("feed    once P(hungry) is over 0.28206"), "{shown}");
}

#[test]
fn each_value_of_an_observed_variable_has_its_own_threshold() {
    // A gamble that wins `prize` or loses 1 is worth taking once its chance is over 1 / (1 + prize).
    let desk = Desk::new(
        "task T { var prize: 1..3 = uniform(1..3); var lucky: bool = bernoulli(0.5); terminal when true
           action pass { } action bet { reward if lucky then prize else -1 } sensor offer = prize }",
    );
    let found = desk.json(&["solve", "a.task", "--plot", "v.svg"]);
    for (own, prize) in found["thresholds"].as_array().unwrap().iter().zip(1..) {
        assert_eq!(
            [&own["given"], &own["event"], &own["regions"][1]["action"]],
            [&*format!("prize={prize}"), "lucky", "bet"]
        );
        assert_near(&own["regions"][1]["from"], 1.0 / f64::from(1 + prize), 1e-9);
    }
    let svg = desk.read("v.svg");
    assert!(roxmltree::Document::parse(&svg).is_ok() && svg.contains("T where prize=3"));
}

#[test]
fn there_is_no_value_function_where_three_states_look_alike() {
    let desk = Desk::new(
        "task T { var x: 0..2 = uniform(0..2); action say(n in 0..2) { reward 1 when n == x } sensor s = 0 }",
    );
    assert_eq!(desk.json(&["solve", "a.task"])["thresholds"], serde_json::json!([]));
    desk.command(&["solve", "a.task", "--plot", "v.svg"]).fails(1, "no value function to draw");
}

#[test]
fn the_source_of_a_controller_earns_what_the_controller_does() {
    let files = [
        ("tasks/tiger.task", &[][..]),
        ("tasks/cheese.task", &[]),
        ("tasks/rock_sample.task", &[]),
        ("tasks/load_unload.task", &[]),
        ("tests/faults/opening.task", &[]),
        ("tests/faults/informative_reward.task", &["--rewards", "visible"]),
    ];
    for (file, flags) in files {
        let desk = Desk::new(read(file));
        let value =
            desk.json(&[&["solve", "a.task", "--rules"], flags].concat())["controller"]["value"].as_f64().unwrap();
        let source = desk.command(&[&["solve", "a.task", "--source"], flags].concat()).ok().stdout;
        desk.write("a.task", read(file) + &source);
        assert_near(&desk.exact_return("Planned", "a.task", &[&["--limit", "2000"], flags].concat()), value, 1e-6);
    }
}

#[test]
fn a_sweep_finds_where_the_first_action_changes() {
    // Paying `fee` to look wins 10 a step later, where guessing wins 5 now.
    let desk = Desk::new(
        "task T(fee = 1.0, tries = 1) { discount 0.9; var side: bool = bernoulli(0.5); terminal when last_action == guess
           action look { reward -fee * tries } action guess(way in bool) { reward 10 when way == side }
           sensor seen = last_action == look and side }",
    );
    let change = &desk.json(&["solve", "a.task", "--sweep", "fee in [1, 2, 7]"])["changes"][0];
    assert_eq!([&change["before"], &change["after"]], ["look", "guess(false)"]);
    (0..2).for_each(|end| assert_near(&change["between"][end], 4.0, 0.002));
    let whole = desk.json(&["solve", "a.task", "--task", "T(0.6)", "--sweep", "tries in [1, 20]"]);
    assert_eq!(whole["changes"][0]["between"], serde_json::json!([6, 7]));
    desk.command(&["solve", "a.task", "--sweep", "fe in [1]"]).fails(1, "did you mean `fee`");
}

#[test]
fn the_picture_in_the_guide_is_what_its_command_draws() {
    let (guide, path) = (read("docs/guide/decisions.md"), "docs/figures/value-function.svg");
    let desk = Desk::new(guide.split("```task\n").nth(1).unwrap().split("```").next().unwrap());
    desk.command(&["solve", "a.task", "--plot", "v.svg"]).ok();
    keep_current(path, read(path) == desk.read("v.svg"), &desk.read("v.svg"));
}
