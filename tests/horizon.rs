//! What ends an episode, as lint and `run` see it. `tests/language/time.task` states the meaning of a horizon.

use crate::lint::codes;
use crate::support::Desk;

const QUIET: [&str; 6] = ["--allow", "no-hidden-state", "--allow", "unaliased-state", "--allow", "misleading-alias"];

fn findings(text: &str) -> Vec<String> {
    codes(text, &QUIET)
}

#[test]
fn what_lies_beyond_the_horizon_is_unreachable() {
    let walk = |clauses: &str| {
        findings(&format!(
            "task T {{ {clauses}; var x: 0..9 = 0; action go {{ x += 1 }} reward 1 when x == 9; terminal when x == 9 }}"
        ))
    };
    assert_eq!(walk("horizon 9 steps"), [""; 0]);
    assert_eq!(walk("horizon 8 steps"), ["warning unreachable-reward", "warning unreachable-terminal"]);
    // That no episode lasts until the horizon is no mistake.
    assert_eq!(walk("horizon 20 steps; sensor time = elapsed"), [""; 0]);
}

#[test]
fn a_state_that_pays_until_the_horizon_is_no_trap() {
    let task = |clause: &str, pay: u8| {
        findings(&format!(
            "task T {{ {clause}; states a, pit, goal; start a; terminal when state == goal
               action walk {{ a -> goal pays 1 }} action jump {{ a -> pit -> pit pays {pay} }} }}"
        ))
    };
    assert_eq!(task("discount 0.9", 1), ["warning trap-state"]);
    assert_eq!(task("horizon 5 steps", 1), [""; 0]);
    assert_eq!(task("horizon 5 steps", 0), ["warning trap-state"]);
}

#[test]
fn a_limit_is_short_only_if_it_comes_before_the_horizon() {
    let task = |limit: u8| {
        findings(&format!("task T {{ discount 1; horizon 5 steps; limit {limit} steps; action go {{ reward 1 }} }}"))
    };
    assert_eq!(task(5), [""; 0]);
    assert_eq!(task(4), ["warning short-limit"]);
}

#[test]
fn only_extends_drops_an_optimum() {
    let variant =
        |text: &str| findings(&format!("task T(p = 1) {{ action go {{ reward p }} optimum 10 * p }} task U {text}"));
    assert_eq!(variant("extends T { discount 0.5 }"), ["note dropped-optimum"]);
    for text in ["= T(p = 2)", "extends T { drop optimum }", "extends T { discount 0.5; optimum 2 }"] {
        assert_eq!(variant(text), [""; 0], "{text}");
    }
}

#[test]
fn a_discount_near_one_needs_episodes_that_end() {
    let run = |parts: &str, flags: &[&str]| {
        let desk = Desk::new(format!(
            "task T {{ discount 0.999999999999; var x: 0..2 = 0; action flip {{ x = 1 - x }} {parts} }}
             experiment E {{ agents random; seeds 1; train 10 steps; evaluate 1 episode }}"
        ));
        desk.command(&[&["run", "a.task"], flags].concat())
    };
    run("", &[]).fails(1, "would take 6.9e12 steps").fails(1, "--limit");
    run("var noise: real = normal(0, 1)", &[]).fails(1, "--limit");
    run("", &["--limit", "10"]).ok();
    run("horizon 10 steps", &[]).ok();
    run("terminal when bernoulli(0.1)", &[]).ok();
    run("terminal when bernoulli(1e-15)", &[]).fails(1, "--limit");
}
