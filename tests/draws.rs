//! Draws, whole arrays and functions with `let`, through the commands.

use crate::support::{Desk, assert_near, read};

#[test]
fn a_count_of_twenty_coins_is_solved_as_a_binomial_is() {
    let text = read("tests/faults/arrivals.task");
    let value = |text: &str| Desk::new(text).json(&["solve", "a.task", "--rewards", "hidden"])["lower"].take();
    let binomial = value(&text.replace("count(bernoulli(0.3) for i in 1..20)", "binomial(20, 0.3)"));
    assert_near(&value(&text), binomial.as_f64().unwrap(), 1e-5);
    // Blind, the best is to wait and serve in turn, for a mean of 6 every other step.
    let blind = value(&text.replace("arrivals > 5", "0").replace("task Queue {", "task Queue { discount 0.5"));
    assert_near(&blind, 6.0 * 0.5 / (1.0 - 0.25), 1e-5);
}

#[test]
fn a_sensor_and_a_start_of_many_draws_are_listed() {
    let desk = Desk::new(
        "task T { discount 0.5; var heads: 0..30 = count(bernoulli(0.5) for i in 1..30); var done: bool = false
        action say(many in bool) { reward 1 when many == (heads > 0); done = true } terminal when done
        sensor spotted = count(bernoulli(0.5) for i in 1..30 if i <= heads) > 0 }",
    );
    let advice = desk.json(&["advise", "a.task", "--history", "start: false"]);
    // Given that none was spotted, each coin is heads with probability 1/3.
    assert_near(&advice["belief"]["heads=1,done=false"], 30.0 / 3.0 * (2.0_f64 / 3.0).powi(29), 1e-12);
}

#[test]
fn a_fault_is_found_wherever_it_lies_among_the_draws() {
    let faults = [
        ("n = count(bernoulli(0.5) for i in 1..30)", "`n` would be 30"),
        ("n = binomial(n + 100001, 0.5)", "this has 100001"),
        ("n = categorical([n, n])", "all 0"),
        ("n = categorical([1, n - 1])", "a weight cannot be -1"),
        ("let b = [1, 2]; b[n + 2] = 0; reward b[0]", "`b` has no index 2"),
        ("reward normal_cdf(0, 0, n - 1)", "cannot be -1"),
    ];
    for (body, complaint) in faults {
        let desk = Desk::new(format!("task T {{ var n: 0..29 = 0; action go {{ {body} }} }}"));
        desk.command(&["solve", "a.task"]).fails(1, complaint);
    }
}

#[test]
fn a_file_may_still_define_the_new_words() {
    let desk = Desk::new(
        "fn beta(let) = let
        task T(poisson = 2) { discount 0; var a[i in 0..1]: 0..1 = i; proc shuffle(b) { reward b[1] }
        action binomial(i in 1..1) { let b = [0, 3]; shuffle(b); reward beta(poisson) } sensor s = last_action == binomial(1) }",
    );
    assert_near(&desk.json(&["solve", "a.task"])["lower"], 5.0, 1e-9);
}

#[test]
fn fmt_keeps_the_mark_that_ends_a_let() {
    let long = "fn g(x) =\n  let y = x + 1; # one more\n  let (a, b) = (y, y);\n  a * b\n";
    let desk = Desk::new(format!("fn f(x)=let y=x+1 ;y*y\n{long}"));
    desk.command(&["fmt", "a.task"]).ok();
    assert_eq!(desk.read("a.task").replace("  #", " #"), format!("fn f(x) = let y = x + 1; y * y\n{long}"));
    desk.write("a.task", "fn f(x) =\n  let y = x + 1\n  y * y\n");
    desk.command(&["lint", "a.task"]).fails(1, "`;`");
}
