//! Input that is too large is refused, and a flag raises the limits that are a matter of memory.

use crate::support::{Desk, assert_near, command, read};

const MILLION: usize = 1_000_000;

/// A walk over 100 states, in which a random agent earns 0.5 a step.
const WALK: &str = "task Walk { discount 0.5; limit 2 steps; var x: 0..99 = 0
  action on { x = min(x + 1, 99); reward 1 } action stay { } }";
const POMDP: &str = "discount: 0.5 values: reward states: 10 actions: 2 observations: 3 T: * uniform O: * uniform";

/// Lines in which `N` counts from 1 and `M` is one less.
fn ladder(line: &str, rungs: usize) -> String {
    (1..=rungs).map(|n| line.replace('N', &n.to_string()).replace('M', &(n - 1).to_string()) + "\n").collect()
}

#[track_caller]
fn assert_refused(text: &str, complaint: &str) {
    Desk::new(text).command(&["run", "a.task"]).fails(1, complaint).fails(1, "a.task:");
}

#[test]
fn deep_nesting_and_long_chains_are_refused() {
    for text in [
        format!("const c = {}1{}", "(".repeat(MILLION), ")".repeat(MILLION)),
        format!("const c = 1{}", " + 1".repeat(MILLION)),
        format!("const c = {}1", "-".repeat(MILLION)),
        format!("const c = true{}", " and true".repeat(1000)),
        format!("const c = {}2", "if true then 1 else ".repeat(100_000)),
    ] {
        assert_refused(&text, "more than 500 deep");
        Desk::new(text).command(&["fmt", "a.task"]).fails(1, "more than 500 deep");
    }
    let chain = |line: &str, rungs, first: &str| ladder(line, rungs) + first;
    assert_refused(&chain("const aM = aN", 10_001, "const a10001 = 1"), "more than 10000 deep");
    assert_refused(&chain("const aN = [aM]", 101, "const a0 = 1"), "more than 100 deep");
    assert_refused(&chain("fn fN() = fM()", 202, "fn f0() = 1"), "more than 200 deep");
    assert_refused(&chain("task SN extends SM { }", 100, "task S0 { action a { } }"), "more than 100 deep");
    assert_refused(&chain("agent AN = AM", 100, "agent A0 = random"), "more than 100 deep");
}

#[test]
fn many_short_sums_are_no_chain() {
    let statements = "reward (2 - 1) reward -x + 1 x = 0 - x\n".repeat(3000);
    let desk = Desk::new(format!("task T {{ limit 1 step var x: 0..1 = 0 action a {{ {statements} }} }}"));
    assert_eq!(desk.results(&["--agent", "random", "--steps", "0", "--seeds", "1"])[0]["mean_return"], 6000.0);
}

#[test]
fn a_list_of_first_values_is_worked_out_once() {
    let desk = Desk::new(
        "task T { limit 1 step; var a[i in 1..5000]: 0..5000 = [j for j in 1..5000]; var b[i in 1..2]: 0..9 = [i, 3 * i]
           action go { reward a[4321] + b[1] + b[2] } sensor blank = 0 }",
    );
    assert_eq!(desk.results(&["--agent", "random", "--steps", "0", "--seeds", "1"])[0]["mean_return"], 4328.0);
}

#[test]
fn what_doubles_at_each_of_sixty_levels_is_refused() {
    let in_task =
        |parts: String, action: &str| format!("task T {{ var v: real = 0\n{parts} action a {{ {action} }} }}");
    for text in [
        ladder("fn fN(x) = fM(x) + fM(x)", 60) + "fn f0(x) = x " + &in_task(String::new(), "v = f60(v)"),
        in_task(ladder("proc pN() { pM(); pM() }", 60) + "proc p0() { v += 1 }", "p60()"),
        ladder("const aN = [aM, aM]", 60) + "const a0 = 1",
        ladder("const aN = text(aM, aM)", 60) + "const a0 = \"ab\"",
        in_task(String::new(), &("let a = [1]\n".to_owned() + &ladder("let a = if v > N then a else a", 60))),
        "const c = join(1..100_000, join(1..100_000, \"\"))".to_owned(),
        "const c = sum(i for i in 0..10 ^ 15)".to_owned(),
    ] {
        let output = Desk::new(text).command(&["run", "a.task", "--max-expansion", "5e6"]);
        output.fails(1, "more than the compiler can hold").fails(1, "--max-expansion").fails(1, "a.task:");
    }
}

#[test]
fn huge_counts_are_refused_before_anything_is_made() {
    assert_refused("task T { var a[i in 0..10 ^ 12]: bool = false; action go { } }", "--max-members");
    assert_refused("task T { action go { for i in 0..10 ^ 15 { } } }", "too many times");
    assert_refused("task T { action go { } } experiment E { seeds 10 ^ 12 }", "--max-runs");
    let desk = Desk::new("");
    for (states, flag) in
        [("4000000000", "--max-states"), ("99999999999999999999999", "--max-states"), ("1000000", "--max-edges")]
    {
        desk.write("a.POMDP", POMDP.replace("10", states));
        desk.command(&["solve", "a.POMDP"]).fails(1, flag).fails(1, "a.POMDP:1:");
    }
}

#[test]
fn an_import_cycle_is_refused_and_a_shared_import_is_not() {
    let desk = Desk::new("use \"b.task\" use \"c.task\" task T { action a { reward prize } }");
    desk.write("b.task", "use \"c.task\"");
    desk.write("c.task", "const prize = 1");
    desk.command(&["lint", "a.task"]).ok();
    desk.write("c.task", "const prize = 1\nuse \"./b.task\"");
    desk.command(&["lint", "a.task"]).fails(1, "b.task uses c.task uses b.task").fails(1, "c.task:2:");
    assert_refused("use \"a.task\"", "a.task uses a.task");
}

#[test]
fn each_flag_is_named_when_its_limit_is_passed_and_raises_it() {
    let desk = Desk::new(WALK);
    desk.write("a.POMDP", POMDP);
    desk.write("array.task", "task T { var a[i in 1..5]: bool = false; action go { } }");
    desk.write("user.task", "use \"a.task\"");
    let size = WALK.len();
    let cases: [(&[&str], &str, [usize; 2]); 11] = [
        (&["lint", "a.task"], "--max-file-size", [size - 1, size]),
        (&["test", "user.task"], "--max-file-size", [size - 1, size]),
        (&["lint", "user.task"], "--max-tokens", [30, 50]),
        (&["lint", "a.task"], "--max-expansion", [50, 500]),
        (&["lint", "array.task"], "--max-members", [4, 5]),
        (&["dot", "a.task"], "--max-states", [99, 100]),
        (&["solve", "a.task"], "--max-edges", [199, 200]),
        (&["solve", "a.task"], "--max-observations", [99, 100]),
        (&["solve", "a.POMDP"], "--max-states", [9, 10]),
        (&["solve", "a.POMDP"], "--max-edges", [199, 200]),
        (&["run", "a.task", "--agent", "random", "--steps", "0", "--seeds", "3"], "--max-runs", [2, 3]),
    ];
    for (call, flag, limits) in cases {
        let [low, enough] = limits.map(|most| desk.command(&[call, &[flag, &most.to_string()]].concat()));
        low.fails(1, flag);
        enough.ok();
    }
    desk.command(&["lint", "a.task", "--max-states", "0"]).fails(2, "from 1 to");
}

#[test]
fn a_task_too_large_to_enumerate_still_runs() {
    let desk = Desk::new(
        "task T { limit 1 step; var b[i in 1..60]: bool = false
           action toss { for i in 1..60 { b[i] = bernoulli(0.5) } reward count(b) } }",
    );
    for call in [&["solve"][..], &["dot"], &["convert", "-o", "b.POMDP"]] {
        desk.command(&[call, &["a.task"]].concat()).fails(1, "too many transitions").fails(1, "--max-edges");
    }
    assert!(desk.command(&["analyze", "a.task", "--planning-effort", "0.01"]).ok().stderr.contains("--max-edges"));
    desk.command(&["lint", "a.task"]).ok();
    let result = &desk.results(&["--agent", "q_learning", "--steps", "100", "--seeds", "1"])[0];
    assert_near(&result["mean_return"], 30.0, 0.5);
    assert!(result["score"].is_null());
}

#[test]
fn a_result_folder_keeps_the_limits_that_made_it() {
    let desk = Desk::new(WALK);
    let call = ["run", "a.task", "--agent", "random", "--steps", "0", "--seeds", "1", "--json", "--out", "out"];
    let sampled = desk.command(&[&call[..], &["--max-states", "10"]].concat()).ok();
    assert!(sampled.stderr.contains("is sampled") && sampled.json()["results"][0]["score"].is_null());
    assert_near(&sampled.json()["results"][0]["mean_return"], 0.75, 0.06);
    desk.command(&call).fails(1, "--max-states 10");
    assert_eq!(desk.command(&["merge", "out", "-o", "copy", "--json"]).ok().stdout, sampled.stdout);
}

#[test]
fn overflow_division_by_zero_and_nan_are_errors_at_their_place() {
    let cases = [
        ("9223372036854775807 + n + 1", "too large"),
        ("(n - 9223372036854775807 - 1) div -1", "too large"),
        ("abs(n - 9223372036854775807 - 1)", "too large"),
        ("(n + 2) ^ 64", "too large"),
        ("floor(n + 1e300)", "too large"),
        ("1e308 * (n + 10)", "too large"),
        ("exp(n + 1000)", "too large"),
        ("1 / n", "divides by zero"),
        ("n / n", "divides by zero"),
        ("1 div n", "divides by zero"),
        ("1.5 % n", "divides by zero"),
        ("n ^ -1", "too large"),
        ("sqrt(n - 1)", "no real value"),
        ("log(n)", "no real value"),
        ("(n - 1) ^ 0.5", "no real value"),
    ];
    // Folded by the compiler, met by enumeration, and met by sampling.
    for zero in ["const n = 0", "var n: 0..1 = 0", "var n: 0..1 = 0; var noise: real = normal(0, 1)"] {
        for (expression, complaint) in cases {
            let desk = Desk::new(format!("task T {{ {zero}; action a {{\nreward {expression} }} }}"));
            desk.command(&["run", "a.task", "--agent", "random", "--seeds", "1"])
                .fails(1, complaint)
                .fails(1, "a.task:2:");
        }
    }
}

#[test]
fn the_page_of_limits_has_every_flag_with_its_default() {
    let (help, page) = (command(&["lint", "--help"]).ok().stdout, read("docs/reference/limits.md").replace(',', ""));
    let entries: Vec<_> = help.split("--max-").skip(1).collect();
    assert_eq!(entries.len(), page.matches("| `--max-").count());
    for entry in entries {
        let (flag, default) = (entry.split(' ').next().unwrap(), entry.split("[default: ").nth(1).unwrap());
        let row = format!("| {} | `--max-{flag}` |", default.split(']').next().unwrap());
        assert!(page.contains(&row), "{row}");
    }
}

#[test]
fn an_error_in_a_very_large_file_gives_only_its_position() {
    let desk = Desk::new("const c = missing".to_owned() + &"\n".repeat(33 * MILLION));
    desk.command(&["lint", "a.task"]).fails(1, "  at a.task:1:11");
}
