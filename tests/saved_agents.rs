use crate::support::{Desk, assert_near, command, files_in, read, stem};

/// Small enough for every algorithm, and with a look for those that need one.
const TASK: &str = "tests/stored/peek.task";
const VARIANTS: [&str; 4] =
    ["window_q(tabular = true)", "nsm(search = scan)", "nsm(metric = graded)", "recurrent_q(cell = gru)"];

fn algorithms() -> Vec<String> {
    let overview = command(&["explain"]).ok().stdout;
    let listed = overview.split("\n\n").nth(1).unwrap().lines().skip(1);
    listed.map(|line| line.split_whitespace().next().unwrap().to_owned()).collect()
}

#[test]
fn every_agent_repeats_its_last_evaluation_once_saved() {
    let (desk, agents) = (Desk::new(read(TASK)), algorithms());
    let flags = agents.iter().map(String::as_str).chain(VARIANTS).flat_map(|agent| ["--agent", agent]);
    let results = desk.results(
        &flags.chain(["--seeds", "1", "--steps", "1200", "--out", "out", "--save-agents"]).collect::<Vec<_>>(),
    );
    assert!(agents.len() >= 16);
    for (position, result) in results.as_array().unwrap().iter().enumerate() {
        let path = format!("out/agents/{position}-{}-seed0.agent", result["algorithm"].as_str().unwrap());
        let again = desk.command(&["evaluate", &path, "a.task", "--json"]).ok().json();
        for measure in ["mean_return", "score", "overt_steps", "perceptual_steps", "sensing_cost"] {
            assert_eq!(again[measure], result[measure], "{path}");
        }
    }
}

/// Never make these files again: they stand for what users have stored. Each one's name ends with the return that it had.
#[test]
fn an_agent_of_each_algorithm_in_format_1_acts_as_it_did() {
    let paths = files_in("tests/stored/agents-1", "agent");
    for algorithm in algorithms() {
        assert!(
            paths.iter().any(|path| stem(path).starts_with(&format!("{algorithm}-"))),
            "none is stored for {algorithm}"
        );
    }
    for path in paths {
        let had = stem(&path).split_once("-returned_").unwrap().1.parse().unwrap();
        assert_near(&command(&["evaluate", &path, TASK, "--json"]).ok().json()["mean_return"], had, 1e-4);
    }
}

#[test]
fn an_agent_is_tried_on_a_variant_but_not_on_another_task() {
    let others = "task Blind extends TMaze { drop sensor sign }\ntask Jumpy extends TMaze { action jump { } }";
    let desk = Desk::new(read("tests/examples/tmaze.task") + others);
    desk.results(&[
        "--task",
        "TMaze(length = 2)",
        "--agent",
        "planner",
        "--seeds",
        "1",
        "--out",
        "out",
        "--save-agents",
    ]);
    let path = "out/agents/0-planner-seed0.agent";
    let evaluate =
        |task: &str| desk.command(&["evaluate", path, "a.task", "--task", task, "--discount", "0.5", "--json"]);
    assert_near(&evaluate("TMaze(length = 2)").ok().json()["mean_return"], 4.0 * 0.25, 1e-12);
    evaluate("Blind").fails(1, "cannot act in `Blind`: only the first has the sensor `sign`");
    evaluate("Jumpy").fails(1, "only the second has the action `jump`");
    assert!(
        desk.command(&["play", "a.task", "--task", "TMaze(2)", "--load", path]).ok().stdout.contains("return of 3.24")
    );

    let text = desk.read(path);
    for (changed, complaint) in [
        (text.replace("\"format\": 1", "\"format\": 2"), "from a newer release"),
        (text.replace("\"state\": \"(", "\"state\": \" ("), "changed or damaged"),
        (text[..text.len() / 2].to_owned(), "damaged, or another kind of file"),
    ] {
        desk.write(path, changed);
        evaluate("TMaze").fails(1, complaint);
    }
}
