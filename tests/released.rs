//! What release 0.1.0 wrote and accepted. Never make the files in its folder again: they stand for what users have.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Desk, assert_near, columns, command, files_in, read, root};

const FOLDER: &str = "tests/stored/0.1.0";

/// A copy of the folder, so that no command can change it.
fn desk() -> Desk {
    let (desk, top) = (Desk::new(""), root().join(FOLDER));
    for entry in walkdir::WalkDir::new(&top).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        desk.write(entry.path().strip_prefix(&top).unwrap().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    desk
}

fn pinned(name: &str) -> serde_json::Map<String, Value> {
    serde_json::from_str(&read(&format!("{FOLDER}/{name}.json"))).unwrap()
}

fn words(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap())
}

#[test]
fn every_saved_agent_repeats_its_evaluation() {
    let (desk, evaluations) = (desk(), pinned("evaluations"));
    assert_eq!(evaluations.len(), files_in(&format!("{FOLDER}/agents"), "agent").len());
    for (name, then) in evaluations {
        let (path, task) = (format!("agents/{name}"), then["task"].as_str().unwrap());
        let now = desk.command(&["evaluate", &path, "tasks.task", "--task", task, "--episodes", "200", "--json"]);
        let now = now.ok().json();
        for measure in ["mean_return", "success_rate", "overt_steps", "perceptual_steps", "sensing_cost"] {
            let [now, then] = [&now, &then].map(|evaluation| evaluation[measure].as_f64().unwrap());
            assert!((now - then).abs() < 1e-9, "{name}: {measure} was {then}, and is {now}");
        }
    }
}

#[test]
fn a_folder_with_a_sweep_opens_whole() {
    let desk = desk();
    let now = desk.command(&["merge", "results", "--json", "-o", "merged"]).ok().json();
    let then: Value = serde_json::from_str(&desk.read("results/results.json")).unwrap();
    assert_eq!((&now["tables"], &now["claims"]), (&then["tables"], &then["claims"]));
    for name in ["runs.csv", "curves.csv", "comparisons.csv", "tables.csv"] {
        let now = columns(&desk.read(&format!("merged/{name}")));
        for (heading, then) in columns(&desk.read(&format!("results/{name}"))) {
            let (_, now) = now.iter().find(|(own, _)| *own == heading).expect(&heading);
            // These are worked out afresh, and the release's yardsticks ignored the task's limit.
            assert!(*now == then || ["score", "memory_gain"].contains(&&*heading), "{name}: {heading}");
        }
    }
    for name in ["learned-2.dot", "learned-5.task"] {
        assert_eq!(desk.read(&format!("merged/{name}")), desk.read(&format!("results/{name}")));
    }
    assert!(desk.read("merged/report.html").contains("belief_learner, seed 0&quot;,&quot;episodes&quot;:[[{"));
}

#[test]
fn a_run_reuses_the_folder_but_adds_no_runs_of_this_release_to_it() {
    let desk = desk();
    desk.command(&["run", "study.task", "--out", "results"]).ok();
    let returns = |text: &str| columns(text).into_iter().find(|(heading, _)| heading == "mean_return").unwrap();
    assert_eq!(returns(&desk.read("results/curves.csv")), returns(&read(&format!("{FOLDER}/results/curves.csv"))));
    std::fs::remove_file(desk.path("results/runs/1-seed1.json")).unwrap();
    desk.command(&["run", "study.task", "--out", "results"]).fails(1, "cannot join it");
}

#[test]
fn written_models_have_the_values_that_they_had() {
    for (name, bounds) in pinned("values") {
        let now = command(&["solve", &format!("{FOLDER}/written/{name}"), "--precision", "1e-6", "--json"]).ok().json();
        assert_near(&now["lower"], bounds[0].as_f64().unwrap(), 2e-6);
        assert_near(&now["upper"], bounds[1].as_f64().unwrap(), 2e-6);
    }
}

#[test]
fn a_snapshot_still_passes() {
    let output = desk().command(&["test", "words.task"]).ok().stdout;
    assert!(output.contains("2 of 2 claims hold; the snapshot matches"), "{output}");
}

/// Adds the path of every value, such as `.results[].score`, and of each plain one that path with its type too.
fn gather_keys(value: &Value, path: String, keys: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, own)| gather_keys(own, format!("{path}.{key}"), keys)),
        Value::Array(items) => items.iter().for_each(|item| gather_keys(item, format!("{path}[]"), keys)),
        Value::Bool(_) => _ = keys.insert(format!("{path} bool")),
        Value::Number(_) => _ = keys.insert(format!("{path} number")),
        Value::String(_) => _ = keys.insert(format!("{path} text")),
        Value::Null => {}
    }
    keys.insert(path);
}

#[test]
fn every_json_key_is_still_there_with_its_type() {
    let desk = desk();
    for (call, then) in pinned("keys") {
        let mut now = BTreeSet::new();
        gather_keys(&desk.command(&Vec::from_iter(call.split(' ').chain(["--json"]))).json(), String::new(), &mut now);
        let lost: Vec<&str> = words(&then).filter(|key| !now.contains(*key)).collect();
        assert!(lost.is_empty(), "`{call}` has lost {lost:?}");
    }
}

#[test]
fn every_command_takes_every_flag_that_it_took() {
    for (name, flags) in pinned("flags") {
        let help = command(&[&name, "--help"]).ok().stdout;
        let entries = help.lines().map(str::trim).filter(|line| line.starts_with('-'));
        let entries: Vec<&str> = entries.flat_map(|line| line.split("  ").next().unwrap().split(", ")).collect();
        for flag in words(&flags) {
            let is_listed = |entry: &&str| match flag.strip_suffix("VALUE") {
                Some(name) => entry.starts_with(&format!("{name}<")),
                None => *entry == flag,
            };
            assert!(entries.iter().any(is_listed), "`{name}` has lost `{flag}`");
        }
    }
}
