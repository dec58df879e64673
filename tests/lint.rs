use crate::support::{Desk, command, files_in, read, stem};

pub fn codes(text: &str, flags: &[&str]) -> Vec<String> {
    let json = Desk::new(text).command(&[&["lint", "a.task", "--json"], flags].concat()).json();
    let entries = json["diagnostics"].as_array().unwrap().iter();
    entries
        .map(|entry| format!("{} {}", entry["severity"].as_str().unwrap(), entry["code"].as_str().unwrap()))
        .collect()
}

#[test]
fn each_rule_finds_its_own_example_unless_allowed() {
    let overview = command(&["explain"]).ok().stdout;
    let rules: Vec<_> = overview.lines().skip(1).map_while(|line| line.split_whitespace().next()).collect();
    assert!(rules.len() >= 12);
    for rule in rules {
        let explanation = command(&["explain", rule]).ok().stdout;
        let example: String =
            explanation.lines().filter_map(|line| Some(line.strip_prefix("    ")?.to_owned() + "\n")).collect();
        let finds =
            |text: &str, flags: &[&str]| codes(text, flags).iter().any(|code| code.ends_with(&format!(" {rule}")));
        assert!(finds(&example, &[]), "{rule} misses {example}");
        assert!(!finds(&example, &["--allow", rule]) && !finds(&format!("allow {rule}\n{example}"), &[]), "{rule}");
        assert!(read("docs/reference/lint.md").contains(&format!("`{rule}`")), "{rule} is not in the docs");
    }
}

#[test]
fn our_own_files_have_no_warnings() {
    let paths = [files_in("tasks", "task"), files_in("stdlib", "task"), files_in("tests/examples", "task")].concat();
    let (large, small): (Vec<&str>, Vec<&str>) = paths
        .iter()
        .map(String::as_str)
        .partition(|path| path.contains("benchmarks/") || ["online_planner", "popgym"].contains(&stem(path)));
    command(&[&["lint", "--deny", "warnings"][..], &small].concat()).ok();
    // To list the largest benchmarks takes seconds each, so that is left to `.ci/run`.
    command(&[&["lint", "--deny", "warnings", "--max-states", "2000"][..], &large].concat()).ok();
}

#[test]
fn flags_raise_a_note_to_a_warning_and_an_error() {
    let corridor = read("tests/examples/corridor.task");
    let level =
        |flags: &[&str]| codes(&corridor, flags).into_iter().find(|code| code.ends_with("unaliased-state")).unwrap();
    assert_eq!(level(&["--deny", "warnings"]), "note unaliased-state");
    assert_eq!(level(&["--warn", "unaliased-state"]), "warning unaliased-state");
    let desk = Desk::new(&corridor);
    desk.command(&["lint", "a.task", "--warn", "unaliased-state", "--deny", "warnings"])
        .fails(1, "`s0`, `s1`, `s3`, `s4` and `s6`");
    desk.command(&["lint", "a.task", "--allow", "trap_state"]).fails(2, "trap-state");
}

#[test]
fn an_allowance_in_a_task_covers_only_that_task() {
    let text = "task A { var x: bool = false; action flip { x = not x; reward 1 } allow no-hidden-state }
                task B { var x: bool = false; action flip { x = not x; reward 1 } }";
    assert_eq!(codes(text, &["--allow", "unaliased-state"]), ["warning no-hidden-state"]);
}

#[test]
fn a_kept_alias_and_a_useful_look_are_left_alone() {
    let text = "task T { states a, b, c; start uniform({a, b})
                  action go { a -> b -> c -> a pays 1 } action look { }
                  sensor lamp = last_action == look and state == c; alias a, b }";
    let found = codes(text, &[]);
    assert!(found.iter().all(|code| code.starts_with("note")), "{found:?}");
}

#[test]
fn a_walled_in_goal_is_reported_in_the_users_file() {
    let desk = Desk::new("use std.maze\ntask Shut = Maze(layout = \"....#G\")");
    let json = desk.command(&["lint", "a.task", "--json"]).ok().json();
    let finding =
        json["diagnostics"].as_array().unwrap().iter().find(|entry| entry["code"] == "unreachable-terminal").unwrap();
    assert_eq!((&finding["file"], &finding["line"], &finding["column"]), (&"a.task".into(), &2.into(), &6.into()));
}

#[test]
fn a_sampled_task_is_probed_for_faults() {
    let desk = Desk::new("task T { var x: real = 1; action fall { x -= uniform_real(0, 1) } sensor root = sqrt(x) }");
    desk.command(&["lint", "a.task"]).fails(1, "has no real value").fails(1, "not checked: unreachable-state");
    desk.command(&["run", "a.task", "--agent", "random"]).fails(1, "one way to it is from x=1.0");
}

#[test]
fn a_policy_outside_experiments_must_fit_some_task() {
    let tasks = "task A { var x: 0..1 = 0; action go { x = 1 - x } sensor lit = x > 0 }
                 task B { action stay { } sensor warm = bernoulli(0.5) }";
    let lint = |policy: &str| {
        Desk::new(format!("{tasks}\nagent P = q_learning(policy = {policy})")).command(&["lint", "a.task"])
    };
    lint("if lit then go else none").ok();
    lint("if warm then stay else none").ok();
    lint("if litt then go else none").fails(1, "unknown name `litt`");
    lint("goo").fails(1, "did you mean `go`?");
}

#[test]
fn long_state_names_are_cut_down_to_what_tells_them_apart() {
    let desk = Desk::new(
        "task T { var cell[i in 0..9, j in 0..9]: bool = false
           action flip { cell[9, 9] = not cell[9, 9] } }",
    );
    let report = desk.command(&["lint", "a.task"]).ok().stderr.replace("9, 9", "9,9");
    assert!(report.contains("states: `cell[9,9]=false,…` and `cell[9,9]=true,…`\n"), "{report}");
}

#[test]
fn a_function_that_only_a_filtered_table_calls_is_used() {
    let experiment = "experiment E { agents random\n fn doubled(n) = 2 * n\n \
        table \"T\" for n in 1..2 if mean_return(random) < 0 { doubled(n) } }";
    let desk = Desk::new(crate::support::read("tests/examples/tmaze.task") + experiment);
    assert!(!desk.command(&["lint", "a.task"]).ok().stderr.contains("`doubled` is never used"));
}
