//! The random, memoryless and optimal values describe the episodes that are run, and say how sure they are.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::{Desk, assert_near, read};

const STATES: usize = 3;

/// Two next states, the chance of the first, and the reward of each.
type Move = ([usize; 2], f64, [i32; 2]);

/// A task given by tables, so that the test can solve it by itself. State 2 may be an ending.
#[derive(Clone, Debug)]
struct Tables {
    /// By state and action.
    moves: [[Move; 2]; STATES],
    /// By state, the chance that the sensor is on.
    lamp: [f64; STATES],
    ends: bool,
    /// Such as `limit`, with its steps and the discount.
    length: (&'static str, u32, f64),
    rule: &'static str,
}

prop_compose! {
    fn tables()(
        moves in proptest::array::uniform3(proptest::array::uniform2((
            [0..STATES, 0..STATES], select(&[0.25, 0.5, 1.0][..]), [-1..2, -1..2],
        ))),
        lamp in proptest::array::uniform3(select(&[0.0, 0.25, 0.5, 1.0][..])),
        ends in any::<bool>(),
        length in (select(&["", "limit", "horizon"][..]), 1..5u32, select(&[0.7, 1.0][..])),
        rule in select(&["", "rewards hidden", "rewards visible"][..]),
    ) -> Tables {
        // With no end, the search stops where the discount leaves little.
        Tables { moves, lamp, ends, length: if length.0.is_empty() { ("", 5, 0.2) } else { length }, rule }
    }
}

impl Tables {
    fn text(&self, name: usize) -> String {
        let (word, steps, discount) = self.length;
        let length = if word.is_empty() { String::new() } else { format!("{word} {steps} steps") };
        let action = |action: usize| {
            let branch = |state: usize| {
                let ([one, other], chance, [pays, else_pays]) = self.moves[state][action];
                format!(
                    "if x == {state} {{ if bernoulli({chance}) {{ x = {one}; reward {pays} }} else {{ x = {other}; reward {else_pays} }} }}"
                )
            };
            format!("action a{action} {{ {} }}", [0, 1, 2].map(branch).join(" else "))
        };
        format!(
            "task T{name} {{ discount {discount}; {length}\n{}\nvar x: 0..2 = uniform(0..1); {} {} terminal when x == 2 and {}
               sensor lamp = bernoulli({:?}[x]) }}\n",
            self.rule, action(0), action(1), self.ends, self.lamp
        )
    }

    /// Of the best policy or the random one, by trying every history. `weights` are joint chances, as the sensor is read.
    fn value(&self, weights: [f64; STATES], steps: u32, is_random: bool) -> f64 {
        let on_seeing = |is_on: bool| {
            let belief = [0, 1, 2].map(|x| weights[x] * if is_on { self.lamp[x] } else { 1.0 - self.lamp[x] });
            let [one, other] = [0, 1].map(|action| self.action_value(belief, action, steps, is_random));
            if is_random { (one + other) / 2.0 } else { one.max(other) }
        };
        if steps == 0 || weights == [0.0; STATES] { 0.0 } else { on_seeing(true) + on_seeing(false) }
    }

    fn action_value(&self, belief: [f64; STATES], action: usize, steps: u32, is_random: bool) -> f64 {
        let (mut paid, mut by_reward) = (0.0, BTreeMap::<i32, [f64; STATES]>::new());
        for (weight, (next, chance, rewards)) in belief.into_iter().zip(self.moves.map(|moves| moves[action])) {
            for ((next, chance), reward) in next.into_iter().zip([chance, 1.0 - chance]).zip(rewards) {
                paid += weight * chance * f64::from(reward);
                let seen = by_reward.entry(if self.rule == "rewards hidden" { 0 } else { reward }).or_default();
                seen[next] += if self.ends && next == 2 { 0.0 } else { weight * chance };
            }
        }
        paid + self.length.2 * by_reward.into_values().map(|next| self.value(next, steps - 1, is_random)).sum::<f64>()
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn on_200_generated_tasks_the_planner_scores_1_random_scores_0_and_brute_force_lies_within_the_bounds() {
    let mut runner = TestRunner::deterministic();
    let tasks: Vec<Tables> = (0..200).map(|_| tables().new_tree(&mut runner).unwrap().current()).collect();
    let names: Vec<String> = (0..tasks.len()).map(|name| format!("T{name}")).collect();
    let text: String = tasks.iter().enumerate().map(|(name, task)| task.text(name)).collect();
    let desk = Desk::new(format!(
        "{text}experiment E {{ task {}; agents planner, random; seeds 1; train 0 steps; evaluate 2000 episodes }}",
        names.join(", ")
    ));
    for flags in [&["--planning-effort", "0.02"][..], &["--planning-effort", "0.02", "--control-variates"]] {
        let results = desk.results(flags);
        assert_eq!(results.as_array().unwrap().len(), 2 * tasks.len());
        for (task, results) in tasks.iter().zip(results.as_array().unwrap().chunks(2)) {
            let [optimum, random] =
                [false, true].map(|is_random| task.value([0.5, 0.5, 0.0], task.length.1, is_random));
            let unsearched = if task.length.0.is_empty() { 0.2f64.powi(5) / 0.8 } else { 0.0 } + 1e-6;
            let [lower, upper] = [0, 1].map(|end| number(&results[0]["optimal_bounds"][end]));
            assert!(lower - unsearched <= optimum && optimum <= upper + unsearched && upper - lower < 1e-5, "{task:?}");
            assert_near(&results[0]["random_value"], random, unsearched);
            assert!(number(&results[0]["memoryless_bounds"][0]) <= optimum + unsearched, "{task:?}");
            // Of 800 means, one would stray five standard errors in about one such test in 2000.
            for (result, expected) in results.iter().zip([optimum, random]) {
                let allowed = 5.0 * number(&result["standard_error"]) + 3.0 * unsearched;
                assert!((number(&result["mean_return"]) - expected).abs() <= allowed, "{result} for {task:?}");
            }
        }
    }
}

const RECALL: &str = "tests/faults/repeat_previous.task";
const UNSETTLED: [&str; 8] = ["--agent", "random", "--steps", "100", "--seeds", "2", "--planning-effort", "0.001"];

#[test]
fn an_unsettled_optimum_is_a_range_wherever_it_appears() {
    let desk = Desk::new(read(RECALL));
    let result = desk.results(&[&UNSETTLED[..], &["--out", "out"]].concat())[0].take();
    let [lower, upper] = [0, 1].map(|end| number(&result["optimal_bounds"][end]));
    assert!(lower < 0.5 && upper >= 1.0 - 1e-9, "the true optimum is 1, but {result}");
    assert_eq!([&result["score"], &result["memory_gain"]], [&Value::Null; 2]);
    assert_eq!((&result["optimal_value"], &result["optimal_source"]), (&json!(lower), &json!("planner")));

    let printed = desk.command(&[&["run", "a.task"], &UNSETTLED[..]].concat()).ok().stdout;
    assert!(
        printed.contains("optimum from ") && printed.contains("upper bound") && !printed.contains("optimal"),
        "{printed}"
    );
    let figure = desk.read("out/figures/comparison-curves-1.svg");
    assert!(figure.contains("lower bound on the optimum") && !figure.contains("optimal"));
    assert!(desk.read("out/report.html").contains("optimum from "));
    let rows = desk.read("out/runs.csv");
    let row: BTreeMap<_, _> =
        rows.lines().next().unwrap().split(',').zip(rows.lines().nth(1).unwrap().split(',')).collect();
    assert_eq!((row["score"], row["optimal_lower"].parse(), row["optimal_upper"].parse()), ("", Ok(lower), Ok(upper)));
}

#[test]
fn more_effort_narrows_the_bounds_and_claims_can_ask_for_them() {
    let experiment = "experiment E { task Repeat(k = 2); agents planner; seeds 1; train 0 steps; planning effort 1e-5
        expect optimal_bounds()[0] <= 1 + 1e-9 and optimal_bounds()[1] >= 1 - 1e-9
        expect optimal_value() <= 1 + 1e-9
        expect score(planner) > 0.99 }";
    let desk = Desk::new(read(RECALL) + experiment);
    let hurried = desk.command(&["run", "a.task"]).fails(1, "score(planner) has no value").stdout;
    assert!(hurried.contains("by the lower bounds; the true figure is from "), "{hurried}");
    assert!(desk.command(&["run", "a.task", "--planning-effort", "1"]).ok().stdout.contains("optimal 1)"));
}

#[test]
fn the_yardsticks_stop_at_the_limit_and_solve_says_that_it_does_not() {
    let desk = Desk::new("task T { discount 0.9; limit 3 steps; action work { reward 1 } action rest { } }");
    let result = &desk.results(&["--agent", "planner", "--steps", "0", "--seeds", "1"])[0];
    for (key, value) in [("optimal_value", 2.71), ("random_value", 1.355), ("mean_return", 2.71), ("score", 1.0)] {
        assert_near(&result[key], value, 1e-6);
    }
    for command in [&["solve"][..], &["analyze"], &["dot", "--view", "policy"]] {
        let run = |flags: &[&str]| desk.command(&[command, &["a.task"], flags].concat()).ok().stderr;
        assert!(run(&[]).contains("ignore the task's limit of 3 steps"));
        assert!(!run(&["--horizon", "3"]).contains("ignore"));
    }
    assert_near(&desk.command(&["solve", "a.task", "--horizon", "3", "--json"]).ok().json()["lower"], 2.71, 1e-6);
}

#[test]
fn every_command_follows_the_rule_for_rewards_and_warns_where_there_is_none() {
    let lever = read("tests/faults/informative_reward.task");
    let ruled = |rule: &str| lever.replace("discount", &format!("rewards {rule} discount"));
    let cases = [
        (lever.clone(), &[][..], [5.0, 9.5]),
        (lever.clone(), &["--rewards", "hidden"], [5.0; 2]),
        (ruled("hidden"), &[], [5.0; 2]),
        (ruled("visible"), &[], [9.5; 2]),
        (ruled("hidden"), &["--rewards", "visible"], [9.5; 2]),
    ];
    for (text, flags, [planned, run]) in cases {
        let desk = Desk::new(text);
        let command = |words: &[&str]| {
            let output = desk.command(&[words, flags].concat()).ok();
            assert_eq!(output.stderr.contains("undeclared-rewards"), planned != run, "{words:?}: {}", output.stderr);
            output
        };
        assert_near(&command(&["solve", "a.task", "--json"]).json()["lower"], planned, 1e-5);
        let values = command(&["analyze", "a.task", "--json"]).json()["values"].take();
        assert_near(&values["optimal"]["lower"], planned, 1e-5);
        assert_near(&values["memoryless_stochastic"], 5.0, 1e-5);
        assert!(command(&["dot", "a.task", "--view", "policy"]).stderr.contains(&format!("earns {planned},")));
        let result =
            command(&["run", "a.task", "--agent", "planner", "--steps", "0", "--json"]).json()["results"][0].take();
        assert_near(&result["optimal_value"], run, 1e-5);
        assert_near(&result["memoryless_value"], 5.0, 1e-5);
        assert_near(&result["mean_return"], run, 0.25);
        let played = command(&["play", "a.task", "--actions", "pull(left)", "--belief"]).stdout;
        assert_eq!(played.contains("belief 1 "), run > 5.0, "{played}");
    }
    let tiger = Desk::new(read("tests/examples/tiger.task"));
    assert!(!tiger.command(&["solve", "a.task"]).ok().stderr.contains("warning"), "its rewards tell it nothing of use");
}

#[test]
fn a_saved_agent_is_scored_under_the_rule_that_it_was_made_for() {
    let desk = Desk::new(read("tests/faults/informative_reward.task"));
    desk.results(&["--agent", "planner", "--seeds", "1", "--rewards", "hidden", "--out", "out", "--save-agents"]);
    for flags in [&[][..], &["--rewards", "visible"]] {
        let output =
            desk.command(&[&["evaluate", "out/agents/0-planner-seed0.agent", "a.task", "--json"], flags].concat()).ok();
        assert_near(&output.json()["optimal_value"], 5.0, 1e-5);
        assert_eq!(output.stderr.contains("trained with rewards hidden"), !flags.is_empty());
    }
}

/// It is sampled. The best policy earns 1 a step, and a random one half that.
const SIGN: &str = "task Sign { discount 1; horizon 4 steps; var x: real = normal(0, 1); sensor above = x > 0
    action say(up in {false, true}) { reward 1 when up == (x > 0); x = normal(0, 1) } optimum 4 }";
const BRIEF: [&str; 6] = ["--agent", "q_learning", "--steps", "2000", "--seeds", "2"];

#[test]
fn a_declared_optimum_and_a_sampled_random_value_score_a_task_that_cannot_be_listed() {
    let desk = Desk::new(SIGN);
    let result = &desk.results(&BRIEF)[0];
    let [least, most] = [0, 1].map(|end| number(&result["random_interval"][end]));
    assert!(least < 2.01 && 1.99 < most && most - least < 0.05, "{result}");
    assert_eq!((&result["optimal_bounds"], &result["optimal_source"]), (&json!([4.0, 4.0]), &json!("declared")));
    assert_eq!((&result["memoryless_bounds"], &result["score"]), (&json!([null, null]), &json!(1.0)));
    let printed = desk.command(&[&["run", "a.task"], &BRIEF[..]].concat()).ok().stdout;
    assert!(printed.contains("(random about ") && printed.contains(", declared optimum 4)"), "{printed}");

    for change in [["--discount", "0.9"], ["--limit", "2"], ["--horizon", "2"], ["--rewards", "hidden"]] {
        let output = desk.command(&[&["run", "a.task", "--json"], &BRIEF[..], &change].concat()).ok();
        assert!(output.stderr.contains(&format!("as `{}` changes the task", change[0])), "{}", output.stderr);
        assert_eq!(output.json()["results"][0]["score"], Value::Null);
    }
    assert_eq!(desk.results(&[&BRIEF[..], &["--discount", "1"]].concat())[0]["score"], 1.0);
}

#[test]
fn a_declared_optimum_is_held_to_bounds_and_to_runs() {
    let beaten =
        Desk::new(SIGN.replace("optimum 4", "optimum 3.5")).command(&[&["run", "a.task"], &BRIEF[..]].concat());
    assert!(beaten.ok().stderr.contains("earns 4 on `Sign`, which beats its declared optimum of 3.5"));
    let declaring = |value: &str| {
        Desk::new(format!(
            "task T {{ discount 0.7; rewards hidden; action work {{ reward 1 }} action rest {{ }} optimum {value} }}"
        ))
    };
    for command in [&["run", "--agent", "random", "--steps", "0"][..], &["solve"], &["analyze"], &["lint"]] {
        let words = [command, &["a.task"]].concat();
        declaring("3.3").command(&words).fails(1, "is not 3.3: a policy earns 3.33333");
        declaring("3.4").command(&words).fails(1, "no policy earns more than 3.33333");
        declaring("3.33").command(&words).ok();
    }
}
