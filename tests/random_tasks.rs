//! What must hold of every task, tried on small random files and on the barest ones. `PROPTEST_CASES` asks for more.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Desk, command};

/// Over `x: 0..2`, `lit: bool` and the attention variable `gaze: bool`.
fn condition() -> impl Strategy<Value = &'static str> {
    select(
        &[
            "lit",
            "not lit",
            "x == 0",
            "x > 0 and lit",
            "x in {0, 2}",
            "gaze",
            "bernoulli(0.3)",
            "x == 2 or bernoulli(0.1)",
        ][..],
    )
}

fn statements() -> impl Strategy<Value = String> {
    let change = select(
        &[
            "x = (x + 1) % 3",
            "x = max(x - 1, 0)",
            "x = uniform(0..2)",
            "x = choose { 0.8: 2 - x, else: x }",
            "lit = not lit",
            "lit = bernoulli(x / 2)",
            "gaze = false",
        ][..],
    );
    let plain = prop_oneof![
        change.prop_map(str::to_owned),
        (-3..4, condition()).prop_map(|(amount, when)| format!("reward {amount} when {when}")),
    ];
    let branch = (condition(), plain.clone(), plain.clone())
        .prop_map(|(test, then, otherwise)| format!("if {test} {{ {then} }} else {{ {otherwise} }}"));
    prop::collection::vec(prop_oneof![plain, branch], 0..4).prop_map(|statements| statements.join("; "))
}

fn extra() -> impl Strategy<Value = String> {
    prop_oneof![
        condition().prop_map(|when| format!("terminal when {when} and x == 2")),
        statements().prop_map(|body| format!("step {{ {body} }}")),
        Just("reward x - 1 when last_action == one".to_owned()),
    ]
}

prop_compose! {
    fn task()(
        discount in select(&[0.1, 0.5, 0.7][..]),
        first in select(&["0", "uniform(0..2)", "uniform({0, 1})"][..]),
        [one, other] in [statements(), statements()],
        third in select(&["", "perceive look { gaze = not gaze; reward -0.1 }", "action stay { }"][..]),
        sensor in prop_oneof![condition(), select(&["gaze and lit", "lit != bernoulli(0.2)", "last_action == one and lit", "x"][..])],
        extras in prop::collection::vec(extra(), 0..2),
    ) -> String {
        format!(
            "task T {{ discount {discount}; var x: 0..2 = {first}; var lit: bool = bernoulli(0.5); attention gaze: bool = false
               action one {{ {one} }} action other {{ {other} }} {third}
               sensor seen = {sensor}; {} }}",
            extras.join("; ")
        )
    }
}

/// Random, the best memoryless found of each kind, the bounds on the optimum, and fully observed.
fn values(desk: &Desk, file: &str) -> [f64; 6] {
    let analysis = desk.command(&["analyze", file, "--json"]).ok().json();
    ["random", "memoryless", "memoryless_stochastic", "optimal/lower", "optimal/upper", "fully_observed"]
        .map(|key| analysis.pointer(&format!("/values/{key}")).and_then(|value| value.as_f64()).expect(key))
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(0), failure_persistence: None, max_shrink_iters: 30, ..Config::default() })]

    #[test]
    fn values_rise_with_what_is_known_and_survive_a_round_trip(text in task()) {
        const SLACK: f64 = 1e-7;
        let desk = Desk::new(text);
        let [random, memoryless, stochastic, lower, upper, observed] = values(&desk, "a.task");
        for [less, more] in [[random, stochastic], [memoryless, stochastic], [stochastic, lower], [lower, upper], [upper, observed]] {
            prop_assert!(less <= more + SLACK, "{less} > {more}");
        }
        desk.command(&["convert", "a.task", "-o", "b.POMDP"]).ok();
        desk.command(&["convert", "b.POMDP", "-o", "c.task"]).ok();
        let [random_again, _, _, least, most, observed_again] = values(&desk, "c.task");
        prop_assert!((random - random_again).abs() < SLACK && (observed - observed_again).abs() < SLACK);
        prop_assert!(least <= upper + SLACK && lower <= most + SLACK, "{least} to {most} misses {lower} to {upper}");
    }

    #[test]
    fn the_optimum_survives_pomdpx_and_each_form_of_the_policy_earns_its_value(text in task()) {
        const SLACK: f64 = 1e-6;
        let desk = Desk::new(text);
        let solved = desk.json(&["solve", "a.task", "--timeout", "0.2", "--save", "saved", "--rules", "--nodes", "8"]);
        let [lower, upper] = ["lower", "upper"].map(|key| solved[key].as_f64().unwrap());
        desk.command(&["convert", "a.task", "-o", "b.pomdpx"]).ok();
        let again = desk.json(&["solve", "b.pomdpx", "--timeout", "0.2"]);
        let [least, most] = ["lower", "upper"].map(|key| again[key].as_f64().unwrap());
        prop_assert!(least <= upper + SLACK && lower <= most + SLACK, "{least} to {most} misses {lower} to {upper}");
        let exact = desk.exact_return("saved", "a.task", &[]).as_f64().unwrap();
        prop_assert!((lower - SLACK..=upper + SLACK).contains(&exact), "{exact} is outside {lower} to {upper}");
        desk.write("a.task", desk.read("a.task") + solved["controller"]["source"].as_str().unwrap());
        let written = desk.exact_return("Planned", "a.task", &[]).as_f64().unwrap();
        prop_assert!((written - solved["controller"]["value"].as_f64().unwrap()).abs() < SLACK, "{written} for {solved}");
    }
}

/// Each task's body, and what any policy earns in it.
const BARE_TASKS: [(&str, f64); 9] = [
    ("discount 0.5; limit 3 steps; action one { reward 1 } action other { reward 1 }", 1.75),
    ("discount 0.5; limit 2 steps; var on: bool = false; action flip { on = not on; reward 2 when on }", 2.0),
    ("limit 5 steps; var on: bool = bernoulli(0.5); action flip { on = not on } action stay { }", 0.0),
    ("var over: bool = true; terminal when over; action one { reward 1 } action other { }", 0.0),
    ("terminal when true; action only { reward -1 }", -1.0),
    ("discount 0; limit 1 overt step; perceive look { } action wait { }", 0.0),
    ("var over: bool = true; terminal when over; perceive look { } action one { reward 1 }", 0.0),
    ("discount 1; terminal when true; limit 1 overt step; perceive look { } action only { }", 0.0),
    ("discount 1; limit 4 steps; action wait { } sensor blank = 0", 0.0),
];

#[test]
fn every_agent_survives_one_state_one_action_no_reward_and_an_end_at_once() {
    let listing = command(&["explain"]).ok().stdout;
    let table = listing.split_once("Algorithms\n").unwrap().1;
    let agents: Vec<&str> = table.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(agents.len() >= 16, "{listing}");
    for (body, value) in BARE_TASKS {
        // `lion` asks for something to look with.
        let agents: Vec<_> =
            agents.iter().copied().filter(|agent| *agent != "lion" || body.contains("perceive")).collect();
        let desk = Desk::new(format!(
            "task T {{ {body} }} experiment E {{ agents {}; seeds 1; train 300 steps; evaluate 10 episodes }}",
            agents.join(", ")
        ));
        let results = desk.results(&["--out", "out", "--save-agents"]);
        let returns: Vec<_> = results.as_array().unwrap().iter().map(|result| result["mean_return"].as_f64()).collect();
        assert_eq!(returns, vec![Some(value); agents.len()], "{body}");
        let saved = desk.contents("out/agents");
        assert_eq!(saved.len(), agents.len() - 1, "only the online planner has nothing to save");
        for name in saved.keys() {
            let verdict =
                desk.command(&["evaluate", &format!("out/agents/{name}"), "a.task", "--episodes", "2", "--json"]);
            assert_eq!(verdict.ok().json()["mean_return"], value, "{name} in {body}");
        }
    }
}
