//! `advise`.

use serde_json::Value;

use crate::support::{Desk, assert_near, read};

const TIGER: f64 = 19.371368;

fn advice(desk: &Desk, flags: &[&str]) -> Value {
    desk.json(&[&["advise", "a.task"], flags].concat())
}

#[test]
fn two_growls_give_the_belief_and_the_values_that_are_worked_by_hand() {
    let desk = Desk::new(read("tasks/tiger.task"));
    let left = 0.85 * 0.85 / (0.85 * 0.85 + 0.15 * 0.15);
    let ways = [
        ["--history", "listen: left, listen: left"],
        ["--history", " start : right;listen:growl=left pays −1\r\nlisten: (left), "],
        ["--history", "listen: right, open ( left ): ?, listen: left, listen: left"],
        ["--belief", &format!("tiger=left: {left}, right: {}", 1.0 - left)],
        ["--belief", &format!("left={left}")],
        ["--belief", &format!("[{left}, {}]", 1.0 - left)],
    ];
    for flags in ways {
        let found = advice(&desk, &flags);
        assert_eq!((&found["action"], &found["regret_bound"]), (&"open(right)".into(), &0.0.into()), "{flags:?}");
        assert_near(&found["belief"]["tiger=left"], left, 1e-12);
        assert_near(&found["marginals"]["tiger"]["left"], left, 1e-12);
        for end in 0..2 {
            assert_near(&found["action_values"]["open(right)"][end], 110.0 * left - 100.0 + 0.95 * TIGER, 1e-5);
        }
    }
    assert_near(&advice(&desk, &[])["action_values"]["listen"][0], TIGER, 1e-5);
}

#[test]
fn it_plans_from_a_belief_that_the_start_never_leads_to() {
    let desk = Desk::new(read("tests/faults/crying_baby.task"));
    for (belief, action) in [("hungry: 0.2820", "ignore"), ("hungry: 0.2821", "feed")] {
        assert_eq!(advice(&desk, &["--belief", belief])["action"], action);
    }
    assert_near(
        &advice(&desk, &["--history", "feed: not crying, ignore: crying"])["belief"]["hungry=true"],
        8.0 / 17.0,
        1e-12,
    );
}

#[test]
fn a_horizon_counts_the_steps_that_are_left() {
    let desk = Desk::new(read("tasks/tiger.task"));
    let found = advice(&desk, &["--horizon", "2", "--history", "listen: left"]);
    assert_eq!(found["action_values"]["listen"], serde_json::json!([-1.0, -1.0]));
    assert_near(&found["action_values"]["open(right)"][1], -6.5, 1e-12);
    desk.command(&["advise", "a.task", "--horizon", "1", "--history", "listen: left"]).fails(1, "over after 1 step");
}

#[test]
fn rewards_inform_the_belief_only_where_they_are_visible() {
    let desk = Desk::new(read("tests/faults/informative_reward.task"));
    let history = ["--history", "pull(left) pays 0"];
    assert_eq!(advice(&desk, &history)["belief"]["good=right"], 0.5);
    let seeing = advice(&desk, &[&history[..], &["--rewards", "visible"]].concat());
    assert_eq!((&seeing["belief"]["good=right"], &seeing["action"]), (&1.0.into(), &"pull(right)".into()));
}

#[test]
fn an_action_that_may_lose_for_ever_has_no_bounds() {
    let desk = Desk::new(
        "task T { discount 1; states home, pit, out; start home; terminal when state == out
        action leave { reward -1; home -> out } action jump { reward -1; home -> pit } }",
    );
    assert_eq!(advice(&desk, &[])["action_values"], serde_json::json!({ "leave": [-1.0, -1.0], "jump": [null, null] }));
}

#[test]
fn a_policy_gives_its_own_action_and_is_told_what_that_loses() {
    let desk = Desk::new(read("tasks/tiger.task"));
    desk.command(&["solve", "a.task", "--save", "saved", "-o", "other"]).ok();
    let bold = advice(&desk, &["--load", "Count(1)", "--history", "listen: left"]);
    assert_eq!([&bold["action"], &bold["best_action"]], ["open(right)", "listen"]);
    assert_near(&bold["regret_bound"], 21.4435 - (-6.5 + 0.95 * TIGER), 1e-3);
    for policy in ["saved", "other.pg", "other.alpha", "Count"] {
        let found = advice(&desk, &["--load", policy, "--history", "listen: right, listen: right"]);
        assert_eq!([&found["action"], &found["policy"]], ["open(left)", policy]);
    }
    // The graph has no node for a third `listen`.
    let afresh = advice(&desk, &["--load", "saved", "--history", "listen: left, listen: left, listen: right"]);
    assert_eq!((&afresh["action"], &afresh["policy"]), (&"listen".into(), &Value::Null));
    desk.command(&["advise", "a.task", "--load", "Count", "--belief", "left: 1"]).fails(1, "acts on a history");
}

#[test]
fn an_opening_observation_is_asked_for_only_if_it_matters() {
    let desk = Desk::new(read("tests/faults/opening.task") + "policy Follow for Hint { act pick(hint) }");
    desk.command(&["advise", "a.task", "--load", "Follow"]).fails(1, "the opening observation");
    assert_eq!(advice(&desk, &["--load", "Follow", "--history", "start: right"])["action"], "pick(right)");
    assert_eq!(advice(&desk, &["--load", "Follow", "--history", "pick(left): right"])["action"], "pick(right)");
    assert_near(&advice(&desk, &["--history", "start: right"])["belief"]["side=right"], 0.8, 1e-12);
}

#[test]
fn many_states_are_shown_by_their_variables() {
    let shown = Desk::new(read("tasks/rock_sample.task"))
        .command(&["advise", "a.task", "--history", "east: false"])
        .ok()
        .stdout;
    let words = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("x 1 y 2 good[0] false 0.5 and true 0.5"), "{shown}");
}

#[test]
fn what_cannot_have_happened_is_refused_at_its_step() {
    let desk = Desk::new(
        "task T { var x: 0..3 = 0; terminal when x == 3; action on { reward 1; x += 1 } action stay { }
        sensor place = x; sensor odd = x % 2 == 1; sensor coin = bernoulli(0.5) }",
    );
    assert_eq!(advice(&desk, &["--history", "on: (1, true), stay: (1, odd, false)"])["belief"]["x=1"], 1.0);
    let mistakes = [
        ("--history", "on: (1, true), on: (1, true)", "step 2 of the history is impossible: that cannot be seen"),
        ("--history", "on: ?, on: ?, on: ?", "step 3 of the history is impossible: the episode would have ended"),
        ("--history", "start: (2, false)", "the start of the history is impossible"),
        ("--history", "on: ?, sty: ?", "in step 2 of the history, `T` has no action `sty`"),
        ("--history", "on: (7, true)", "the sensor `place` cannot show `7`"),
        ("--history", "on: 1", "expected 2 readings, but found 1"),
        ("--belief", "x=0: 0.5, x=1: 0.2, x=2: 0.2", "add up to 0.9"),
        ("--belief", "x=3: 1", "the episode is over"),
        ("--belief", "x=9: 1", "no state that can be reached is `x=9`"),
        ("--belief", "0.5 0.5", "expected 3 numbers"),
        ("--belief", "x=0: 0.5, x=0: 0.5", "given twice"),
    ];
    for (flag, text, complaint) in mistakes {
        desk.command(&["advise", "a.task", flag, text]).fails(1, complaint);
    }
}

#[test]
fn a_long_whole_number_is_not_taken_for_its_neighbour() {
    for values in ["big..big + 1", "{9007199254740992, 9007199254740993}"] {
        let desk = Desk::new(format!(
            "const big = 9007199254740992
             task T {{ discount 0.5; var odd: bool = bernoulli(0.5); action a {{ }} sensor s: {values} = big + int(odd) }}"
        ));
        assert_eq!(advice(&desk, &["--history", "a: 9007199254740993"])["belief"]["odd=true"], 1.0);
    }
}
