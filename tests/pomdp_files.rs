use crate::diagrams::{drawn, labels};
use crate::planning::EXAMPLES;
use crate::support::{Desk, assert_near, command, read};

const PAID_BY_SIGHT: &str = "discount: 0.5
values: reward
states: here there attic
actions: wait
observations: heads tails
start: here
T: wait : * : there 1
O: wait uniform
R: wait : * : * : heads 2
";

#[test]
fn the_cases_have_the_values_worked_out_by_hand() {
    for line in read("tests/pomdp/expected.tsv").lines().skip(1) {
        let [file, expected, _] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let output = command(&["solve", &format!("tests/pomdp/{file}"), "--json"]);
        match expected.parse() {
            Ok(value) => ["lower", "upper"].iter().for_each(|bound| assert_near(&output.json()[bound], value, 1e-5)),
            Err(_) => _ = output.fails(1, &format!("{file}:9:")).fails(1, "1.2"),
        }
    }
}

#[test]
fn a_round_trip_keeps_the_optimal_value() {
    for (name, _, [_, _, optimal, _]) in EXAMPLES {
        let desk = Desk::new(read(&format!("tests/examples/{name}.task")));
        for [from, to] in [["a.task", "b.POMDP"], ["b.POMDP", "c.task"], ["c.task", "d.pomdp"]] {
            desk.command(&["convert", from, "-o", to]).ok();
            assert_near(&desk.command(&["solve", to, "--json"]).ok().json()["lower"], optimal, 3e-6);
        }
    }
}

#[test]
fn convert_keeps_its_input_and_says_what_is_lost() {
    let desk = Desk::new(read("tests/examples/tmaze.task"));
    desk.command(&["convert", "a.task", "-o", "./a.task"]).fails(1, "its own input");
    desk.command(&["convert", "a.task", "-o", "a.txt"]).fails(2, ".task, .POMDP, .pomdpx");
    assert!(desk.command(&["convert", "a.task", "-o", "a.POMDP"]).ok().stderr.contains("leaves out the limit"));
}

#[test]
fn every_command_takes_a_pomdp_file() {
    let desk = Desk::new("");
    desk.write("coin.POMDP", PAID_BY_SIGHT);
    let lint = desk.command(&["lint", "coin.POMDP"]).ok().stderr;
    assert!(
        lint.contains("unreachable-state") && lint.contains("`attic`") && lint.contains("coin.POMDP:3:1"),
        "{lint}"
    );
    assert_eq!(labels(&drawn(&desk, &["coin.POMDP"])["objects"]), ["here", "there"]);
    assert_eq!(desk.command(&["analyze", "coin.POMDP", "--json"]).ok().json()["states"], 2);
    desk.command(&["test", "coin.POMDP"]).ok();
    desk.command(&["run", "coin.POMDP", "--task", "T"]).fails(1, "holds one model");

    // A reward is paid as drawn, so single steps earn 0 or 2, never their mean.
    let flags = ["run", "coin.POMDP", "--json", "--agent", "planner", "--steps", "0", "--limit", "1", "--seeds", "4"];
    let result = &desk.command(&flags).ok().json()["results"][0];
    assert_near(&result["mean_return"], 1.0, 0.1);
    assert!(result["interval"][1].as_f64() > result["interval"][0].as_f64());
}

#[test]
fn flags_supply_the_discount_and_the_first_observation() {
    let desk = Desk::new("");
    desk.write("a.POMDP", PAID_BY_SIGHT.replace("discount: 0.5\n", ""));
    desk.command(&["solve", "a.POMDP"]).fails(1, "--discount");
    assert_near(&desk.command(&["solve", "a.POMDP", "--json", "--discount", "0.75"]).ok().json()["lower"], 4.0, 1e-5);
    desk.command(&["run", "a.POMDP", "--discount", "1"]).fails(1, "--limit");
    let informed =
        command(&["solve", "tests/pomdp/obs_on_next_state.POMDP", "--json", "--first-observation"]).ok().json();
    assert_near(&informed["lower"], 20.0, 1e-5);
}

#[test]
fn having_no_first_observation_makes_no_states_look_alike() {
    let desk = Desk::new("");
    let text = "discount: 0.9\nvalues: reward\nstates: a b c\nactions: go\nobservations: x y\nT: go uniform\nO: go\n1 0\n1 0\n0 1\n";
    desk.write("a.POMDP", text);
    assert_eq!(desk.command(&["analyze", "a.POMDP", "--json"]).ok().json()["aliased"], serde_json::json!([["a", "b"]]));
}
